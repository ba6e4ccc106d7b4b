#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/journal/definitions.hpp"

namespace groundgate::recording {

using accessors::Time;

/// `2031-04-09T17:05:09.25Z` in UTC, of which the date is enough; seconds since 1970; or `-90s`, `-10m`, `-2h`, `-1d`
/// before `now`, or `+10m` after it.
std::optional<Time> parse_time(std::string_view text, Time now);

/// Which of a journal's records are wanted.
struct Selection {
    Time from{std::numeric_limits<std::int64_t>::min()};
    Time to{std::numeric_limits<std::int64_t>::max()};  ///< Not included.
    std::string target;                                 ///< Empty for any, as is the next.
    std::string packet;
    targets::PacketKind kind = targets::PacketKind::telemetry;

    bool has_time(Time time) const { return time.nanoseconds >= from.nanoseconds && time.nanoseconds < to.nanoseconds; }
    bool has_packet(const targets::Packet& definition) const {
        return definition.kind == kind && (target.empty() || target == definition.target_name) &&
               (packet.empty() || packet == definition.name);
    }
};

}  // namespace groundgate::recording
