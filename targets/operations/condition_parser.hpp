#pragma once

#include "targets/operations/condition.hpp"
#include "targets/operations/rules.hpp"

namespace groundgate::targets {

/// A condition has a syntax error, or does not fit the definitions. The caller adds the file and the line.
class ConditionError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// What the names in a condition can mean.
struct ConditionScope {
    std::span<const Target> targets;
    const Packet& command;
    const Rules& rules;
    bool is_precondition = false;
};

/// Throws ConditionError.
std::shared_ptr<const Condition> parse_condition(std::string_view text, const ConditionScope& scope);

}  // namespace groundgate::targets
