#pragma once

#include <filesystem>

#include "targets/language/variables.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::targets {

/// Loads a folder with `plugin.txt`, or with only `targets/`. `overrides` replace the values of its VARIABLEs.
/// Throws ConfigError.
Plugin load_plugin(const std::filesystem::path& folder, const Variables& overrides = {});

}  // namespace groundgate::targets
