#pragma once

#include "targets/xtce/draft.hpp"

// These throw Unsupported if the size cannot be known.

namespace groundgate::targets::xtce {

/// `fixed`, plus a multiple of another value if there is a `length`.
struct Amount {
    std::int64_t fixed = 0;
    std::optional<ItemInput> length;
    std::int64_t per_count = 1;
};

/// Of an element that holds a FixedValue, a DynamicValue or a DiscreteLookupList. It may add a hidden leaf, to work
/// that out.
Amount amount_of(Draft& draft, const Element& holder);
/// The elements of an array. Several dimensions are read as one, in the order of their bits.
Amount count_of(Draft& draft, const Element& dimensions, const Type& type);

// Each gives a leaf that has its encoding a size, fixed or variable.
void read_string_size(Draft& draft, Leaf& leaf);
void read_binary_size(Draft& draft, Leaf& leaf);

}  // namespace groundgate::targets::xtce
