#pragma once

#include "accessors/field.hpp"

// Integers of over 64 bits. One that an Integer cannot hold is text, such as `0x1F...` or `-0x1F...`.
// The field must lie within the packet.
namespace groundgate::accessors {

inline bool is_wide_integer(const Field& field) {
    return field.is_integer() && field.bit_size > 64;
}

Value read_wide_integer(const Field& field, ByteView packet, std::int64_t start);
/// Throws ValueError.
void write_wide_integer(const Field& field, const Value& value, std::int64_t start, Bytes& packet);

}  // namespace groundgate::accessors
