
#include <gmock/gmock.h>

#include "gateway/io/log.hpp"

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

}  // namespace
}  // namespace groundgate::gateway
