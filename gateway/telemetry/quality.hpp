// How far a current value can be trusted. docs/console.md has the rules.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gateway/io/cadence.hpp"

namespace groundgate::gateway {

enum class Quality : std::uint8_t { live, stale, unreadable, overridden, never_received };

std::string_view name_of(Quality quality);

enum class Origin : std::uint8_t { journal, link, injection };

/// How a packet came to be the current one.
struct Reception {
    Origin origin = Origin::journal;
    Instant time;  ///< Unless it is from the journal of an earlier run.
    bool has_bad_crc = false;
};

struct PacketQuality {
    Quality quality = Quality::never_received;  ///< Or live, or stale.
    std::string why;                            ///< For one that is stale.
    Duration age{};
    std::optional<Duration> period;
    Duration patience = Cadence::usual_patience;  ///< The age beyond which it is stale.
    bool is_only_overdue = false;                 ///< It is stale for no reason but its age.
};

/// For a packet that has been received. `doubt` is any reason, besides its age, to take it for stale.
PacketQuality judge_packet(const Reception& reception, const Cadence& cadence, std::string_view doubt, Instant now);

/// Nothing that is old may pass for better, so the packet's quality comes first.
inline Quality quality_of_item(Quality packet, bool is_readable, bool is_overridden) {
    return packet != Quality::live ? packet
           : !is_readable          ? Quality::unreadable
           : is_overridden         ? Quality::overridden
                                   : Quality::live;
}

}  // namespace groundgate::gateway
