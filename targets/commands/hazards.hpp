#pragma once

#include <optional>
#include <string>

#include "targets/model/packet.hpp"

namespace groundgate::targets {

bool has_hazardous_states(const Item& parameter);

/// Why these bytes need confirming, if they do. Parameters are read back from the bytes, so it makes no difference
/// whether a hazardous value came from a state's name, a number, a default or a template.
std::optional<std::string> find_hazard(const Packet& command, ByteView bytes);

}  // namespace groundgate::targets
