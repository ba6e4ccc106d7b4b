#pragma once

#include <algorithm>
#include <array>
#include <optional>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// One arrival may be missed, and the next be late.
inline Duration overdue_after(Duration period) {
    return period * 5 / 2 + std::chrono::seconds(1);
}

/// Learns how often something arrives, to tell when it is overdue.
///
/// Time is cut into slots of at least a second, each of which ends with an arrival. The period is the median of the
/// longest gaps in the last five. So bursts count by the gap between them, and one outage does not count at all.
class Cadence {
public:
    /// While there is no period to go by. It is COSMOS's limit for all packets.
    static constexpr Duration usual_patience = std::chrono::seconds(30);

    void note(Instant now) {
        if (!last_) {
            slot_start_ = now;
        }
        longest_ = std::max(longest_, now - last_.value_or(now));
        last_ = now;
        if (now - slot_start_ >= std::chrono::seconds(1)) {
            gaps_[slots_++ % gaps_.size()] = longest_;
            longest_ = {};
            slot_start_ = now;
        }
    }

    std::optional<Duration> period() const {
        auto gaps = gaps_;
        const std::size_t known = std::min(slots_, gaps.size());
        if (known == 0) {
            return std::nullopt;
        }
        // The places that are not yet used hold zero, and so come last. Of two in the middle, the shorter errs safely.
        std::ranges::sort(gaps, std::greater());
        return gaps[known / 2];
    }

    Duration patience() const {
        const std::optional<Duration> known = period();
        return known ? overdue_after(*known) : usual_patience;
    }

    std::optional<Instant> last() const { return last_; }

private:
    std::optional<Instant> last_;
    Instant slot_start_;
    Duration longest_{};
    std::array<Duration, 5> gaps_{};
    std::size_t slots_ = 0;
};

}  // namespace groundgate::gateway
