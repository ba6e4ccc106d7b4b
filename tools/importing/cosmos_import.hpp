#pragma once

#include <filesystem>

#include "targets/language/variables.hpp"

namespace groundgate::importing {

/// Renders the ERB of a plugin or of a COSMOS 4 project with real Ruby, into a plugin of plain files. Throws
/// std::runtime_error.
void import_cosmos(const std::filesystem::path& root, const targets::Variables& overrides,
                   const std::filesystem::path& output);

}  // namespace groundgate::importing
