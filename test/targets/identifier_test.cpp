#include "targets/packets/identifier.hpp"

#include <algorithm>
#include <array>

#include <gmock/gmock.h>

#include "test/support/plugin_folder.hpp"

namespace groundgate::targets {
namespace {

using test::hex;
using test::load_lab;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr const char* packet_a = "TELEMETRY LAB A BIG_ENDIAN\nID_ITEM K 0 8 UINT 1\nID_ITEM SUB 8 8 UINT 9\n";
constexpr const char* packet_b = "TELEMETRY LAB B BIG_ENDIAN\nID_ITEM K 0 8 UINT 2\nITEM V 8 8 UINT\n";
constexpr const char* packet_j =
    "TELEMETRY LAB J BIG_ENDIAN\nACCESSOR JsonAccessor\nAPPEND_ID_ITEM K 8 UINT 3\nKEY $.k\n";

/// The packet's name, or why it has none.
std::string identify(const Plugin& plugin, ByteView packet) {
    Identifier identifier(plugin.catalog->find("LAB")->telemetry);
    PacketBytes bytes;
    bytes.assign(packet);
    const Packet* found = identifier.identify(bytes);
    return found != nullptr ? found->name : identifier.explain(bytes).reason;
}

TEST(Identifier, TellsUnlikePacketsApartInAnyOrderOfDefinition) {
    std::array<std::string, 3> definitions{packet_a, packet_b, packet_j};
    do {
        const Plugin plugin = load_lab(definitions[0] + definitions[1] + definitions[2]);
        EXPECT_EQ(identify(plugin, hex("01 09")), "A");
        EXPECT_EQ(identify(plugin, hex("02 09")), "B");
        EXPECT_EQ(identify(plugin, R"({"k":3})"), "J");
        EXPECT_EQ(identify(plugin, hex("01 08")),
                  "saw K = 1, SUB = 8; the nearest definition is LAB A, which has K = 1, SUB = 9");
        EXPECT_EQ(identify(plugin, R"({"k":)"),
                  "not JSON (it is malformed or cut short); the nearest definition is LAB J, which has K = 3");
    } while (std::ranges::next_permutation(definitions).found);
}

TEST(Identifier, SaysWhichIdIsMissingFromAShortPacket) {
    EXPECT_THAT(identify(load_lab(packet_a), hex("01")), StartsWith("saw K = 1, no SUB;"));
}

TEST(Identifier, GivesATieToTheLastOfLikePacketsAndToTheFirstOfUnlike) {
    const std::string twin = "TELEMETRY LAB TWIN BIG_ENDIAN\nID_ITEM K 0 8 UINT 2\n";
    const Plugin alike = load_lab(packet_b + twin);
    EXPECT_EQ(identify(alike, hex("02 00")), "TWIN");
    EXPECT_THAT(alike.warnings.messages, ElementsAre(HasSubstr("same ID values as B")));
    EXPECT_EQ(identify(load_lab(packet_b + twin + packet_a), hex("02 00")), "B");
}

}  // namespace
}  // namespace groundgate::targets
