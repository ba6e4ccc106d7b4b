#pragma once

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

/// Gives a leaf the limits and the colours of its type's alarms. Throws Unsupported, and then leaves it without any.
void read_alarms(const Draft& draft, Leaf& leaf);

}  // namespace groundgate::targets::xtce
