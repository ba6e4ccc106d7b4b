#pragma once

#include <cstdint>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// The rate of a growing total over the last few seconds. It needs no timer, so it costs nothing when idle.
class RateMeter {
public:
    /// Call before the total grows.
    void sample(std::uint64_t total, Instant now) {
        if (now - newer_.time >= window) {
            older_ = now - last_change_ < forget_after ? newer_ : Sample{now, total};
            newer_ = {now, total};
        }
        last_change_ = now;
    }

    double per_second(std::uint64_t total, Instant now) const {
        const bool is_known = now - last_change_ < forget_after && now > older_.time;
        return is_known ? static_cast<double>(total - older_.total) / to_seconds(now - older_.time) : 0;
    }

private:
    static constexpr std::chrono::seconds window{2};
    static constexpr std::chrono::seconds forget_after{5};

    struct Sample {
        Instant time;
        std::uint64_t total = 0;
    };

    Sample older_;
    Sample newer_;
    Instant last_change_;
};

}  // namespace groundgate::gateway
