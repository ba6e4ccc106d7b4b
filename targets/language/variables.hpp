#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "targets/model/diagnostics.hpp"

namespace groundgate::targets {

using Variables = std::map<std::string, std::string, std::less<>>;

[[noreturn]] void refuse_unknown_variable(std::string_view name, const Variables& variables,
                                          const SourceLocation& where);

/// Replaces each `<%= name %>` in one line. Any other ERB is refused with a ConfigError.
std::string substitute_variables(std::string_view line, const Variables& variables, const SourceLocation& where);

}  // namespace groundgate::targets
