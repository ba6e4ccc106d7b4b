#pragma once

#include "accessors/json_path.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::targets {

/// Checks what can be judged only once every file of the target is read, since a later one may reopen a packet. Then
/// orders the items, compiles their paths and ties conversions to their inputs. Throws ConfigError.
void complete_target(Target& target, accessors::JsonPathCache& paths, Warnings& warnings);

}  // namespace groundgate::targets
