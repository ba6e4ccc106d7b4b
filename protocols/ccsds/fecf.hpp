#pragma once

#include "protocols/protocol.hpp"

// The frame error control field: a CRC over the whole of a transfer frame, in its last 2 bytes, or for USLP perhaps 4.

namespace groundgate::protocols::ccsds {

/// Does nothing for a `size` of 0.
void append_fecf(Bytes& frame, std::size_t size);
/// An error message, or an empty string if the FECF is right. The frame must be longer than `size`.
std::string fecf_mismatch(ByteView frame, std::size_t size);

}  // namespace groundgate::protocols::ccsds
