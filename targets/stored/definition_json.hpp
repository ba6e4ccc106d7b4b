#pragma once

#include "targets/model/packet.hpp"

// A packet's definition in the JSON form that COSMOS keeps in Redis.
namespace groundgate::targets {

Value definition_to_json(const Packet& packet);

/// Recovers all that it takes to decode and to build the packet. Throws ValueError.
Packet definition_from_json(const Value& json, PacketKind kind);

/// Applies what `json` has of `enabled`, `persistence_setting` and the thresholds of each set.
void update_limits(Limits& limits, const Value& json);

}  // namespace groundgate::targets
