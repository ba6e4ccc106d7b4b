#pragma once

#include "accessors/bytes.hpp"
#include "accessors/field.hpp"
#include "accessors/value.hpp"

namespace groundgate::accessors {

/// Sets `out` to the field's value, or to null if the field is not wholly in `packet`. Reuses the storage of `out`.
void read_binary(const Field& field, ByteView packet, Value& out);

/// Writes `value` by the field's overflow rule. An open-ended field resizes the packet. Throws ValueError.
void write_binary(const Field& field, const Value& value, Bytes& packet);

}  // namespace groundgate::accessors
