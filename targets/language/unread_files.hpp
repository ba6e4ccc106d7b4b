#pragma once

#include <filesystem>

#include "targets/language/plugin_files.hpp"
#include "targets/model/catalog.hpp"

// Files that their author may expect to take effect, and that do not.
namespace groundgate::targets {

/// Such as `plugin.txt.txt`, which an editor makes where file name endings are hidden, or `Plugin.txt`.
void leave_out_misnamed(const std::filesystem::path& folder, std::string_view wanted, Warnings& warnings);
void leave_out_screens(const Target& target, const PluginFiles& files, Warnings& warnings);
/// This comes after the target has been read.
std::vector<LeftOut> definitions_in_other_forms(const Target& target, const PluginFiles& files);

}  // namespace groundgate::targets
