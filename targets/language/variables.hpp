#pragma once

#include <map>
#include <string>
#include <string_view>

#include "targets/model/diagnostics.hpp"

namespace groundgate::targets {

using Variables = std::map<std::string, std::string, std::less<>>;

/// `there is no VARIABLE 'x'`, and the nearest that there is.
std::string unknown_variable(std::string_view name, const Variables& variables);

}  // namespace groundgate::targets
