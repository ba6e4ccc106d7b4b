#pragma once

#include <filesystem>

#include "targets/language/plugin_files.hpp"
#include "targets/model/catalog.hpp"

// Files that their author may expect to take effect, and that do not.
namespace groundgate::targets {

/// Reports files whose names are nearly `wanted`, such as `Plugin.txt`, or the `plugin.txt.txt` that an editor makes
/// where extensions are hidden.
void leave_out_misnamed(const std::filesystem::path& folder, std::string_view wanted, Warnings& warnings);
void leave_out_screens(const Target& target, const PluginFiles& files, Warnings& warnings);
/// The files in `cmd_tlm/` that look like definitions in a format that we do not read. Call it after reading the
/// target, so that the files which that used are not listed.
std::vector<LeftOut> definitions_in_other_forms(const Target& target, const PluginFiles& files);

}  // namespace groundgate::targets
