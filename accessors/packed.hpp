#pragma once

#include <cstdint>
#include <optional>

#include "accessors/field.hpp"

// Fields whose Coding is not COSMOS's. They take the bits from their offset on, whatever their type and byte order,
// and those must lie within the packet.

namespace groundgate::accessors {

/// Null for what is no value of the field, such as a BCD digit above 9.
void read_packed(const Field& field, ByteView packet, std::int64_t start, std::int64_t bits, Value& out);

// These throw ValueError.
/// `pattern` is the number as a plain integer or float would hold it.
void write_packed_number(const Field& field, std::uint64_t pattern, std::int64_t start, Bytes& packet);
void write_packed_bytes(const Field& field, Bytes content, std::int64_t start, std::int64_t bits, Bytes& packet);

/// The bits of a string that tells its own size, by a tag or a terminator. Nothing if it does not end in the packet.
std::optional<std::int64_t> delimited_bits(const Field& field, ByteView packet);

}  // namespace groundgate::accessors
