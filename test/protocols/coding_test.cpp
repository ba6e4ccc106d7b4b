// Markers, randomisers, Reed-Solomon and CLTUs. The known answers are from libfec, dariol83/ccsds and Yamcs.
#include <numeric>

#include "protocols/ccsds/libfec.hpp"
#include "protocols/ccsds/randomizer.hpp"
#include "protocols/ccsds/reed_solomon.hpp"
#include "test/protocols/space_link.hpp"

namespace groundgate::protocols::ccsds {
namespace {

using accessors::to_hex;
using test::counting;
using test::noise;
using test::Radio;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

std::string parity_of(const ReedSolomon::Layout& layout, ParityTables::Instructions instructions) {
    Bytes block = counting(layout.frame_bytes);
    ReedSolomon(layout, instructions).append_parity(block);
    return to_hex(block.substr(layout.frame_bytes));
}

/// Spoils so many symbols of one codeword.
void spoil(Bytes& block, std::size_t depth, std::size_t codeword, std::size_t symbols, std::mt19937& random) {
    std::vector<std::size_t> places(block.size() / depth);
    std::iota(places.begin(), places.end(), 0);
    for (std::size_t count = 0; count < symbols; ++count) {
        std::swap(places[count], places[count + random() % (places.size() - count)]);
        char& symbol = block[places[count] * depth + codeword];
        symbol = static_cast<char>(symbol ^ static_cast<char>(1 + random() % 255));
    }
}

/// `bits` zeros, the bytes, and zeros up to a whole byte.
Bytes shifted(ByteView bytes, int bits, bool is_inverted) {
    Bytes out;
    unsigned window = 0;
    for (const char byte : Bytes(bytes) + Bytes(bits > 0 ? 1 : 0, '\0')) {
        window = window << 8 | static_cast<std::uint8_t>(byte);
        out += static_cast<char>((window >> bits) ^ (is_inverted ? 0xFF : 0));
    }
    return out;
}

TEST(Randomizer, GivesTheStandardsSequences) {
    EXPECT_EQ(to_hex(randomizer_sequence(Randomizer::tm, 16)), "ff480ec09a0d70bc8e2c93ada7b746ce");
    EXPECT_EQ(to_hex(randomizer_sequence(Randomizer::tc, 16)), "ff399e5a68e906f56c892fa1315e08c0");
    EXPECT_EQ(to_hex(randomizer_sequence(Randomizer::tm_long, 5)), "1c71b91ba9");
    EXPECT_EQ(Radio({"CADU frame=2 rs=nil randomize=LONG"}).write("0001"), "1acffc1d1c70");
}

TEST(ReedSolomon, GivesTheKnownParityWithEitherKindOfInstructions) {
    for (const auto instructions : {ParityTables::Instructions::portable, ParityTables::fastest()}) {
        EXPECT_EQ(parity_of({223}, instructions), "4ffb92dd557ec67f27fb8982cf58f8fd028ad117fcef6b2793d0418826578651");
        EXPECT_EQ(parity_of({.frame_bytes = 223, .is_dual_basis = false}, instructions),
                  "2fbd4fb4748494b9acd554627212eeb3ebed41191de1d36320ea49290b25abcf");
        EXPECT_EQ(parity_of({200}, instructions), "098036d813bfe286fc92d7596616576eebb46112d722e1a1556ab491edd0f593");
        EXPECT_EQ(parity_of({239, 239}, instructions), "9755133f2714a3fbe0101e8f0e0ac1d2");
    }
}

TEST(ReedSolomon, CorrectsAllThatTheCodeCanAtAnyDepthFillAndBasis) {
    std::mt19937 random(1);
    for (int round = 0; round < 400; ++round) {
        const std::size_t data_symbols = round % 4 == 0 ? 239 : 223;
        const std::size_t depth = 1 + random() % 8;
        const ReedSolomon code({depth * (1 + random() % data_symbols), data_symbols, depth, random() % 2 == 0},
                               round % 3 == 0 ? ParityTables::Instructions::portable : ParityTables::fastest());
        Bytes sent = noise(depth * data_symbols, random);
        code.append_parity(sent);
        Bytes block = sent;
        std::size_t errors = 0;
        for (std::size_t codeword = 0; codeword < depth; ++codeword) {
            const std::size_t own = random() % ((255 - data_symbols) / 2 + 1);
            spoil(block, depth, codeword, own, random);
            errors += own;
        }
        ASSERT_EQ(code.correct(block), errors) << round;
        ASSERT_EQ(block, sent) << round;
    }
}

TEST(ReedSolomon, AgreesWithLibfecOnWhatCanBeCorrected) {
    std::mt19937 random(2);
    const ReedSolomon code({223});
    for (std::size_t errors = 0; errors < 200; ++errors) {
        Bytes block = noise(255, random);
        auto* symbols = reinterpret_cast<unsigned char*>(block.data());
        encode_rs_ccsds(symbols, symbols + 223, 0);
        spoil(block, 1, 0, errors % 25, random);
        Bytes own = block;
        const std::optional<std::size_t> corrected = code.correct(own);
        const int theirs = decode_rs_ccsds(symbols, nullptr, 0, 0);
        ASSERT_EQ(corrected, theirs >= 0 ? std::optional<std::size_t>(theirs) : std::nullopt);
        ASSERT_TRUE(!corrected || own == block);
    }
}

TEST(ReedSolomon, ACorrectionThatLandsInTheFillIsAFailure) {
    Bytes full = Bytes(22, '\0') + '\x01' + counting(200);
    ReedSolomon({223}).append_parity(full);
    Bytes shortened = full.substr(23);
    EXPECT_EQ(ReedSolomon({200}).correct(shortened), std::nullopt);
}

TEST(Cadu, RestoresAFrameOfDepth5WithAnErrorInEachCodeword) {
    Radio radio({"CADU frame=1115 interleave=5"});
    Bytes cadu = radio.write_bytes(counting(1115));
    ASSERT_EQ(cadu.size(), 1279U);
    std::fill_n(cadu.begin() + 504, 5, '\xEE');
    EXPECT_THAT(radio.read_bytes(cadu).packets, ElementsAre(to_hex(counting(1115))));
    EXPECT_EQ(radio.status.corrected_symbols, 5U);
}

TEST(Cadu, FindsFramesAtAnyBitInEitherPolarityHoweverTheBytesAreCut) {
    std::mt19937 random(3);
    for (const std::string line : {"CADU frame=50 interleave=2", "CADU frame=13 rs=nil marker=0x034776C7272895B0"}) {
        const std::size_t size = line.ends_with('2') ? 50 : 13;
        for (int variant = 0; variant < 16; ++variant) {
            Radio radio({line});
            Bytes stream = noise(37, random);
            std::vector<std::string> frames;
            for (int count = 0; count < 4; ++count) {
                frames.push_back(to_hex(noise(size, random)));
                stream += radio.write_bytes(test::hex(frames.back()));
            }
            radio.read_bytes(shifted(stream, variant / 2, variant % 2 == 1), 1 + random() % 70);
            ASSERT_EQ(radio.packets, frames) << line << ", " << variant;
            EXPECT_EQ(radio.status.is_locked, true);
            EXPECT_EQ(radio.status.is_inverted, variant % 2 == 1);
            EXPECT_THAT(radio.end().dropped, ElementsAre(Pair("no_sync", 37)));
        }
    }
}

TEST(Cadu, OnceLockedLooksOnlyWhereTheMarkerIsDueAndToleratesErrorsThere) {
    Radio radio({"CADU frame=6 rs=nil randomize=FALSE"});
    radio.read("1acffc1d 001acffc1d00  1bcefd1d 000000000001  e53003e2 fffffffffffd");
    EXPECT_THAT(radio.packets, ElementsAre("001acffc1d00", "000000000001", "000000000002"));
    EXPECT_EQ(radio.status.lock_losses, 0U);

    radio.read("1bcefd1c 000000000003  1bcffc1d 000000000004");
    EXPECT_EQ(radio.status.is_locked, false);
    EXPECT_EQ(radio.read("1acffc1d 000000000005").packets.size(), 4U);
    EXPECT_EQ(radio.status.lock_losses, 1U);
    EXPECT_THAT(radio.dropped, ElementsAre(Pair("no_sync", 20)));
}

TEST(Cadu, AMarkerInTheDataIsNotTakenForOneAfterAGap) {
    Radio radio({"CADU frame=6 rs=nil randomize=FALSE"});
    radio.read("1acffc1d 001acffc1d00  555555555555555555555555  1acffc1d 000000000001").end();
    EXPECT_THAT(radio.packets, ElementsAre("001acffc1d00", "000000000001"));
}

TEST(Cadu, AFrameThatIsCutShortOrSlipsCostsOnlyItself) {
    std::mt19937 random(4);
    for (const std::size_t lost : {1, 10, 16, 17, 100, 250, 255}) {
        Radio radio({"CADU frame=223"});
        const std::vector<Bytes> frames{noise(223, random), noise(223, random), noise(223, random)};
        const Bytes cut = radio.write_bytes(frames[1]).substr(0, 259 - lost);
        radio.read_bytes(radio.write_bytes(frames[0]) + cut + radio.write_bytes(frames[2]), 100);
        EXPECT_EQ(radio.packets.size(), lost <= 16 ? 3U : 2U) << lost;
        EXPECT_EQ(radio.packets.back(), to_hex(frames[2])) << lost;
        EXPECT_EQ(radio.bad(FrameFault::uncorrectable), lost <= 16 ? 0U : 1U) << lost;
    }
}

TEST(Cadu, TheWrongBasisShowsAsUncorrectableFrames) {
    Radio radio({"CADU frame=223 basis=conventional"});
    EXPECT_THAT(radio.read_bytes(Radio({"CADU frame=223"}).write_bytes(counting(223))).packets, IsEmpty());
    EXPECT_EQ(radio.bad(FrameFault::uncorrectable), 1U);
}

TEST(Cadu, WithoutAMarkerADatagramOfTheWrongSizeCostsOnlyItself) {
    Radio radio({"CADU frame=2 marker=nil rs=nil"});
    EXPECT_THAT(radio.read_datagram("ff48").read_datagram("ff4800").read_datagram("ff49").packets,
                ElementsAre("0000", "0001"));
    EXPECT_EQ(radio.bad(FrameFault::length), 1U);
}

TEST(Cltu, MatchesThePeersBothWays) {
    const std::string tail = "c5c5c5c5c5c5c579";
    for (const auto& [line, frame, cltu] : std::to_array<std::array<std::string, 3>>(
             {{"CLTU", "02ab140907010203b4fd", "eb9002ab1409070102d203b4fd55555555d8"},
              {"CLTU randomize=TRUE", "02ab140907010203b4fd", "eb90fd928a536fe8048af6d8745555555508"},
              {"CLTU", "02ab1406070102", "eb9002ab140607010260"},
              {"CLTU", "02ab140aff030102035eae", "eb9002ab140aff03018402035eae55555578"}})) {
        Radio radio({line});
        EXPECT_EQ(radio.write(frame), cltu + tail);
        EXPECT_THAT(radio.read_bytes(test::hex(cltu + tail), 1).end().packets, ElementsAre(frame));
        EXPECT_THAT(radio.dropped, IsEmpty());
    }
}

TEST(Cltu, BlocksBeginAfterAStartSequenceOfThreeBytes) {
    Radio radio({"CLTU start=55EB90"});
    EXPECT_EQ(radio.write("02ab1406070102"), "55eb9002ab140607010260c5c5c5c5c5c5c579");
    EXPECT_THAT(radio.read("55eb9002ab140607010260c5c5c5c5c5c5c579").packets, ElementsAre("02ab1406070102"));
}

TEST(Cltu, OneThatHoldsFFIsReadWholeAndOneWithABadBlockGivesNoCommand) {
    Radio radio({"CLTU", "TC_FRAMES scid=683 vc=5"});
    Bytes cltu = radio.write_bytes(Bytes(20, '\xFF'));
    EXPECT_THAT(radio.read_bytes(cltu).packets, ElementsAre(std::string(40, 'f')));
    cltu[20] ^= 1;
    EXPECT_EQ(radio.read_bytes(cltu).end().packets.size(), 1U);
}

TEST(NamedArguments, AMistakeIsNamedWithWhatWouldBeRight) {
    using test::refusal_of;
    EXPECT_THAT(refusal_of("CADU"), HasSubstr("CADU needs frame="));
    EXPECT_THAT(refusal_of("CADU 892"), HasSubstr("name=value"));
    EXPECT_THAT(refusal_of("CADU frame=1024 interleave=4"), HasSubstr("at most 892, not 1024"));
    EXPECT_THAT(refusal_of("CADU frame=891 interleave=4"), HasSubstr("a multiple of 4"));
    EXPECT_THAT(refusal_of("CADU frame=8 rs=255"), HasSubstr("rs= must be 223, 239 or nil, not '255'"));
    EXPECT_THAT(refusal_of("CADU frame=8 randomise=FALSE"), HasSubstr("no argument randomise=; it has frame, marker"));
    EXPECT_THAT(refusal_of("CADU frame=8 FRAME=9"), HasSubstr("twice"));
    EXPECT_THAT(refusal_of("TM_FRAMES length=100 scid=1 ignore=8"), HasSubstr("from 0 to 7"));
    EXPECT_THAT(refusal_of("AOS_FRAMES length=100 scid=256"), HasSubstr("from 0 to 255"));
    EXPECT_THAT(refusal_of("TC_FRAMES scid=1 cop1=TRUE t1=nan"), HasSubstr("t1= must be"));
    EXPECT_THAT(refusal_of("TC_FRAMES scid=1 t1=3"), HasSubstr("no argument t1="));
    EXPECT_THAT(refusal_of("kiss_protocol.rb"), HasSubstr("cannot run"));
}

}  // namespace
}  // namespace groundgate::protocols::ccsds
