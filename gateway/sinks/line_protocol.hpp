// InfluxDB's line protocol. docs/history.md says how packets are laid out in it.
#pragma once

#include <string>

#include "targets/packets/packet_reader.hpp"

namespace groundgate::gateway {

/// Appends a packet's line, up to the space before its time. `reader` has a receipt.
void append_measurement(std::string& out, const targets::Packet& packet, bool is_stored,
                        const targets::PacketReader& reader);

}  // namespace groundgate::gateway
