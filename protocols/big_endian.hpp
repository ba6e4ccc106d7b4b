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

/// Appends the lowest `size` bytes of the number.
inline void append_number(accessors::Bytes& out, std::uint64_t number, std::size_t size) {
    while (size-- > 0) {
        out += static_cast<char>(number >> (8 * size));
    }
}

}  // namespace groundgate::protocols
