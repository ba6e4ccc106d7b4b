#pragma once

#include <filesystem>

#include "targets/language/definition_context.hpp"
#include "targets/language/plugin_file.hpp"

namespace groundgate::targets {

class Templates;
struct XtceSources;

/// Reads `targets/FOLDER/target.txt`, if there is one, and then the definition files in their order.
/// Throws ConfigError.
void read_target_folder(const TargetLine& line, const Variables& variables, TargetContext shared);
/// `xtce` has what operations.txt says of the target. `constants` are those that all targets share, and may be null.
void read_target_folder(const TargetLine& line, const Variables& variables, TargetContext shared, XtceSources xtce,
                        Templates* constants);

/// Whether DISABLE_ERB leaves a file of the target to be rendered.
bool uses_templates(const TargetLine& line, const std::filesystem::path& file);

}  // namespace groundgate::targets
