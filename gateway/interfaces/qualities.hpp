#pragma once

#include <set>
#include <string>

#include "gateway/interfaces/interfaces.hpp"

namespace groundgate::gateway {

/// The quality of current values, from their packets, their links and the settings. It is worked out only when someone
/// asks. The console and `groundgate tlm` both show this, so they agree.
class Qualities {
public:
    Qualities(const Settings& settings, CurrentValues& current_values, const Interfaces& interfaces)
        : settings_(settings), current_values_(current_values), interfaces_(interfaces) {}

    PacketQuality of(const targets::Packet& packet, Now now) const;
    /// `own` is the packet's.
    Quality of(const targets::Packet& packet, const std::string& item, Quality own) const;
    /// As JSON: `packet`, `why`, `age_s`, `period_s` and `stale_after_s`.
    static accessors::Object describe(const PacketQuality& quality);
    /// The same, and `items`: those whose quality is not the packet's, among `items`, or among all if that is null.
    accessors::Value describe(const targets::Packet& packet, const std::set<std::string>* items, Now now) const;

private:
    std::string problem_of_link(std::string_view name) const;

    const Settings& settings_;
    CurrentValues& current_values_;
    const Interfaces& interfaces_;
};

}  // namespace groundgate::gateway
