#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "targets/language/statement_reader.hpp"
#include "targets/language/variables.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::targets {

struct TargetLine {
    SourceLocation where;
    std::string folder_name;
    std::string name;
    std::vector<std::string> without_templates;  ///< Regular expressions for the paths of files.
    StoredLimits stored_limits = StoredLimits::log;
    std::string target_file = "target.txt";
    bool is_elsewhere = false;  ///< Its folder's name is a path, which leads from `targets/`.
};

/// What plugin.txt says.
struct PluginFile {
    std::vector<TargetLine> targets;
    std::vector<Interface> interfaces;
    std::vector<Interface> routers;
};

/// Variables hold for the whole file, so they are read before it is rendered. Throws ConfigError, also for an override
/// of a variable that the file does not have.
Variables read_variables(const std::filesystem::path& path, const Variables& overrides);
/// Throws ConfigError.
PluginFile read_plugin_file(RenderedText text, Warnings& warnings);
/// The same, of statements that have been read already, and of targets that were named in another way.
PluginFile read_plugin_statements(std::span<const Statement> statements, const SourceLocation& whole_file,
                                  bool has_cosmos4_names, Warnings& warnings, std::vector<TargetLine> targets = {});

}  // namespace groundgate::targets
