#include <map>
#include <random>

#include <gmock/gmock.h>

#include "accessors/text.hpp"
#include "protocols/protocol_stack.hpp"
#include "protocols/registry.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::protocols {
namespace {

using test::error_of;
using test::hex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view with_sync = "LENGTH 16 16 0 1 BIG_ENDIAN 0 0xEB90 64";

struct Reader : PacketSink {
    explicit Reader(std::string_view protocol) { stack.add(make_protocol(accessors::split_words(protocol))); }

    bool feed(ByteView bytes) { return stack.read(bytes, *this); }
    void on_packet(ByteView packet, const Label& /*label*/) override { packets.push_back(accessors::to_hex(packet)); }
    void on_drop(const Drop& drop) override {
        ++drops[drop.reason];
        dropped_bytes[drop.reason] += drop.size;
    }

    ProtocolStack stack;
    std::vector<std::string> packets;
    std::map<DropReason, int> drops;
    std::map<DropReason, std::size_t> dropped_bytes;
};

std::string framed(std::string_view protocol, Bytes packet) {
    return accessors::to_hex(Reader(protocol).stack.write(packet));
}

TEST(LengthProtocol, CountsImpossibleLengthsAndFindsTheNextSyncPattern) {
    Reader reader(with_sync);
    EXPECT_TRUE(reader.feed(hex("EB90 0000  EB90 FFFF  EB90 0005 11")));
    EXPECT_THAT(reader.packets, ElementsAre("eb90000511"));
    EXPECT_EQ(reader.drops[DropReason::bad_length], 2);
}

TEST(LengthProtocol, RefusesAFrameOverTheCapBeforeWaitingForIt) {
    for (const char* protocol : {"LENGTH 0 32 4", "LENGTH 0 64 4 16777216"}) {
        Reader reader(protocol);
        EXPECT_FALSE(reader.feed(hex("FFFFFFFF FFFFFFFF 00")));
        EXPECT_THAT(reader.packets, IsEmpty());
        EXPECT_EQ(reader.drops[DropReason::too_large], 1);
    }
}

TEST(LengthProtocol, GivesTheSamePacketsWhereverTheBytesAreCut) {
    // CCSDS 133.0-B: the length field holds the data size minus one.
    const Bytes stream = hex("0801 C000 0000 AA  0801 C001 0001 BBCC  0801 C0");
    for (std::size_t first = 0; first <= stream.size(); ++first) {
        for (std::size_t second = first; second <= stream.size(); ++second) {
            Reader reader("LENGTH 32 16 7");
            ASSERT_TRUE(reader.feed(stream.substr(0, first)) && reader.feed(stream.substr(first, second - first)) &&
                        reader.feed(stream.substr(second)));
            ASSERT_THAT(reader.packets, ElementsAre("0801c0000000aa", "0801c0010001bbcc")) << first << " " << second;
            ASSERT_THAT(reader.drops, IsEmpty());
        }
    }
}

TEST(LengthProtocol, RegainsStepAfterAFalseStartAndNeverJoinsTwoConnections) {
    Reader reader(with_sync);
    EXPECT_TRUE(reader.feed(hex("00 EB")) && reader.feed(hex("EB")) && reader.feed(hex("90 0005 11")));
    EXPECT_TRUE(reader.feed(hex("EB90 0008 01")));
    reader.stack.reset(reader);
    EXPECT_TRUE(reader.feed(hex("EB90 0005 22")));
    EXPECT_THAT(reader.packets, ElementsAre("eb90000511", "eb90000522"));
    EXPECT_EQ(reader.dropped_bytes[DropReason::no_sync], 2U);
    EXPECT_EQ(reader.dropped_bytes[DropReason::orphaned], 5U);
}

TEST(LengthProtocol, AccountsForEveryByteOfNoiseHoweverItIsCut) {
    std::mt19937 random(2);
    const Bytes alphabet = hex("EB 90 00 05 FF");
    for (int round = 0; round < 300; ++round) {
        Bytes stream;
        while (stream.size() < 400) {
            stream += random() % 9 == 0 ? hex("EB90 0005") : alphabet.substr(random() % alphabet.size(), 1);
        }
        Reader whole(with_sync);
        Reader pieces(with_sync);
        ASSERT_TRUE(whole.feed(stream));
        for (std::size_t start = 0, size = 0; start < stream.size(); start += size) {
            size = 1 + random() % 7;
            ASSERT_TRUE(pieces.feed(stream.substr(start, size)));
        }
        pieces.stack.reset(pieces);
        std::size_t accounted = accessors::join(pieces.packets, "").size() / 2;
        for (const auto& [reason, bytes] : pieces.dropped_bytes) {
            accounted += bytes;
        }
        ASSERT_EQ(pieces.packets, whole.packets);
        ASSERT_EQ(accounted, stream.size());
    }
}

TEST(LengthProtocol, WritesTheLengthThatItReads) {
    EXPECT_EQ(framed("LENGTH 0 8 2 4 BIG_ENDIAN 0 nil nil TRUE", hex("00 010203040506070809")), "02010203040506070809");
}

TEST(LengthProtocol, RefusesToWriteALengthThatWouldBeWrong) {
    EXPECT_THAT(error_of([] { framed("LENGTH 0 8 0 2 BIG_ENDIAN 0 nil nil TRUE", "odd"); }), HasSubstr("units of 2"));
    EXPECT_THAT(error_of([] { framed("LENGTH 0 4 0 1 BIG_ENDIAN 0 nil nil TRUE", Bytes(16, 'x')); }),
                HasSubstr("above"));
    EXPECT_THAT(error_of([] { framed("LENGTH 32 16 7 1 BIG_ENDIAN 0 nil nil TRUE", "abc"); }), HasSubstr("too short"));
}

TEST(LengthProtocol, NamesTheArgumentThatIsWrong) {
    EXPECT_EQ(error_of([] { return Reader("length_protocol.rb 0 65"); }),
              "LENGTH argument 2 (bit size) must be an integer from 1 to 64, not '65'");
}

}  // namespace
}  // namespace groundgate::protocols
