// The lines of `operations.txt` that watch telemetry: ON_LIMIT, ALARM_IF_SILENT and EVENT.
#pragma once

#include "targets/language/statement_reader.hpp"
#include "targets/operations/rules.hpp"

namespace groundgate::targets {

/// For complete targets. Throws ConfigError.
Rules read_rules(std::span<const Statement> lines, std::span<Target> targets);

/// For a gateway that serves only these targets.
void leave_out_unserved(Rules& rules, std::span<const Target> targets, const SourceLocation& where, Warnings& warnings);

}  // namespace groundgate::targets
