#pragma once

#include "targets/model/packet.hpp"

// A packet's definition in the JSON form that COSMOS keeps in Redis.
namespace groundgate::targets {

Value definition_to_json(const Packet& packet);

/// Recovers what it takes to check and build a command, and to list a packet's items; not limits or META.
/// Throws ValueError.
Packet definition_from_json(const Value& json, PacketKind kind);

}  // namespace groundgate::targets
