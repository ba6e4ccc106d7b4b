#pragma once

#include <cstdint>
#include <map>

#include "protocols/protocol.hpp"

namespace groundgate::protocols {

/// Follows the 14-bit sequence counts of CCSDS space packets (CCSDS 133.0-B), one for each APID.
class SequenceTracker {
public:
    struct Counts {
        std::uint64_t gaps = 0;
        std::uint64_t missing = 0;  ///< The packets that the gaps skipped, where that is known.
        /// Counts that stood still or seemed to go back: a repeat, a restart, or a gap of 8,192 or more.
        std::uint64_t backsteps = 0;
        std::uint16_t last = 0;
    };

    struct Gap {
        std::uint16_t apid = 0;
        std::uint16_t missing = 0;  ///< 0 if there was no gap.
    };

    /// Ignores idle packets, and any whose version and length field do not show it to be a space packet.
    Gap observe(ByteView packet);

    const std::map<std::uint16_t, Counts>& by_apid() const { return by_apid_; }

private:
    std::map<std::uint16_t, Counts> by_apid_;
};

}  // namespace groundgate::protocols
