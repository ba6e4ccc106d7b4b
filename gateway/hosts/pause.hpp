#pragma once

#include <algorithm>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// How long code that has hung or died is left alone: a second at first, and twice as long each time that it fails
/// again soon, up to a minute.
class Pause {
public:
    bool holds(Instant now) const { return now < ends_at_; }
    Instant ends_at() const { return ends_at_; }

    void begin(Instant now) {
        constexpr Duration shortest = std::chrono::seconds(1);
        constexpr Duration longest = std::chrono::minutes(1);
        length_ = ends_at_ + longest < now ? shortest : std::min(2 * length_, longest);
        ends_at_ = now + length_;
    }

private:
    Duration length_{};
    Instant ends_at_ = Instant::min();
};

}  // namespace groundgate::gateway
