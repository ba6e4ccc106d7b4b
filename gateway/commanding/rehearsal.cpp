#include "gateway/commanding/rehearsal.hpp"

#include <algorithm>

#include "accessors/binary.hpp"
#include "gateway/links/packet_lookup.hpp"

namespace groundgate::gateway {

using accessors::Bytes;

bool Rehearsal::fills(const accessors::Field& place) const {
    if (!place.is_integer() && place.type != accessors::DataType::block) {
        return false;
    }
    accessors::Value bits;
    read_binary(place, filled_bits, bits);
    return bits.is_number() ? !(bits == accessors::Value(0)) : bits.text().find_first_not_of('\0') != Bytes::npos;
}

Rehearsal rehearse(const LinkConfig& link, const targets::Packet& command, const Bytes& bytes,
                   const NextSequenceCount& next_count, accessors::Time time) {
    protocols::ProtocolStack stack = link.make_writing_stack({});
    Rehearsal result{.packet = bytes, .filled_bits = Bytes(bytes.size(), '\0')};
    protocols::Outgoing outgoing = outgoing_for(command, bytes, {.time = time});
    outgoing.sequence_count = next_count;
    result.frame = stack.write(result.packet, outgoing);
    // To find the bits that the protocols fill in, give them all zeros and then all ones. Whatever they write differs
    // from one of the two.
    for (const char fill : {'\x00', '\xFF'}) {
        Bytes probe(bytes.size(), fill);
        try {
            stack.write(probe, outgoing);
        } catch (const protocols::ProtocolError&) {
            // A protocol may refuse to frame such bytes, but the fields have been filled in before that.
            probe.resize(bytes.size(), fill);
        }
        std::ranges::transform(result.filled_bits, probe, result.filled_bits.begin(),
                               [fill](char known, char probed) { return static_cast<char>(known | (probed ^ fill)); });
    }
    return result;
}

}  // namespace groundgate::gateway
