#pragma once

#include <compare>

#include "gateway/io/clock.hpp"
#include "targets/operations/condition.hpp"

namespace groundgate::gateway {

struct AlarmName {
    enum class Kind : std::uint8_t { limits, silence, interlock, overflow, cop1 };

    targets::ItemName subject;
    Kind kind = Kind::limits;

    auto operator<=>(const AlarmName&) const = default;
};

/// How an alarm's subject stood at one moment.
struct AlarmSample {
    std::string state;  ///< A limits state, one of XTCE's levels, or a word such as SILENT.
    /// Yellow counts as `warning` and red as `critical`. `none` is normal.
    targets::AlarmLevel severity = targets::AlarmLevel::none;
    targets::LimitsState limits_state = targets::LimitsState::none;
    accessors::Value value;
    accessors::Time time;
};

/// Something that went wrong. It lasts until it is both acknowledged and back to normal.
struct Alarm {
    struct Acknowledgement {
        std::string user;
        std::string note;
        accessors::Time time;
    };

    struct Shelf {
        std::string user;
        accessors::Time since;
        accessors::Time until;
        Instant ends_at;  ///< The same as `until`, on the clock that decides.
    };

    AlarmName name;
    std::string units;
    accessors::Time first_time;
    std::uint64_t times = 1;  ///< How often it has left normal.
    AlarmSample worst;
    AlarmSample present;
    std::optional<Acknowledgement> acknowledgement;
    std::optional<Shelf> shelf;

    bool is_normal() const { return present.severity == targets::AlarmLevel::none; }
    bool needs_attention() const { return !acknowledgement && !shelf; }

    /// As the journal keeps it, and as users get it.
    accessors::Value to_json() const;
    static Alarm from_json(const accessors::Value& json, Now now);
};

/// What the key of an alarm in the journal starts with.
inline constexpr std::string_view alarm_key_prefix = "alarm ";

std::string_view name_of(AlarmName::Kind kind);

}  // namespace groundgate::gateway
