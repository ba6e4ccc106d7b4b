#pragma once

#include <chrono>

#include "accessors/value.hpp"

namespace groundgate::gateway {

/// For every timeout and age. It ignores steps of the wall clock.
using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Instant = Clock::time_point;

/// For time stamps only.
inline accessors::Time wall_time() {
    return {std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()};
}

inline double seconds_of(accessors::Time time) {
    const std::int64_t microseconds = time.nanoseconds / 1000;
    return static_cast<double>(microseconds) / 1e6;
}

inline Duration from_seconds(double seconds) {
    return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

inline double to_seconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

}  // namespace groundgate::gateway
