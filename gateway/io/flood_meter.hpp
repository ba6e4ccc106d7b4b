#pragma once

#include <algorithm>
#include <cstddef>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// Tells a flood from housekeeping: by whether more than 64 KB a second of journal records has come, and a second's
/// worth besides. It is a leaky bucket, kept as the time at which it would be empty.
class FloodMeter {
public:
    /// `time` may be by either clock. The bucket holds two seconds at most, so a step of the wall clock soon passes.
    void note(std::size_t bytes, Duration time) {
        constexpr Duration per_byte = Duration(std::chrono::seconds(1)) / 64'000;
        empty_at_ =
            std::min(std::max(empty_at_, time) + per_byte * static_cast<Duration::rep>(bytes), time + 2 * burst);
        noted_at_ = time;
    }
    bool is_flooding_at(Duration time) const { return empty_at_ > time + burst; }
    /// As of the last note.
    bool is_flooding() const { return is_flooding_at(noted_at_); }

private:
    static constexpr Duration burst = std::chrono::seconds(1);

    Duration empty_at_ = Duration::min();
    Duration noted_at_{};
};

}  // namespace groundgate::gateway
