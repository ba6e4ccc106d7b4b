#pragma once

#include "targets/model/plugin.hpp"

namespace groundgate::tools {

/// Makes an object of each class that the definitions use, if the plugin's code is allowed to run. Any that cannot be
/// made, as for want of a library, is left out, with a warning.
void try_classes(targets::Plugin& plugin);

}  // namespace groundgate::tools
