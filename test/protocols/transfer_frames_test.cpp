// TM, AOS, USLP and TC frames. The known answers are from spacepackets, dariol83/ccsds and Yamcs.
#include <fmt/core.h>

#include "protocols/ccsds/fecf.hpp"
#include "protocols/ccsds/frames_protocol.hpp"
#include "test/protocols/space_link.hpp"

namespace groundgate::protocols::ccsds {
namespace {

using accessors::to_hex;
using test::hex;
using test::Radio;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr std::string_view small_packet = "0801c0000000aa";
constexpr int no_header = 0x7FF;

/// Of spacecraft 1.
std::string tm(int vc, int count, int pointer, std::string_view data) {
    return fmt::format("{:04x} 00{:02x} {:04x} {}", 0x10 | vc << 1, count, 0x1800 | pointer, data);
}

std::string aos(int vc, int count, int pointer, std::string_view data, int signalling = 0) {
    return fmt::format("{:04x} {:06x} {:02x} {:04x} {}", 0x4040 | vc, count, signalling, pointer, data);
}

/// `rest` starts with the rule and the protocol.
std::string uslp(int map, int count, std::string_view rest) {
    return fmt::format("c00010{:02x} {:04x} 01 {:02x} {}", map << 1, 7 + hex(rest).size(), count, rest);
}

TEST(Fecf, IsTheStandardsCrc) {
    Bytes frame = "123456789";
    append_fecf(frame, 2);
    EXPECT_EQ(to_hex(frame.substr(9)), "29b1");
}

TEST(TmFrames, ASecondaryHeaderIsAsLongAsItsFirstByteSaysPlusOne) {
    for (const auto& [first, size] : {std::pair("0e", 15), std::pair("3f", 64)}) {
        Radio radio({fmt::format("TM_FRAMES scid=1 length={}", 13 + size)});
        radio.read(fmt::format("0010 0000 9800 {}{} {}", first, std::string(2 * size - 2, '5'), small_packet));
        EXPECT_THAT(radio.packets, ElementsAre(small_packet));
    }
}

TEST(Frames, ACountThatWrapsLosesNothing) {
    Radio telemetry({"TM_FRAMES length=13 scid=1"});
    telemetry.read(tm(0, 255, 0, small_packet)).read(tm(0, 0, 0, small_packet));
    EXPECT_EQ(telemetry.status.channels[0].gaps, 0U);

    Radio advanced({"AOS_FRAMES length=15 scid=1"});
    advanced.read(aos(0, 0xFFFFFE, 0, small_packet)).read(aos(0, 0, 0, small_packet));
    EXPECT_EQ(advanced.status.channels[0].missing, 1U);
    advanced.read(aos(1, 0xFFFFFF, 0, small_packet, 0x42)).read(aos(1, 0, 0, small_packet, 0x44));
    EXPECT_EQ(advanced.status.channels[1].missing, 1U << 24);
    advanced.read(aos(2, 500, 0, small_packet)).read(aos(2, 0, 0, small_packet));
    EXPECT_EQ(std::pair(advanced.status.channels[2].gaps, advanced.status.channels[2].missing), std::pair(1UL, 0UL));
}

TEST(TmFrames, AHeaderThatIsSplitBeforeAFullFrameGivesOneWholePacketAsItsLastByteComes) {
    Radio radio({"TM_FRAMES length=16 scid=1"});
    radio.read(tm(0, 0, 0, "0801c0000000aa 0802c0")).read(tm(0, 1, no_header, "000006 01020304050607"));
    EXPECT_THAT(radio.packets, ElementsAre(small_packet, "0802c000000601020304050607"));
    EXPECT_THAT(radio.extras, ElementsAre(R"({"vc":0,"frame_count":0})", R"({"vc":0,"frame_count":1})"));
}

TEST(TmFrames, EachChannelIsPutTogetherApartAndAnIdleFrameInterruptsNone) {
    Radio radio({"TM_FRAMES length=10 scid=1 stored=7 ignore=3"});
    radio.read(tm(0, 0, 0, "0801c000")).read(tm(7, 9, 0, "0802c000")).read(tm(0, 1, 0x7FE, "55555555"));
    radio.read(tm(3, 0, 0x700, "ffffffff")).read(tm(7, 10, no_header, "00017777")).read(tm(0, 2, 3, "0000aa e0"));
    EXPECT_THAT(radio.packets, ElementsAre("0802c00000017777", small_packet));
    EXPECT_THAT(radio.extras[0], testing::EndsWith("stored"));
    EXPECT_EQ(radio.status.channels[3].unread_frames, 1U);
    EXPECT_EQ(radio.status.channels[0].idle_frames, 1U);
    EXPECT_THAT(radio.end().dropped, IsEmpty());
}

TEST(TmFrames, APacketIsDroppedAfterAGapOrIfThePointerDisagrees) {
    for (const std::string& second : {tm(0, 2, 3, "0000aa 0801c0000000bb"), tm(0, 1, 0, "0801c0000000bb e0e0e0"),
                                      tm(0, 1, 2, "0000 0801c0000000bb e0")}) {
        Radio radio({"TM_FRAMES length=16 scid=1"});
        radio.read(tm(0, 0, 0, "e0e0e0e0e0e0 0801c000")).read(second);
        EXPECT_THAT(radio.packets, ElementsAre("0801c0000000bb")) << second;
        EXPECT_TRUE(radio.dropped.contains(radio.status.channels[0].gaps > 0 ? "incomplete" : "bad_length"));
    }
    Radio radio({"TM_FRAMES length=10 scid=1"});
    EXPECT_THAT(radio.read(tm(0, 0, 0, "0801c000")).read(tm(0, 1, no_header, "0000aa bb")).packets, IsEmpty());
}

TEST(TmFrames, AFrameThatFailsACheckIsCountedByItsFaultAndShowsAsAGap) {
    Radio radio({"TM_FRAMES length=13 scid=1"});
    radio.read(tm(0, 0, 0, small_packet)).read(tm(0, 1, 7, small_packet)).read("4010 0002 1800 0801c0000000aa");
    radio.read("0020 0003 1800 0801c0000000aa").read_datagram("0010 0004").read_datagram(tm(0, 5, 0, small_packet));
    EXPECT_EQ(radio.packets.size(), 2U);
    EXPECT_THAT(radio.status.bad_frames, ElementsAre(0, 1, 0, 0, 1, 1, 1));
    EXPECT_EQ(radio.status.channels[0].missing, 4U);

    Radio checked({"TM_FRAMES length=15 scid=1 fecf=TRUE"});
    EXPECT_EQ(checked.read(tm(0, 0, 0, "0801c0000000aa 0000")).bad(FrameFault::fecf), 1U);
}

TEST(TmFrames, AFrameThatComesTwiceGivesItsPacketsOnce) {
    Radio radio({"TM_FRAMES length=13 scid=1"});
    radio.read(tm(0, 4, 0, small_packet)).read(tm(0, 4, 0, small_packet)).read(tm(0, 5, 0, small_packet));
    EXPECT_EQ(radio.packets.size(), 2U);
    EXPECT_EQ(std::pair(radio.status.channels[0].repeats, radio.status.channels[0].gaps), std::pair(1UL, 0UL));
}

TEST(TmFrames, WithTheSyncFlagThereAreNoPackets) {
    EXPECT_THAT(Radio({"TM_FRAMES length=13 scid=1"}).read("0010 0000 4000 0801c0000000aa").packets, IsEmpty());
}

TEST(Encapsulation, TheLengthIncludesTheHeader) {
    const std::string frame = tm(0, 0, 0, "fd04aabb fd04aabb e0 e103ff fe000005cc ff00000000000009dd");
    EXPECT_THAT(Radio({"TM_FRAMES length=32 scid=1"}).read(frame).packets,
                ElementsAre("fd04aabb", "fd04aabb", "fe000005cc", "ff00000000000009dd"));
    EXPECT_THAT(Radio({"TM_FRAMES length=32 scid=1 strip=TRUE"}).read(frame).packets,
                ElementsAre("aabb", "aabb", "cc", "dd"));
    Radio radio({"TM_FRAMES length=14 scid=1"});
    radio.read(tm(0, 0, 0, "fd01 fd04aabb e0e0")).read(tm(0, 1, 0, "ff000000ffffffff"));
    EXPECT_THAT(radio.dropped, ElementsAre(Pair("bad_length", 8), Pair("too_large", 8)));
}

TEST(Clcw, IsTakenFromLiveFramesOnlyAndIdleOnesToo) {
    Radio radio({"AOS_FRAMES length=19 scid=1 ocf=TRUE stored=2"});
    radio.read(aos(63, 7, 0x7AB, "55555555555555 01140cc8")).read(aos(0, 0, 0, "0801c0000000aa 81140cc9"));
    radio.read(aos(2, 0, 0, "0801c0000000aa 01140cca")).read(aos(0, 1, 0, "0801c0000000aa 01140ccb", 0x80));
    ASSERT_THAT(radio.clcws, ElementsAre(0x01140cc8));
    const Clcw clcw = *Clcw::from_word(0x01140cc8);
    EXPECT_TRUE(clcw.vc == 5 && clcw.retransmit && !clcw.wait && clcw.farm_b_count == 2 && clcw.next_expected == 200);
    EXPECT_EQ((Clcw{.vc = 5, .lockout = true, .wait = true, .next_expected = 7}).word(), 0x01143007U);
}

TEST(AosFrames, TheHeaderCheckIsWrittenAndCorrectsTwoHalfBytes) {
    Radio radio({"AOS_FRAMES length=17 scid=157 vc=16 fhec=TRUE"});
    EXPECT_EQ(radio.write(small_packet), "675000000000835500000801c0000000aa");
    radio.read("6f5100000000 8355 0000 0801c0000000aa").read("000000000177 8355 0000 0801c0000000aa");
    EXPECT_THAT(radio.extras, ElementsAre(R"({"vc":16,"frame_count":0})"));
    EXPECT_EQ(radio.dropped["bad_frame"], 17U);
}

TEST(UslpFrames, MatchSpacepacketsBothWays) {
    FrameFormat format{.kind = FrameKind::uslp, .length = 100, .scid = 0x1234, .fecf_bytes = 2};
    for (const auto& [insert, pointer, count, data, digits] :
         std::to_array<std::tuple<std::size_t, std::optional<std::size_t>, std::uint64_t, std::string, std::string>>(
             {{0, {}, 258, "0801c0000000aa", "c12340a600160a0102e00801c0000000aa01140cc84009"},
              {0, {}, 0, "0801c0000000aa0801c0000000aa", "c12340a6001700e00801c0000000aa0801c0000000aae5f4"},
              {4, 2, 66051, "bbcc0801c0000000aa", "c12340a6001b0301020311223344000002bbcc0801c0000000aa88d2"},
              {0,
               {},
               283686952306183,
               "000102030405060708",
               "c12340a6001b070102030405060700ffff0001020304050607082039"}})) {
        format.insert_bytes = insert;
        const Bytes bytes = hex(digits);
        const auto frame = std::get<TransferFrame>(parse_frame(format, bytes));
        EXPECT_EQ(std::tuple(frame.vc, frame.map, frame.count, frame.pointer), std::tuple(5, 3, count, pointer));
        EXPECT_EQ(to_hex(frame.data), data);
        EXPECT_EQ(to_hex(build_frame(format, frame)), digits);
    }
}

TEST(UslpFrames, SegmentsAndUnitsArePutTogetherForEachMap) {
    Radio radio({"USLP_FRAMES length=30 scid=1"});
    const std::string stream = uslp(1, 0, "80 0801c0") + "ffff" + uslp(2, 1, "25 ffff 0102") + uslp(1, 2, "a0 0000") +
                               uslp(2, 3, "45 0000 0355") + uslp(1, 4, "c0 00aa") + uslp(1, 5, "80 0801c0") +
                               uslp(1, 7, "c0 000000aa") + uslp(0, 8, "ff 5555") + uslp(0, 9, "e1 00");
    radio.read_bytes(hex(stream), 1).end();
    EXPECT_THAT(radio.packets, ElementsAre("010203", small_packet));
    EXPECT_EQ(radio.extras[1], R"({"vc":0,"map":1,"frame_count":4})");
    EXPECT_THAT(radio.dropped, ElementsAre(Pair("incomplete", 7), Pair("no_sync", 2)));
}

TEST(UslpFrames, WithoutACountABadFrameEndsThePacketThatHasBegun) {
    Radio radio({"USLP_FRAMES length=30 scid=1"});
    radio.read_datagram("c0001000 000d 00 00 0000 0801c000").read_datagram("c0001000 000d 00 00 0009 00000000");
    EXPECT_THAT(radio.read_datagram("c0001000 000c 00 00 ffff 0000bb").packets, IsEmpty());
}

TEST(TmFrames, BehindALengthFieldAMessageOfTheWrongSizeCostsOnlyItself) {
    Radio radio({"LENGTH 0 8 1 1 BIG_ENDIAN 1", "TM_FRAMES length=13 scid=1"});
    EXPECT_THAT(radio.read("02 0010 0d" + tm(0, 1, 0, small_packet)).packets, ElementsAre(small_packet));
}

TEST(Clcw, OfAFrameThatComesAgainBehindANewerOneIsNotTaken) {
    Radio radio({"AOS_FRAMES length=19 scid=1 ocf=TRUE"});
    const std::string first = aos(0, 0, 0, "0801c0000000aa 01000005");
    EXPECT_THAT(radio.read(first + aos(1, 0, 0, "0801c0000000aa 01000006") + first).clcws,
                ElementsAre(0x01000005, 0x01000006));
}

TEST(UslpFrames, ATruncatedFrameHasNoFecfSoItIsTakenOnlyIfExpected) {
    EXPECT_THAT(Radio({"USLP_FRAMES length=30 scid=1 fecf=TRUE truncated=7"}).read("c0001001 e5 abcd").packets,
                ElementsAre("abcd"));
    EXPECT_THAT(Radio({"USLP_FRAMES length=30 scid=1 fecf=TRUE"}).read_datagram("c0001001 e5 abcd").packets, IsEmpty());
}

TEST(Frames, WhatIsPackedIsExtractedAndALostFrameInventsNothing) {
    std::mt19937 random(5);
    for (int round = 0; round < 300; ++round) {
        const std::string line = fmt::format("{} length={} scid=9 fecf=TRUE",
                                             std::array{"TM_FRAMES", "AOS_FRAMES insert=3 fhec=TRUE ocf=TRUE",
                                                        "USLP_FRAMES", "AOS_FRAMES issue=5"}[round % 4],
                                             22 + random() % 60);
        const auto layer = make_protocol(accessors::split_words(line));
        FramePacker packer(dynamic_cast<FramesProtocol&>(*layer).format(), 3);
        std::vector<std::string> sent;
        Bytes stream;
        const bool loses = round % 8 >= 4;
        while (sent.size() < 30 || packer.waiting() > 0) {
            for (std::size_t count = sent.size() < 30 ? random() % 4 : 0; count > 0; --count) {
                const std::size_t size = 1 + random() % 120;
                sent.push_back(
                    fmt::format("0801c0{:02x}{:04x}{}", sent.size(), size - 1, to_hex(test::noise(size, random))));
                packer.add(hex(sent.back()));
            }
            const Bytes frame = packer.next_frame(0x01000000);
            stream += loses && random() % 10 == 0 ? "" : frame;
        }
        Radio radio({line});
        radio.read_bytes(stream, 1 + random() % 200);
        ASSERT_TRUE(loses ? std::ranges::includes(sent, radio.packets) : sent == radio.packets) << line;
    }
}

TEST(TcFrames, MatchDariol83BothWays) {
    for (const auto& [arguments, frame] :
         std::to_array<std::array<std::string, 2>>({{"cop1=TRUE number=7", "02ab140907010203b4fd"},
                                                    {"", "22ab1409000102039eb8"},
                                                    {"cop1=TRUE number=255 map=3", "02ab140affc3010203ed0a"}})) {
        Radio radio({"TC_FRAMES scid=683 vc=5 " + arguments});
        EXPECT_EQ(radio.write("010203"), frame);
        EXPECT_THAT(radio.read(frame).packets, ElementsAre("010203"));
    }
}

TEST(TcFrames, TheFirstSegmentOfMap3Has43) {
    const std::string line = "TC_FRAMES scid=683 vc=5 map=3 length=11 cop1=TRUE number=255";
    const std::string frames = Radio({line}).write("010203 040506 07");
    EXPECT_EQ(frames.substr(0, 22), "02ab140aff430102033032");
    EXPECT_EQ(frames.substr(30, 4) + frames.substr(52, 4), "00030183");
    EXPECT_THAT(Radio({line}).read(frames).packets, ElementsAre("01020304050607"));
    EXPECT_THAT(Radio({line}).read("02ab140aff430102033032 02ab140aff030102035eae 02ab140aff830102038396").packets,
                ElementsAre("010203010203010203"));
}

TEST(TcFrames, OneOfTheLargestSizePassesAndOneByteMoreFails) {
    Radio radio({"TC_FRAMES scid=683 vc=5 cop1=TRUE number=1"});
    const Bytes frame = radio.write_bytes(test::counting(1017));
    EXPECT_EQ(to_hex(frame.substr(0, 5) + frame.substr(1022)), "02ab17ff01806d");
    EXPECT_EQ(radio.read_bytes(frame).packets.size(), 1U);
    EXPECT_THAT(test::error_of([&] { radio.write_bytes(test::counting(1018)); }), HasSubstr("1017 bytes, not 1018"));
}

}  // namespace
}  // namespace groundgate::protocols::ccsds
