#pragma once

#include <map>
#include <set>
#include <string>

#include "gateway/interfaces/interfaces.hpp"

namespace groundgate::gateway {

/// The quality of current values, from their packets, their links and the settings. It is worked out only when someone
/// asks. The console and `groundgate tlm` both show this, so they agree.
class Qualities {
public:
    Qualities(const SharedDefinitions& definitions, const Settings& settings, CurrentValues& current_values,
              const Interfaces& interfaces)
        : definitions_(definitions), settings_(settings), current_values_(current_values), interfaces_(interfaces) {}

    PacketQuality of(const targets::Packet& packet, Now now) const;
    /// `own` is the packet's. `current` may be null unless that is live.
    Quality of(CurrentPacket* current, const std::string& item, Quality own) const;
    /// As JSON: `packet`, `why`, `age_s`, `period_s` and `stale_after_s`.
    static accessors::Object describe(const PacketQuality& quality);
    /// The same, and `items`: those whose quality is not the packet's, among `items`, or among all if that is null.
    accessors::Value describe(const targets::Packet& packet, const std::set<std::string>* items, Now now) const;

private:
    std::string doubt_about(const CurrentPacket& current, const targets::Packet& packet) const;
    bool is_redefined(const Definitions& earlier, const Record& record, const targets::Packet& packet) const;
    std::string doubt_about_link(std::string_view name, Instant read_at) const;

    const SharedDefinitions& definitions_;  ///< Those in use, of which the packets must be.
    const Settings& settings_;
    CurrentValues& current_values_;
    const Interfaces& interfaces_;
    /// Comparing definitions takes long, so the last answer for each packet is kept, with the IDs that it is about.
    struct Comparison {
        std::pair<std::uint64_t, std::uint64_t> between;
        bool differs = false;
    };
    mutable std::map<std::uint32_t, Comparison> comparisons_;
};

}  // namespace groundgate::gateway
