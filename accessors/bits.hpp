#pragma once

#include <cstdint>

#include "accessors/bytes.hpp"
#include "accessors/field.hpp"

// Unsigned fields of 1 to 64 bits. Bit 0 is the most significant bit of byte 0.
namespace groundgate::accessors {

/// Aligned and of a machine size. Any other integer is a bit field.
inline bool is_whole(std::int64_t offset, std::int64_t size) {
    return offset % 8 == 0 && (size == 8 || size == 16 || size == 32 || size == 64);
}

struct ByteSpan {
    std::int64_t first;
    std::int64_t end;

    bool lies_within(ByteView bytes) const { return first >= 0 && end <= static_cast<std::int64_t>(bytes.size()); }
};

/// The bytes that a field touches. `offset` is not negative.
inline ByteSpan byte_span(std::int64_t offset, std::int64_t size, ByteOrder order) {
    const std::int64_t count = (offset % 8 + size + 7) / 8;
    const bool descends = order == ByteOrder::little_endian && !is_whole(offset, size);
    const std::int64_t first = descends ? offset / 8 - count + 1 : offset / 8;
    return {first, first + count};
}

// The field's span must lie within `bytes`.
std::uint64_t read_bits(ByteView bytes, std::int64_t offset, std::int64_t size, ByteOrder order);
/// Writes the low `size` bits of `value`, and keeps the neighbouring bits.
void write_bits(Bytes& bytes, std::int64_t offset, std::int64_t size, ByteOrder order, std::uint64_t value);

}  // namespace groundgate::accessors
