#pragma once

#include "gateway/sinks/influx_follower.hpp"
#include "tools/cli/subcommands.hpp"

namespace groundgate::tools {

/// Nothing without `--influx`. Throws UsageError.
std::optional<gateway::InfluxOptions> influx_options_of(const RunOptions& options);

}  // namespace groundgate::tools
