#pragma once

#include "targets/xtce/draft.hpp"

// Both throw Unsupported, or ConfigError.

namespace groundgate::targets::xtce {

/// From raw to calibrated. Null if they are the same.
std::shared_ptr<Conversion> read_conversion_of(const Draft& draft, const Leaf& leaf);
/// The code from an argument's `value` to its raw value. Empty if they are the same.
std::string write_code_of(const Draft& draft, const Leaf& leaf);

}  // namespace groundgate::targets::xtce
