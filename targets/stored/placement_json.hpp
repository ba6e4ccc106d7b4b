#pragma once

#include "targets/model/item.hpp"

// What an item's JSON says of its place beyond an offset and a size. Only `variable_bit_size` is COSMOS's.

namespace groundgate::targets {

void add_placement(const Item& item, Value& json);
/// Throws ValueError.
void read_placement(Item& item, const Value& json);

}  // namespace groundgate::targets
