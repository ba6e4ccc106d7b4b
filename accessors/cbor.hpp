#pragma once

#include <string_view>

#include "accessors/value.hpp"

// RFC 8949.

namespace groundgate::accessors {

inline constexpr std::size_t max_cbor_values = std::size_t{1} << 20;

struct CborDocument {
    Value root;
    std::string_view problem;  ///< Why the bytes are not CBOR, if they are not.
    bool is_exact = true;      ///< False if `root` lacks their tags, or has their keys as text where they are not.
};

/// Ignores what follows the first value.
CborDocument parse_cbor(ByteView bytes);
/// Integers and lengths take their shortest form, and floats 64 bits. Throws ValueError.
Bytes to_cbor(const Value& value);

}  // namespace groundgate::accessors
