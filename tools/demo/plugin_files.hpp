#pragma once

#include <string_view>
#include <vector>

namespace groundgate::tools {

struct PluginFile {
    std::string_view path;  ///< From the plugin's folder.
    std::string_view content;
};

/// The files of `plugin/`, which the build embeds.
std::vector<PluginFile> demo_plugin_files();
/// Those of `radio/`, which take the place of their namesakes for `groundgate demo --radio`.
std::vector<PluginFile> radio_plugin_files();
/// Those of `starter/`, for `groundgate init`.
std::vector<PluginFile> starter_plugin_files();

}  // namespace groundgate::tools
