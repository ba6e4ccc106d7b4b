#pragma once

#include <string>

#include "tools/cli/plugin_options.hpp"

namespace groundgate::tools {

/// What will run, what will not, and what to do about that.
std::string summarise(const LoadedPlugin& loaded);

}  // namespace groundgate::tools
