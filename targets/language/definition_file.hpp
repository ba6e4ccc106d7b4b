#pragma once

#include <filesystem>

#include "targets/language/variables.hpp"
#include "targets/model/catalog.hpp"

namespace groundgate::targets {

/// Adds the commands and telemetry of one file to `target`. Throws ConfigError.
void read_definition_file(const std::filesystem::path& file, const std::filesystem::path& plugin_folder,
                          const Variables* variables, Target& target, Warnings& warnings);

}  // namespace groundgate::targets
