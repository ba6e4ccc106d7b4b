
#include <gmock/gmock.h>

#include "gateway/io/log.hpp"
#include "gateway/io/rate_meter.hpp"

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

constexpr Instant start(1h);

TEST(Throttle, LetsABurstThroughAndThenSaysWhatItHeldBack) {
    Throttle throttle(2);
    int admitted = 0;
    for (int message = 0; message < 1000; ++message) {
        admitted += throttle.admit(start + message * 1ms) ? 1 : 0;
    }
    EXPECT_EQ(admitted, 2);
    EXPECT_TRUE(throttle.admit(start + 11s));
    EXPECT_EQ(throttle.note(), " (and 998 more like it)");
}

TEST(RateMeter, FollowsTheRecentRateAndFallsToZero) {
    RateMeter meter;
    std::uint64_t total = 0;
    for (int tick = 0; tick < 200; ++tick) {
        meter.sample(total, start + tick * 100ms);
        total += tick < 100 ? 1000 : 10;
    }
    EXPECT_NEAR(meter.per_second(total, start + 20s), 100, 1);
    EXPECT_EQ(meter.per_second(total, start + 30s), 0);
}

}  // namespace
}  // namespace groundgate::gateway
