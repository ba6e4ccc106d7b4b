#pragma once

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// Tells conversions, processors and items of variable size where the items that they read are, once those are in
/// their final order. Throws ConfigError if one is missing, or depends on itself.
void tie_inputs(Packet& packet, Warnings& warnings);

}  // namespace groundgate::targets
