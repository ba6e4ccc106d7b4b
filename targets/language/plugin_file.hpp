#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "targets/language/variables.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::targets {

struct TargetLine {
    SourceLocation where;
    std::string folder_name;
    std::string name;
    bool uses_templates = true;
    StoredLimits stored_limits = StoredLimits::process;
};

/// What plugin.txt says.
struct PluginFile {
    Variables variables;
    std::vector<TargetLine> targets;
    std::vector<Interface> interfaces;
};

/// Throws ConfigError, also for an override of a variable that the file does not have.
PluginFile read_plugin_file(const std::filesystem::path& path, const Variables& overrides, Warnings& warnings);

}  // namespace groundgate::targets
