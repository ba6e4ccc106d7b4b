#pragma once

#include <optional>
#include <string_view>

#include "accessors/value.hpp"

namespace groundgate::recording {

using accessors::Time;

/// `2031-04-09T17:05:09.25Z` in UTC, of which the date is enough; seconds since 1970; or `-90s`, `-10m`, `-2h`, `-1d`
/// before `now`, or `+10m` after it.
std::optional<Time> parse_time(std::string_view text, Time now);

}  // namespace groundgate::recording
