#pragma once

#include <string>

#include "gateway/journal/time_range.hpp"
#include "targets/model/packet.hpp"

namespace groundgate::gateway {

enum class TimeAxis : std::uint8_t { received, packet };

/// Which of a journal's records are wanted.
struct Selection {
    accessors::Time from{TimeRange::all().first};
    accessors::Time to{TimeRange::all().last};  ///< Not included.
    std::string target;                         ///< Empty for any, as is the next.
    std::string packet;
    targets::PacketKind kind = targets::PacketKind::telemetry;
    TimeAxis by = TimeAxis::received;

    bool has_from() const { return from.nanoseconds != TimeRange::all().first; }
    bool has_to() const { return to.nanoseconds != TimeRange::all().last; }
    TimeRange range() const {
        return from.nanoseconds < to.nanoseconds ? TimeRange{from.nanoseconds, to.nanoseconds - 1} : TimeRange();
    }
    bool has_packet(const targets::Packet& definition) const {
        return definition.kind == kind && (target.empty() || target == definition.target_name) &&
               (packet.empty() || packet == definition.name);
    }
};

}  // namespace groundgate::gateway
