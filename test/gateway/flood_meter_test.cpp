#include "gateway/io/flood_meter.hpp"

#include <gmock/gmock.h>

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

TEST(FloodMeter, TellsAFloodFromHousekeepingAndFromOneBurst) {
    FloodMeter meter;
    Duration time = 1h;
    for (; time < 2h; time += 100ms) {
        meter.note(4000, time);
        ASSERT_FALSE(meter.is_flooding());
    }
    meter.note(50'000, time);
    EXPECT_FALSE(meter.is_flooding());
    meter.note(50'000, time);
    EXPECT_TRUE(meter.is_flooding());
}

TEST(FloodMeter, ForgetsAFloodOfAnySizeAndAStepOfTheClockWithinTwoSeconds) {
    FloodMeter meter;
    meter.note(4'000'000'000, 2h);
    EXPECT_TRUE(meter.is_flooding_at(2h + 900ms));
    EXPECT_FALSE(meter.is_flooding_at(2h + 1s));
    meter.note(100, 2h + 2s);
    EXPECT_FALSE(meter.is_flooding());
    meter.note(100, 1h);
    meter.note(100, 1h + 2s);
    EXPECT_FALSE(meter.is_flooding());
}

}  // namespace
}  // namespace groundgate::gateway
