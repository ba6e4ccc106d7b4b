#include "tools/recording/time_words.hpp"

#include <gtest/gtest.h>

namespace groundgate::recording {
namespace {

std::int64_t nanoseconds_of(std::string_view text) {
    return parse_time(text, {1'000'000'000'000}).value_or(Time{-1}).nanoseconds;
}

TEST(ParseTime, TakesDatesSecondsAndAgesExactly) {
    EXPECT_EQ(nanoseconds_of("2026-12-25T05:19:56.895092123Z"), 1'798'175'996'895'092'123);
    EXPECT_EQ(nanoseconds_of("1798175996.895092123"), 1'798'175'996'895'092'123);
    EXPECT_EQ(nanoseconds_of("1970/01/02 00:01"), 86'460'000'000'000);
    EXPECT_EQ(nanoseconds_of("1970-01-02"), 86'400'000'000'000);
    EXPECT_EQ(nanoseconds_of("-1.5m"), 910'000'000'000);
}

TEST(ParseTime, TakesWhatOtherToolsPrint) {
    constexpr std::int64_t second = 1'000'000'000;
    for (const char* text : {"20310409", "2031-099", "2031-04-09T00:00:00+00:00", "2031-04-09 00:00:00 UTC",
                             "2031-04-09T01:00:00+01:00", "2031-099T00:00:00Z"}) {
        EXPECT_EQ(nanoseconds_of(text), 1'933'459'200 * second) << text;
    }
    EXPECT_EQ(nanoseconds_of("now"), 1000 * second);
    EXPECT_EQ(nanoseconds_of("-10min"), 400 * second);
    EXPECT_EQ(nanoseconds_of("-1m30s"), 910 * second);
}

TEST(ParseTime, RefusesWhatItWouldHaveToGuess) {
    for (const char* text : {"", "-10", "01/02/2026", "2026-02-30", "2026-12-25T24:00", "2026-12-25T05:19:56 CET",
                             "2026-366", "2026", "2026366", "-1h30", "1798175996895092123"}) {
        EXPECT_EQ(nanoseconds_of(text), -1) << text;
    }
}

}  // namespace
}  // namespace groundgate::recording
