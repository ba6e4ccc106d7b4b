#pragma once

#include "targets/xtce/draft.hpp"

// Which values an argument can take. These throw Unsupported, or ConfigError.

namespace groundgate::targets::xtce {

/// One range of the value that is given is a range as any other. The rest can only be refused by the conversion.
void read_conversion_and_ranges(const Draft& draft, Leaf& leaf);

/// What an assignment or an `initialValue` means. An aggregate's or an array's is JSON, of which `path` picks a part.
Value given_value(const Leaf& leaf, const std::string& text, std::string_view path, const Element& origin);

/// Whether it has a label, where there are labels, and is within the item's one range.
bool is_valid(const Item& item, const Value& value);

}  // namespace groundgate::targets::xtce
