#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "accessors/value.hpp"

namespace groundgate::gateway {

/// In nanoseconds since 1970, with both ends. It starts empty.
struct TimeRange {
    std::int64_t first = std::numeric_limits<std::int64_t>::max();
    std::int64_t last = std::numeric_limits<std::int64_t>::min();

    static constexpr TimeRange all() {
        return {std::numeric_limits<std::int64_t>::min(), std::numeric_limits<std::int64_t>::max()};
    }

    bool is_empty() const { return first > last; }
    bool has(accessors::Time time) const { return time.nanoseconds >= first && time.nanoseconds <= last; }
    bool overlaps(const TimeRange& other) const { return std::max(first, other.first) <= std::min(last, other.last); }
    void include(accessors::Time time) { include(TimeRange{time.nanoseconds, time.nanoseconds}); }
    void include(const TimeRange& other) {
        first = std::min(first, other.first);
        last = std::max(last, other.last);
    }
};

/// Where some records lie, by both of the times that they can be found by.
struct RecordTimes {
    TimeRange received;
    TimeRange packet;  ///< Of telemetry alone. A packet with no time of its own has that of its receipt.

    static constexpr RecordTimes all() { return {TimeRange::all(), TimeRange::all()}; }

    void include(const RecordTimes& other) {
        received.include(other.received);
        packet.include(other.packet);
    }
};

}  // namespace groundgate::gateway
