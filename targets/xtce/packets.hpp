#pragma once

#include "targets/xtce/draft.hpp"

// Each fills in a packet that has its name and place. They throw ConfigError.

namespace groundgate::targets::xtce {

void read_telemetry(Library& library, const Element& container, Packet& packet);
void read_command(Library& library, const Element& command, Packet& packet);

/// What parameters and arguments have alike. Throws Unsupported if the type has anything that is not understood.
void read_common_parts(Library& library, Leaf& leaf);
/// The finished definition of a record within `packet`.
std::shared_ptr<const Packet> record_of(Draft& draft, const Packet& packet);

}  // namespace groundgate::targets::xtce
