#pragma once

#include <functional>

#include "targets/language/statement_reader.hpp"

namespace groundgate::targets {

/// COSMOS 4's MACRO_APPEND_START. Reads on to MACRO_APPEND_END, and applies the statements in between once for each
/// number in the range, with that number added to the items' names. Throws ConfigError.
void expand_macro(const Statement& start, StatementReader& reader, const std::function<void(const Statement&)>& apply);

}  // namespace groundgate::targets
