#pragma once

#include "targets/model/packet.hpp"

namespace groundgate::targets {

/// Tells each conversion where the items that it reads are, once they are in their final order. Throws ConfigError if
/// one is missing, or depends on itself.
void tie_conversions(Packet& packet);

}  // namespace groundgate::targets
