#include "targets/model/format_string.hpp"

#include <array>
#include <cmath>
#include <cstdio>
#include <random>

#include <gmock/gmock.h>

namespace groundgate::targets {
namespace {

std::string formatted(std::string_view format, const Value& value) {
    std::string text;
    FormatString(format).append(text, value);
    return text;
}

TEST(FormatString, AdaptsToTheValue) {
    EXPECT_EQ(formatted("%d", -2.9), "-2");
    EXPECT_EQ(formatted("%.1f", 7), "7.0");
    EXPECT_EQ(formatted("%lu", 18446744073709551615ULL), "18446744073709551615");
    EXPECT_EQ(formatted("%x", -1), "-1");
    EXPECT_EQ(formatted("%d", std::nan("")), "nan");
    EXPECT_EQ(formatted("%5d", "12"), "   12");
}

TEST(FormatString, FollowsPrintfInItsFlags) {
    EXPECT_EQ(formatted("%#010x", 255), "0x000000ff");
    EXPECT_EQ(formatted("%08b", 5), "00000101");
    EXPECT_EQ(formatted("%+08.2f%%", 1.005), "+0001.00%");
    EXPECT_EQ(formatted("%#.3g", 2.0), "2.00");
    EXPECT_EQ(formatted("%-4.2s|", "°C/s"), "°C  |");
    EXPECT_EQ(formatted("%c", 65), "A");
    EXPECT_EQ(formatted("%.256f", 1e308).size(), 309U + 1 + 256);
}

TEST(FormatString, RoundsEveryFixedPrecisionAsPrintfDoes) {
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 20'000; ++trial) {
        // Few bits make many ties.
        const auto mantissa = static_cast<double>(random() >> (11 + random() % 53));
        const double number = std::ldexp(trial % 2 == 0 ? mantissa : -mantissa, -static_cast<int>(random() % 90));
        const int precision = trial % 12;
        std::array<char, 64> wanted{};
        ASSERT_GT(std::snprintf(wanted.data(), wanted.size(), "%.*f", precision, number), 0);
        ASSERT_EQ(formatted("%." + std::to_string(precision) + "f", number), wanted.data());
    }
}

TEST(FormatString, RefusesWhatPrintfCouldBeHarmedBy) {
    for (const char* format : {"%n", "%d %d", "%100000000d", "%*d", "%.999f"}) {
        EXPECT_THROW(FormatString{format}, accessors::ValueError) << format;
    }
}

}  // namespace
}  // namespace groundgate::targets
