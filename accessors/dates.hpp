#pragma once

#include <optional>
#include <string_view>

#include "accessors/value.hpp"

namespace groundgate::accessors {

/// Decimal seconds such as `12.25`, exactly. Nothing if there is anything else, or more than nine decimals.
std::optional<Integer> parse_seconds_as_nanoseconds(std::string_view text);

/// Nanoseconds since 1970, of a date and perhaps a time of day. The date is `2031-04-09`, `2031/04/09`, `20310409` or
/// `2031-099`. The time follows a `T` or a space, as in `17:05`, `17:05:09.25` or `170509`. It is in UTC unless an
/// offset such as `+02:00` follows; `Z` and ` UTC` may say so.
std::optional<Integer> parse_date(std::string_view text);

}  // namespace groundgate::accessors
