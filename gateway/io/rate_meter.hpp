#pragma once

#include <algorithm>
#include <cstdint>

#include "gateway/io/cadence.hpp"

namespace groundgate::gateway {

/// The recent rate of a growing total. It is measured from one growth to a later one, so it is exact for anything
/// periodic, however slow. It needs no timer, so it costs nothing when idle.
class RateMeter {
public:
    /// Call before the total grows.
    void sample(std::uint64_t total, Instant now) {
        last_ = {now, total};
        if (!start_) {
            start_ = last_;
        } else if (now - start_->time >= shortest_window) {
            window_ = now - start_->time;
            rate_ = static_cast<double>(total - start_->total) / to_seconds(window_);
            start_ = last_;
        }
    }

    double per_second(std::uint64_t total, Instant now) const {
        if (!start_ || now - last_.time > overdue_after(std::max(window_, shortest_window))) {
            return 0;
        }
        const Duration open = now - start_->time;
        if (window_ == Duration::zero()) {
            // Nothing tells yet how long the last growth stands for.
            return static_cast<double>(last_.total - start_->total) / std::max(to_seconds(open), 1.0);
        }
        // A window that has not closed in its usual time means that things have slowed.
        return open > window_ + shortest_window
                   ? std::min(rate_, static_cast<double>(total - start_->total) / to_seconds(open))
                   : rate_;
    }

private:
    static constexpr Duration shortest_window = std::chrono::seconds(2);

    struct Sample {
        Instant time;
        std::uint64_t total = 0;
    };

    std::optional<Sample> start_;  ///< Of the window that is open.
    Sample last_;
    Duration window_{};  ///< The length of the last that closed, and next its rate.
    double rate_ = 0;
};

}  // namespace groundgate::gateway
