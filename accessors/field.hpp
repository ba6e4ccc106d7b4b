#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "accessors/value.hpp"

namespace groundgate::accessors {

enum class DataType { signed_int, unsigned_int, floating, string, block, derived, boolean, array, object, any };
enum class ByteOrder { big_endian, little_endian };
enum class Overflow { error, error_allow_hex, truncate, saturate };

/// COSMOS's own way, or one of those of packed.hpp. `packed` itself is unsigned, two's complement or IEEE 754.
enum class Coding : std::uint8_t { cosmos, packed, sign_magnitude, ones_complement, bcd, packed_bcd };

// The definition language's words, in the order of the enumerators.
inline constexpr std::array<std::string_view, 10> data_type_names{"INT",     "UINT", "FLOAT", "STRING", "BLOCK",
                                                                  "DERIVED", "BOOL", "ARRAY", "OBJECT", "ANY"};
inline constexpr std::array<std::string_view, 2> byte_order_names{"BIG_ENDIAN", "LITTLE_ENDIAN"};
inline constexpr std::array<std::string_view, 4> overflow_names{"ERROR", "ERROR_ALLOW_HEX", "TRUNCATE", "SATURATE"};

inline constexpr std::array<std::string_view, 6> coding_names{"COSMOS",          "PACKED", "SIGN_MAGNITUDE",
                                                              "ONES_COMPLEMENT", "BCD",    "PACKED_BCD"};

inline std::string_view name_of(DataType type) {
    return data_type_names[static_cast<std::size_t>(type)];
}
inline std::string_view name_of(ByteOrder order) {
    return byte_order_names[static_cast<std::size_t>(order)];
}
inline std::string_view name_of(Overflow overflow) {
    return overflow_names[static_cast<std::size_t>(overflow)];
}

/// Where a value lies in a packet, and as what. Documents use only the type, and whether it is an array.
struct Field {
    std::int64_t bit_offset = 0;  ///< Negative counts from the end of the packet.
    std::int64_t bit_size = 0;    ///< Of one element, for an array.
    DataType type = DataType::unsigned_int;
    ByteOrder order = ByteOrder::big_endian;
    std::optional<std::int64_t> array_bits;
    Overflow overflow = Overflow::error;
    Coding coding = Coding::cosmos;
    // For packed text or bytes: the number before it that counts its bytes, or the byte after it.
    std::uint8_t size_tag_bytes = 0;
    std::optional<char> terminator;
    /// For a packed little-endian number: bit 0 is the lowest bit of byte 0, and the number's lowest bit comes first.
    bool counts_from_lowest_bit = false;

    bool is_integer() const { return type == DataType::signed_int || type == DataType::unsigned_int; }
    bool is_number() const { return is_integer() || type == DataType::floating; }
    bool is_bytes() const { return type == DataType::string || type == DataType::block; }
    /// Zero means "to the end of the packet", and -n "to n bits before the end".
    std::int64_t total_bits() const { return array_bits.value_or(bit_size); }
    bool is_open_ended() const { return type != DataType::derived && total_bits() <= 0; }
    /// Such a field's offset names its most significant bit, and it continues into lower addresses.
    bool is_little_endian_bit_field() const;
};

struct IntegerRange {
    Integer lowest;
    Integer highest;
};
IntegerRange integer_range(DataType type, std::int64_t bit_size);

/// Why `field` cannot be part of a binary packet, if it cannot. Reading and writing assume that it can.
std::optional<std::string> layout_problem(const Field& field);

}  // namespace groundgate::accessors
