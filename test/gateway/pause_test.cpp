#include "gateway/hosts/pause.hpp"

#include <gtest/gtest.h>

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

TEST(Pause, DoublesUpToAMinuteAndStartsAgainAfterAQuietOne) {
    Pause pause;
    Instant now(1h);
    EXPECT_FALSE(pause.holds(now));
    for (const Duration length : {1s, 2s, 4s, 8s, 16s, 32s, 60s, 60s}) {
        pause.begin(now);
        EXPECT_TRUE(pause.holds(now + length - 1ns));
        EXPECT_FALSE(pause.holds(now += length));
    }
    pause.begin(now + 61s);
    EXPECT_EQ(pause.ends_at(), now + 62s);
}

}  // namespace
}  // namespace groundgate::gateway
