#pragma once

#include <functional>

#include "targets/language/statement_reader.hpp"

namespace groundgate::targets {

/// COSMOS 4's MACRO_APPEND_START: reads on to its END, and hands over the statements between once for each number,
/// which joins the names of their items. Throws ConfigError.
void expand_macro(const Statement& start, StatementReader& reader, const std::function<void(const Statement&)>& apply);

}  // namespace groundgate::targets
