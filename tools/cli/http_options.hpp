#pragma once

#include <optional>

#include "gateway/api/service.hpp"
#include "tools/cli/subcommands.hpp"

namespace groundgate::tools {

/// From the flags and the environment. Nothing for `--http off`. Throws UsageError.
std::optional<gateway::api::ServiceOptions> http_options_of(const RunOptions& options,
                                                            const std::filesystem::path& data_directory);

}  // namespace groundgate::tools
