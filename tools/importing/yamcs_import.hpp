#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "targets/language/variables.hpp"

namespace groundgate::importing {

struct YamcsProject {
    std::filesystem::path etc;  ///< The folder with `yamcs.yaml`.
    std::string instance;       ///< Empty if it has to have only one.
};

/// `path` is the project's folder, one on the way to its `etc/`, or an instance's file. Nothing if it has no
/// configuration of Yamcs. Throws ConfigError if it has several.
std::optional<YamcsProject> find_yamcs_project(const std::filesystem::path& path);

/// Writes a plugin with one target. `properties` give the values of `${name}`. Throws std::runtime_error.
void import_yamcs(const YamcsProject& project, targets::Variables properties, const std::filesystem::path& output);

}  // namespace groundgate::importing
