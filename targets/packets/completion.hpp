#pragma once

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// Makes a packet whose items are all there ready for use: checks their layout or compiles their paths, orders them,
/// and ties them to what they read. Throws ConfigError.
void complete_packet(Packet& packet, accessors::JsonPathCache& paths, Warnings& warnings);

}  // namespace groundgate::targets
