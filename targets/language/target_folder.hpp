#pragma once

#include <filesystem>

#include "targets/language/variables.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::targets {

/// Reads `targets/FOLDER/target.txt`, if there is one, and then the definition files in their order.
/// Throws ConfigError.
void read_target_folder(const std::filesystem::path& plugin_folder, const Variables* variables, Target& target,
                        Warnings& warnings);

}  // namespace groundgate::targets
