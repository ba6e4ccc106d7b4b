#pragma once

#include <functional>

#include "targets/language/plugin_file.hpp"
#include "targets/language/plugin_files.hpp"

// A COSMOS 4 project says in `system.txt` and `cmd_tlm_server.txt` what a plugin says in `plugin.txt`.
namespace groundgate::targets {

using Render = std::function<RenderedText(const std::filesystem::path&)>;

struct Cosmos4Project {
    std::vector<TargetLine> targets;
    std::vector<Statement> links;  ///< Its INTERFACE and ROUTER blocks, in the words of plugin.txt.
};

/// `folder` is the one with `targets/` in it.
bool is_cosmos4_project(const std::filesystem::path& folder);
/// Adds to `files` the folders of targets that lie outside the project. Throws ConfigError.
Cosmos4Project read_cosmos4_project(PluginFiles& files, const Render& render, Warnings& warnings);

}  // namespace groundgate::targets
