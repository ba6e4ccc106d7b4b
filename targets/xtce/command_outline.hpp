#pragma once

#include "targets/xtce/layout.hpp"

namespace groundgate::targets::xtce {

/// The containers whose entries make up the last of these commands, in order. Throws ConfigError.
std::vector<Element> command_containers_of(Library& library, const std::vector<Element>& lineage);

}  // namespace groundgate::targets::xtce
