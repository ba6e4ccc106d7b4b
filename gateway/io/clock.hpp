#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ctime>
#include <functional>

#include "accessors/value.hpp"

namespace groundgate::gateway {

/// For every timeout and age. It ignores steps of the wall clock. Unlike std::chrono::steady_clock, it also runs while
/// the machine is suspended, so a command that waited through that is as old as it really is.
struct Clock {
    using duration = std::chrono::nanoseconds;
    using rep = duration::rep;
    using period = duration::period;
    using time_point = std::chrono::time_point<Clock>;
    static constexpr bool is_steady = true;

    static time_point now() noexcept {
        timespec time{};
        ::clock_gettime(CLOCK_BOOTTIME, &time);
        return time_point(std::chrono::seconds(time.tv_sec) + duration(time.tv_nsec));
    }
};

using Duration = Clock::duration;
using Instant = Clock::time_point;

/// For time stamps only.
inline accessors::Time wall_time() {
    return {std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count()};
}

/// Both clocks at one moment. Logic that depends on time is handed this, so that a test can make it up.
struct Now {
    Instant steady;
    accessors::Time wall;

    static Now read() { return {Clock::now(), wall_time()}; }
};

/// How logic that has no timer of its own asks to be advanced, no later than this. Too early a call does it no harm.
using WakeBy = std::function<void(Instant)>;

inline double seconds_of(accessors::Time time) {
    const std::int64_t microseconds = time.nanoseconds / 1000;
    return static_cast<double>(microseconds) / 1e6;
}

/// The reverse, for a number in JSON. What is no time between 1970 and 2250 gives the nearer of those.
inline accessors::Time time_in(const accessors::Value& seconds) {
    constexpr double latest = 8.8e9;
    const double given = seconds.to_double().value_or(0);
    return {std::llround((given > 0 ? std::min(given, latest) : 0) * 1e6) * 1000};
}

inline Duration from_seconds(double seconds) {
    return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds));
}

inline double to_seconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

}  // namespace groundgate::gateway
