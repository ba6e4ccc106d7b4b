#pragma once

#include <cstddef>
#include <cstdint>

#include "accessors/bytes.hpp"

namespace groundgate::protocols {

/// The number in `size` bytes, which must be there.
inline std::uint64_t number_at(accessors::ByteView bytes, std::size_t offset, std::size_t size) {
    std::uint64_t number = 0;
    for (std::size_t index = offset; index < offset + size; ++index) {
        number = number << 8 | accessors::byte_at(bytes, index);
    }
    return number;
}

/// Reads consecutive fields. Once one runs past the end, it and all later ones are empty, or 0, so the caller need only
/// check `is_cut_short` at the end.
struct FieldReader {
    accessors::ByteView rest;
    bool is_cut_short = false;

    accessors::ByteView take(std::size_t size) {
        is_cut_short = is_cut_short || size > rest.size();
        const accessors::ByteView taken = is_cut_short ? accessors::ByteView() : rest.substr(0, size);
        rest.remove_prefix(taken.size());
        return taken;
    }

    std::uint64_t number(std::size_t size) {
        const accessors::ByteView taken = take(size);
        return number_at(taken, 0, taken.size());
    }
};

/// Appends the lowest `size` bytes of the number.
inline void append_number(accessors::Bytes& out, std::uint64_t number, std::size_t size) {
    while (size-- > 0) {
        out += static_cast<char>(number >> (8 * size));
    }
}

}  // namespace groundgate::protocols
