
#include "accessors/text.hpp"

#include <cmath>
#include <random>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

TEST(Numbers, AreReadAsTheDefinitionLanguageSpellsThem) {
    EXPECT_EQ(parse_number("010"), 10);
    EXPECT_EQ(parse_number("+12"), 12);
    EXPECT_EQ(parse_number("0X1f"), 31);
    EXPECT_EQ(parse_number("-.5"), -0.5);
    EXPECT_EQ(parse_number("1.5E-3"), 0.0015);
    for (const char* text : {"", "-", "1.", "1,5", "-0x1", "0x", "1e999", "nan", "--1", "1 2", "0x1.8"}) {
        EXPECT_TRUE(parse_number(text).is_null()) << text;
    }
}

TEST(Numbers, CompareExactlyAcrossIntegersAndFloats) {
    EXPECT_TRUE(std::is_gt(compare_numbers(9007199254740993LL, 9007199254740992.0)));
    EXPECT_TRUE(std::is_lt(compare_numbers(18446744073709551615ULL, 18446744073709551616.0)));
    EXPECT_EQ(Value(2), Value(2.0));
}

TEST(Floats, AreShortestAndNeverLookLikeIntegers) {
    EXPECT_EQ(plain_text(3.0), "3.0");
    EXPECT_EQ(plain_text(double{0.1F}), "0.10000000149011612");
    EXPECT_EQ(plain_text(1e-5), "1e-05");
    EXPECT_EQ(plain_text(1e16), "1e+16");
}

TEST(Times, AreUtcAndCutNotRounded) {
    EXPECT_EQ(time_text({1'798'175'996'895'999'999}, TimeStyle::formatted), "2026/12/25 05:19:56.895");
    EXPECT_EQ(time_text({-1}, TimeStyle::iso), "1969-12-31T23:59:59.999999Z");
}

TEST(Printable, DisarmsControlCodesAndStrayBytes) {
    EXPECT_EQ(printable("a\n\x1B[2J°\xFF\xC2\x9B"), R"(a\x0a\x1b[2J°\xff\xc2\x9b)");
    EXPECT_EQ(printable("abcdef", 3), "abc...");
}

TEST(Base64, MatchesTheVectorsOfRfc4648) {
    for (const auto& [bytes, text] : {std::pair("", ""), {"f", "Zg=="}, {"fo", "Zm8="}, {"foobar", "Zm9vYmFy"}}) {
        EXPECT_EQ(to_base64(bytes), text);
        EXPECT_EQ(from_base64(text), bytes);
    }
    EXPECT_EQ(from_base64("Z!=="), std::nullopt);
}

TEST(Numbers, WithFewDecimalsAreWrittenAsShortlyAsAnyOther) {
    std::mt19937_64 random(3);
    for (int trial = 0; trial < 50'000; ++trial) {
        const double decimal = static_cast<double>(random() >> (10 + random() % 54)) / std::pow(10.0, random() % 9);
        const double magnitude = trial % 5 == 0 ? std::nextafter(decimal, 0.0) : decimal;
        const double number = trial % 2 == 0 ? magnitude : -magnitude;
        const std::string shortest = fmt::format("{}", number);
        ASSERT_EQ(plain_text(number), shortest.find_first_of(".e") == std::string::npos ? shortest + ".0" : shortest);
    }
}

TEST(Times, OfOneSecondEachKeepTheirOwnStyleAndFraction) {
    EXPECT_EQ(time_text({86'400'250'000'000}, TimeStyle::formatted), "1970/01/02 00:00:00.250");
    EXPECT_EQ(time_text({86'400'500'001'000}, TimeStyle::iso), "1970-01-02T00:00:00.500001Z");
    EXPECT_EQ(time_text({86'400'000'000'000}, TimeStyle::item), "1970-01-02 00:00:00.000000");
    EXPECT_EQ(time_text({-1}, TimeStyle::item), "1969-12-31 23:59:59.999999");
}

}  // namespace
}  // namespace groundgate::accessors
