#pragma once

#include <filesystem>

#include "targets/language/definition_context.hpp"

namespace groundgate::targets {

/// Adds the commands and telemetry of one file to the target. Throws ConfigError.
void read_definition_file(const std::filesystem::path& file, RenderedText text, const TargetContext& target);

}  // namespace groundgate::targets
