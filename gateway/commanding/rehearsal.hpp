#pragma once

#include "gateway/links/link_config.hpp"

namespace groundgate::gateway {

/// What a link's protocols would make of a command if it were released now.
struct Rehearsal {
    accessors::Bytes packet;       ///< With what they fill in, such as a length, a sequence count or a CRC.
    accessors::Bytes filled_bits;  ///< As long as the packet. A bit is set where they fill in.
    accessors::Bytes frame;
    bool is_under_cop1 = false;  ///< Then the frames are shown with the number 0.
    bool is_frame_known = true;  ///< Otherwise the link's own code has yet to see it, and may change anything.

    /// Whether the protocols fill in any bit of `place`, which is a parameter of a binary command.
    bool fills(const accessors::Field& place) const;
};

using NextSequenceCount = std::function<std::uint64_t(std::uint64_t apid)>;

/// It uses protocols of its own, so the link's are left as they are. Throws std::runtime_error.
Rehearsal rehearse(const LinkConfig& link, const targets::Packet& command, const accessors::Bytes& bytes,
                   const NextSequenceCount& next_count, accessors::Time time);

}  // namespace groundgate::gateway
