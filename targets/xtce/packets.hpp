#pragma once

#include "targets/xtce/draft.hpp"

// Each fills in a packet that has its name and place. They throw ConfigError.

namespace groundgate::targets::xtce {

void read_telemetry(Library& library, const Element& container, Packet& packet);
void read_command(Library& library, const Element& command, Packet& packet);

/// A command and its bases, the outermost base first.
std::vector<Element> command_lineage_of(const Library& library, const Element& command);

/// What parameters and arguments have alike. Throws Unsupported if the type has anything that is not understood.
void read_common_parts(Library& library, Leaf& leaf);

}  // namespace groundgate::targets::xtce
