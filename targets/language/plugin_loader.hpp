#pragma once

#include <filesystem>
#include <vector>

#include "targets/language/plugin_file.hpp"
#include "targets/language/variables.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::targets {

/// Loads a folder with `plugin.txt` or with only `targets/`, a COSMOS 4 project, or else one XTCE file. `overrides`
/// replace the values of its VARIABLEs. With `only_interfaces`, what those do not need is checked and then left out.
/// Throws ConfigError.
Plugin load_plugin(const std::filesystem::path& folder, const Variables& overrides = {},
                   const std::vector<std::string>& only_interfaces = {});
/// The same, but a `code` that is not null allows the plugin's own classes to run, and receives what a host needs for
/// that.
Plugin load_plugin(const std::filesystem::path& folder, const Variables& overrides,
                   const std::vector<std::string>& only_interfaces, const std::shared_ptr<PluginCode>& code);

/// Stands in for a missing plugin.txt: each folder is a target of its own name. Throws ConfigError.
PluginFile imply_plugin_file(const std::filesystem::path& folder);
PluginFile imply_plugin_file(const std::filesystem::path& folder, bool has_cosmos4_names);
/// The name that the line's folder has under `targets/`. Throws ConfigError.
std::string find_target_folder(const std::filesystem::path& plugin_folder, const TargetLine& line);

}  // namespace groundgate::targets
