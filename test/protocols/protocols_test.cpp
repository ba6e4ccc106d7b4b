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
using Lines = std::vector<std::string>;

/// A packet's first byte is its size, up to 100. One that starts with 7 is LAB SEVEN.
std::optional<Identity> identify(ByteView bytes, bool /*is_command*/) {
    const std::size_t size = accessors::byte_at(bytes, 0);
    return size <= 100 ? std::optional(Identity{"LAB", size == 7 ? "SEVEN" : "OTHER", size}) : std::nullopt;
}

struct Wire : PacketSink {
    explicit Wire(const Lines& lines) {
        for (const std::string& line : lines) {
            stack.add(make_protocol(accessors::split_words(line), {.identify = identify}));
        }
    }
    void on_packet(ByteView packet, const Label& label) override {
        packets.emplace_back(packet);
        bad_crcs += label.has_bad_crc ? 1 : 0;
    }
    void on_drop(const Drop& /*drop*/) override {}

    std::string written(std::string_view digits) {
        Bytes packet = hex(digits);
        return accessors::to_hex(stack.write(packet));
    }

    ProtocolStack stack;
    std::vector<Bytes> packets;
    int bad_crcs = 0;
};

std::vector<Bytes> read_in_pieces(const Lines& lines, ByteView stream, std::size_t longest, std::mt19937& random) {
    Wire wire(lines);
    while (!stream.empty()) {
        const ByteView piece = stream.substr(0, longest == stream.npos ? longest : 1 + random() % longest);
        if (!wire.stack.read(piece, wire)) {
            break;
        }
        stream.remove_prefix(piece.size());
    }
    return wire.packets;
}

/// Rich in the bytes that protocols treat specially, but with no line end.
Bytes random_packet(std::mt19937& random) {
    constexpr ByteView special("\x00\xC0\xDB\xDC\xDD\x1A\xCF\r", 8);
    Bytes packet(8 + random() % 90, '\0');
    for (char& byte : packet) {
        byte = random() % 2 == 0 ? special[random() % special.size()] : static_cast<char>(0x20 + random() % 200);
    }
    packet[0] = static_cast<char>(packet.size());
    return packet.size() == '\n' ? random_packet(random) : packet;
}

// BURST is left out, since it is defined by how the bytes are cut.
class EveryFraming : public testing::TestWithParam<Lines> {};
INSTANTIATE_TEST_SUITE_P(
    , EveryFraming,
    testing::Values(Lines{"LENGTH 16 16 0 1 BIG_ENDIAN 4 0x1ACF nil TRUE"}, Lines{"TERMINATED 0x0D0A 0x0D0A"},
                    Lines{"TERMINATED 0x0A 0x0A TRUE 2 0x1ACF TRUE"}, Lines{"FIXED 3 2 0x1ACF TRUE TRUE TRUE"},
                    Lines{"COBS"}, Lines{"SLIP"}, Lines{"SLIP 0xC0"}, Lines{"SLIP 0x7E"},
                    Lines{"PREIDENTIFIED 0x1ACF 1000"}, Lines{"COBS", "CRC nil TRUE ERROR -16 16"},
                    Lines{"SLIP", "CRC nil TRUE DISCONNECT -64 64 LITTLE_ENDIAN"},
                    Lines{"COBS", "IGNORE_PACKET LAB SEVEN", "CMD_RESPONSE"}, Lines{"SLIP", "COBS"}));

TEST_P(EveryFraming, ReadsWhatItWroteHoweverTheBytesAreCut) {
    std::mt19937 random(1);
    Wire writer(GetParam());
    std::vector<Bytes> packets;
    Bytes stream;
    while (packets.size() < 60) {
        stream += writer.stack.write(packets.emplace_back(random_packet(random)));
    }
    for (const std::size_t longest : {std::size_t{1}, std::size_t{3}, std::size_t{200}, ByteView::npos}) {
        EXPECT_EQ(read_in_pieces(GetParam(), stream, longest, random), packets) << "in pieces of up to " << longest;
    }
}

TEST_P(EveryFraming, MakesTheSameOfADamagedStreamHoweverItIsCut) {
    std::mt19937 random(2);
    for (int round = 0; round < 50; ++round) {
        Wire writer(GetParam());
        Bytes stream;
        while (stream.size() < 600) {
            Bytes packet = random_packet(random);
            stream += writer.stack.write(packet);
            stream[random() % stream.size()] = static_cast<char>(random());
        }
        const std::vector<Bytes> whole = read_in_pieces(GetParam(), stream, ByteView::npos, random);
        EXPECT_EQ(read_in_pieces(GetParam(), stream, 1, random), whole);
        EXPECT_EQ(read_in_pieces(GetParam(), stream, 40, random), whole);
    }
}

TEST(Cobs, ReadsWhatItWroteAroundTheLongestRun) {
    for (std::size_t size = 252; size < 512; ++size) {
        Wire wire({"COBS"});
        Bytes packet = Bytes(size, 'x') + Bytes(size % 3, '\0');
        EXPECT_TRUE(wire.stack.read(wire.stack.write(packet), wire));
        EXPECT_THAT(wire.packets, ElementsAre(packet));
    }
}

TEST(Terminated, RefusesAPacketThatWouldBeReadAsTwo) {
    EXPECT_THAT(error_of([] { Wire({"TERMINATED 0x0A 0x0A"}).written("41 0A 42"); }),
                HasSubstr("holds its own terminator"));
    EXPECT_THAT(error_of([] { Wire({"TERMINATED 0x2323 0x2323"}).written("41 23"); }),
                HasSubstr("holds its own terminator"));
}

TEST(Terminated, GivesUpOnAFrameThatNeverEnds) {
    Wire wire({"TERMINATED 0x0A 0x0A"});
    EXPECT_FALSE(wire.stack.read(Bytes(accessors::max_packet_bytes, 'x'), wire));
}

TEST(Crc, FlagsAMismatchOrEndsTheConnection) {
    // The check value of CRC-16/CCITT-FALSE is 29B1.
    Wire lenient({"BURST", "CRC nil TRUE ERROR -16 16"});
    EXPECT_TRUE(lenient.stack.read("123456789\x29\xB1", lenient) && lenient.stack.read("123456789\x29\xB2", lenient));
    EXPECT_THAT(lenient.packets, ElementsAre("123456789", "123456789"));
    EXPECT_EQ(lenient.bad_crcs, 1);
    Wire strict({"BURST", "CRC nil TRUE DISCONNECT -16 16"});
    EXPECT_FALSE(strict.stack.read("123456789\x29\xB2", strict));
    EXPECT_THAT(strict.packets, ElementsAre());
}

TEST(Cfs, NumbersEachApidAndSumsLastWhateverTheOrder) {
    const std::string length = "LENGTH 32 16 7 1 BIG_ENDIAN 0 nil nil TRUE";
    for (const Lines& lines :
         {Lines{length, "CCSDS_SEQUENCE", "CFS_CHECKSUM"}, Lines{length, "CFS_CHECKSUM", "CCSDS_SEQUENCE"}}) {
        Wire wire(lines);
        // The first is the well-known no-op of the executive services.
        EXPECT_EQ(wire.written("1806 C000 0000 00 00"), "1806c00000010020");
        EXPECT_EQ(wire.written("1806 C000 0000 00 55"), "1806c00100010021");
        EXPECT_EQ(wire.written("1801 C123 0000 01 00"), "1801c00000010126");
    }
}

TEST(Cfs, WrapsTheCountWithoutTouchingTheFlags) {
    Wire wire({"CCSDS_SEQUENCE"});
    for (int count = 0; count < 16383; ++count) {
        wire.written("1806 8000 0000 00");
    }
    EXPECT_EQ(wire.written("1806 8000 0000 00"), "1806bfff000000");
    EXPECT_EQ(wire.written("1806 8000 0000 00"), "18068000000000");
}

}  // namespace
}  // namespace groundgate::protocols
