// KISS, AX.25 and CSP. The known answers are from libcsp and Dire Wolf.
#include "test/protocols/space_link.hpp"

namespace groundgate::protocols {
namespace {

using test::Radio;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

TEST(Kiss, UnescapesInOnePass) {
    EXPECT_THAT(Radio({"KISS"}).read("c0 00 dbdddc c0").packets, ElementsAre("dbdc"));
    EXPECT_EQ(Radio({"KISS"}).write("dbdc c0"), "c000dbdddcdbdcc0");
}

TEST(Kiss, OneDelimiterServesTwoFramesAndOnlyDataOfTheRightPortIsTaken) {
    const Bytes stream = test::hex("0001 c0 0002 c0 dbdc03 c0c0c0 09000001a0c4506c00 c0 0004 c0 0120 c0 00db05 c0");
    Radio radio({"KISS"});
    EXPECT_THAT(radio.read_bytes(stream, 1).end().packets, ElementsAre("02", "03", "04"));
    EXPECT_EQ(radio.extras[1], R"({"kiss_port":12})");
    EXPECT_THAT(radio.dropped, ElementsAre(Pair("bad_frame", 3), Pair("no_sync", 2)));
    EXPECT_FALSE(radio.time);
    EXPECT_THAT(Radio({"KISS port=12"}).read_bytes(stream).packets, ElementsAre("03"));
    EXPECT_EQ(Radio({"KISS port=12"}).write("03"), "c0dbdc03c0");
    EXPECT_EQ(Radio({"KISS timestamps=TRUE"}).read_bytes(stream).time->nanoseconds, 1'790'000'000'000'000'000);
}

TEST(Kiss, AFrameOfTheLargestSizePassesAndOneByteMoreFails) {
    constexpr std::size_t largest = (std::size_t{256} << 10) - 1;
    Radio radio({"KISS"});
    EXPECT_EQ(radio.read_bytes(radio.write_bytes(Bytes(largest, 'x'))).packets.size(), 1U);
    EXPECT_THAT(test::error_of([&] { radio.write_bytes(Bytes(largest + 1, 'x')); }), HasSubstr("at most"));
    EXPECT_EQ(radio.read_bytes('\0' + Bytes(largest + 1, 'x')).read("78 c0 0001 c0").packets.back(), "01");
    EXPECT_EQ(radio.packets.size(), 2U);
}

TEST(Ax25, MatchesTanusha3BothWays) {
    const std::string frame = "829898404040e0a4a670a640406103f06869";
    EXPECT_EQ(Radio({"AX25 remote=ALL local=rs8s"}).write("6869"), frame);
    Radio radio({"AX25 remote=RS8S"});
    EXPECT_THAT(radio.read(frame).packets, ElementsAre("6869"));
    EXPECT_THAT(radio.extras, ElementsAre(R"({"source":"RS8S","destination":"ALL","pid":240})"));
    EXPECT_THAT(Radio({"AX25 remote=RS8S-1"}).read(frame).packets, IsEmpty());
    EXPECT_THAT(Radio({"AX25 strip=FALSE"}).read(frame).packets, ElementsAre(frame));
    EXPECT_THAT(test::error_of([&] { radio.write("00"); }), HasSubstr("needs remote= and local="));
    EXPECT_THAT(test::refusal_of("AX25 local=TOOLONG"), HasSubstr("call sign"));
}

TEST(Ax25, TakesRepeatersAndTheMistakesOfRealSatellitesButOnlyUiFrames) {
    Radio radio({"KISS", "AX25 remote=SAT local=SAT via=WIDE1-1,WIDE2-2"});
    radio.read(radio.write("01"));
    EXPECT_EQ(radio.extras[0],
              R"({"kiss_port":0,"source":"SAT","destination":"SAT","via":["WIDE1-1","WIDE2-2"],"pid":240})");
    Radio plain({"AX25"});
    plain.read("82989840404001 a4a670a6404000 13f0 02").read("829898404040e0 a4a670a6404061 3f f0 03").read("8298");
    EXPECT_THAT(plain.read("414c4c202020e0 52533853202061 03f0 04").packets, ElementsAre("02"));
    EXPECT_THAT(Radio({"AX25 shifted=FALSE remote=RS8S"}).read("414c4c202020e0 52533853000000 03f0 04").packets,
                ElementsAre("04"));
}

TEST(Csp, MatchesLibcspBothWays) {
    for (const auto& [arguments, stream] : std::to_array<std::array<std::string, 2>>(
             {{"version=1", "c0009411e10001dbdcdbdd8bab4769c0"},
              {"version=1 crc=TRUE", "c0009411e10101dbdcdbdd8bab47697860d932c0"},
              {"version=2", "c00080010028784001dbdcdbdd8bab4769c0"},
              {"version=2 crc=TRUE", "c00080010028784101dbdcdbdd8bab47697860d932c0"}})) {
        EXPECT_EQ(
            Radio({"KISS", "CSP link_crc=TRUE local=10 local_port=33 remote=1 port=7 " + arguments}).write("01c0db"),
            stream);
        Radio radio({"KISS", "CSP link_crc=TRUE " + arguments.substr(0, 9)});
        EXPECT_THAT(radio.read(stream).packets, ElementsAre("01c0db"));
        EXPECT_THAT(
            radio.extras,
            ElementsAre(HasSubstr(
                R"("csp_source":10,"csp_destination":1,"csp_source_port":33,"csp_destination_port":7,"csp_priority":2)")));
    }
}

TEST(Csp, TakesEitherKindOfCrcAndDropsWhatItCannotVouchFor) {
    Radio radio({"CSP order=LITTLE_ENDIAN"});
    const std::string with_header = Radio({"CSP order=LITTLE_ENDIAN strip=FALSE crc_header=TRUE"}).write("01e11194 01");
    radio.read("01e11194 313233343536373839 e3069283").read(with_header);
    radio.read("01e11194 313233343536373838 e3069283").read("02e11194 0102030405").read("01e111");
    EXPECT_THAT(radio.packets, ElementsAre("313233343536373839", "01"));
    EXPECT_THAT(radio.dropped, ElementsAre(Pair("bad_crc", 17), Pair("bad_frame", 12)));
}

}  // namespace
}  // namespace groundgate::protocols
