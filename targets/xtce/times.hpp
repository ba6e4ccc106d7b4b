#pragma once

#include "targets/xtce/library.hpp"

namespace groundgate::targets::xtce {

/// In seconds since 1970, on the epoch's own time scale. Throws Unsupported.
double epoch_of(const Element& epoch);

/// A duration such as `PT5S` for a relative time, or a date and time for an absolute one, in seconds since its epoch.
/// Null for anything else. Throws Unsupported.
Value seconds_from_text(const Type& type, const std::string& text);

}  // namespace groundgate::targets::xtce
