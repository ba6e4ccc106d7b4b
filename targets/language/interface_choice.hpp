#pragma once

#include <string>
#include <vector>

#include "targets/model/plugin.hpp"

namespace groundgate::targets {

/// Keeps only the interfaces of these names, the targets that they map, and the routers that need no other target.
/// Throws ConfigError, which blames `where`.
void choose_interfaces(const std::vector<std::string>& names, const SourceLocation& where, Plugin& plugin,
                       std::vector<Target>& targets);

}  // namespace groundgate::targets
