#include "accessors/wide_integer.hpp"

#include <cmath>

#include <fmt/format.h>

#include "accessors/bits.hpp"
#include "accessors/coercion.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

/// The offset of the field's bit that has `rank` more significant ones.
std::int64_t offset_of_rank(const Field& field, std::int64_t start, std::int64_t rank) {
    if (field.order == ByteOrder::big_endian) {
        return start + rank;
    }
    if (field.coding == Coding::cosmos) {
        return (start / 8 - (start % 8 + rank) / 8) * 8 + (start % 8 + rank) % 8;
    }
    return start + field.bit_size - 8 - rank / 8 * 8 + rank % 8;
}

/// In two's complement. The most significant byte is first.
void negate(Bytes& number) {
    unsigned carry = 1;
    for (auto byte = number.rbegin(); byte != number.rend(); ++byte, carry >>= 8) {
        carry += 0xFFU - static_cast<std::uint8_t>(*byte);
        *byte = static_cast<char>(carry);
    }
}

bool bit_of(ByteView bytes, std::int64_t offset) {
    return (byte_at(bytes, offset / 8) >> (7 - offset % 8) & 1) != 0;
}

void set_bit(Bytes& bytes, std::int64_t offset, bool is_set) {
    const int mask = 0x80 >> offset % 8;
    bytes[offset / 8] = static_cast<char>((bytes[offset / 8] & ~mask) | (is_set ? mask : 0));
}

}  // namespace

Value read_wide_integer(const Field& field, ByteView packet, std::int64_t start) {
    const bool is_negative = field.type == DataType::signed_int && bit_of(packet, offset_of_rank(field, start, 0));
    Bytes size((field.bit_size + 7) / 8, is_negative ? '\xFF' : '\0');
    const std::int64_t spare = -field.bit_size & 7;
    for (std::int64_t rank = 0; rank < field.bit_size; ++rank) {
        set_bit(size, spare + rank, bit_of(packet, offset_of_rank(field, start, rank)));
    }
    if (is_negative) {
        negate(size);
    }
    size.erase(0, size.find_first_not_of('\0'));
    if (size.size() > sizeof(Integer) || (size.size() == sizeof(Integer) && bit_of(size, 0))) {
        return (is_negative ? "-0x" : "0x") + to_upper(to_hex(size));
    }
    Integer number = 0;
    for (const char byte : size) {
        number = number << 8 | static_cast<std::uint8_t>(byte);
    }
    return is_negative ? -number : number;
}

void write_wide_integer(const Field& field, const Value& value, std::int64_t start, Bytes& packet) {
    // A float so large has lost its last digits.
    const bool is_inexact = value.get_if<double>() != nullptr && !(std::abs(*value.get_if<double>()) < 0x1p53);
    const std::optional<Integer> small = is_inexact ? std::nullopt : to_integer(value);
    const std::string text = small ? fmt::format("{:#x}", *small) : std::string(trim(value.text()));
    const bool has_minus = text.starts_with('-');
    std::optional<Bytes> number = from_hex_literal(std::string_view(text).substr(has_minus ? 1 : 0));
    if (!number) {
        throw ValueError(fmt::format("{} cannot be written as {}; give so large a number as 0x...", quote_value(value),
                                     name_of(field.type)));
    }
    // With room for a sign, so that all the bits above the field's must be alike.
    number->insert(0, field.bit_size / 8 + 1, '\0');
    if (has_minus) {
        negate(*number);
    }
    const std::int64_t spare = std::ssize(*number) * 8 - field.bit_size;
    const bool is_signed = field.type == DataType::signed_int;
    for (std::int64_t offset = 0; offset < spare + (is_signed ? 1 : 0); ++offset) {
        if (bit_of(*number, offset) != (is_signed && bit_of(*number, 0)) && field.overflow != Overflow::truncate) {
            throw ValueError(
                fmt::format("{} does not fit in a {}-bit {}", quote_value(value), field.bit_size, name_of(field.type)));
        }
    }
    for (std::int64_t rank = 0; rank < field.bit_size; ++rank) {
        set_bit(packet, offset_of_rank(field, start, rank), bit_of(*number, spare + rank));
    }
}

}  // namespace groundgate::accessors
