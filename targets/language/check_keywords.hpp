// The lines of `operations.txt` that give commands their preconditions and their verifiers.
#pragma once

#include "targets/language/statement_reader.hpp"
#include "targets/operations/rules.hpp"

namespace groundgate::targets {

/// A SELECT_COMMAND line, and those under it.
struct CommandBlock {
    Statement selection;
    std::vector<Statement> lines;
};

/// A time that must be above 0, and at most a week. Throws ConfigError.
double seconds_arg(const Statement& statement, std::size_t index);

/// Gives commands the checks of `operations.txt`, after complete_targets(). It also parses the conditions of the checks
/// that came from XTCE, and reports those that cannot be used. Throws ConfigError.
void add_command_checks(std::span<const CommandBlock> blocks, std::span<Target> targets, const Rules& rules,
                        Warnings& warnings);

}  // namespace groundgate::targets
