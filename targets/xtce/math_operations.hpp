#pragma once

#include <functional>

#include "targets/xtce/element.hpp"

namespace groundgate::targets::xtce {

/// The code for a MathOperation or a MathOperationCalibrator, which are in postfix. `reading` gives that for a
/// ParameterInstanceRefOperand. Throws Unsupported.
std::string math_code(const Element& operation, const std::function<std::string(const Element&)>& reading);

}  // namespace groundgate::targets::xtce
