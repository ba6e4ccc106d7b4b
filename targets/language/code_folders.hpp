#pragma once

#include <functional>

#include "targets/language/rendered_text.hpp"
#include "targets/model/plugin_code.hpp"

namespace groundgate::targets {

/// Adds a target's folder to `code`, or with no target the plugin's own. COSMOS runs the ERB in a plugin's code too, so
/// `render` is called for each file under `lib` that has any.
void add_code_folder(PluginCode& code, PluginCode::Folder folder,
                     const std::function<RenderedText(const std::filesystem::path&)>& render);

/// Changes when the file does. One that is not there has a version too.
std::string version_of_file(const std::filesystem::path& file);

}  // namespace groundgate::targets
