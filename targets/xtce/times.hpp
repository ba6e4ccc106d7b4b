#pragma once

#include "targets/xtce/draft.hpp"

// These throw Unsupported.

namespace groundgate::targets::xtce {

/// Of a time type's Encoding.
double seconds_per_unit(const Element& encoding);
/// In seconds since 1970, on the epoch's own time scale.
double epoch_of(const Element& epoch);

/// Between an absolute time and its raw value, in the direction that the leaf goes. Null unless that rests only on an
/// epoch or on a time code.
std::shared_ptr<Conversion> time_conversion_of(Library& library, const Leaf& leaf);

/// As in `PT5S`. Null for anything else, and for years and months, which have no one length.
Value seconds_of_duration(std::string_view text);

}  // namespace groundgate::targets::xtce
