#include "accessors/field.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "accessors/bits.hpp"
#include "accessors/wide_integer.hpp"

namespace groundgate::accessors {
namespace {

std::optional<std::string> packed_problem(const Field& field) {
    const bool needs_bytes =
        field.type == DataType::string || field.coding == Coding::bcd ||
        (field.order == ByteOrder::little_endian && field.bit_size > 8 && !field.counts_from_lowest_bit);
    if ((needs_bytes && field.bit_size % 8 != 0) || (field.coding == Coding::packed_bcd && field.bit_size % 4 != 0)) {
        return fmt::format("{} bits are not whole bytes or digits", field.bit_size);
    }
    if (field.size_tag_bytes > 4) {
        return "a size tag has at most 4 bytes";
    }
    return std::nullopt;
}

std::optional<std::string> element_problem(const Field& field) {
    const std::string_view type = name_of(field.type);
    if (field.type == DataType::array && field.coding == Coding::packed) {
        return std::nullopt;  // Records, which have a definition of their own.
    }
    if (!field.is_number() && !field.is_bytes()) {
        return fmt::format("{} is a type for document packets; add ACCESSOR JsonAccessor, or use BLOCK", type);
    }
    if (field.is_integer() && field.bit_size < 1) {
        return fmt::format("an integer has at least 1 bit, not {}", field.bit_size);
    }
    if (is_wide_integer(field) &&
        ((field.coding != Coding::cosmos && field.coding != Coding::packed) || field.counts_from_lowest_bit)) {
        return fmt::format("an integer of this encoding has at most 64 bits, not {}", field.bit_size);
    }
    if (field.type == DataType::floating && field.bit_size != 32 && field.bit_size != 64) {
        return fmt::format("a FLOAT has 32 or 64 bits, not {}", field.bit_size);
    }
    if (field.coding != Coding::cosmos) {
        return packed_problem(field);
    }
    if (!field.is_integer() && field.bit_offset % 8 != 0) {
        return fmt::format("a {} starts on a byte boundary, not at bit {}", type, field.bit_offset);
    }
    if (field.is_bytes() && field.bit_size % 8 != 0) {
        return fmt::format("a {} is whole bytes, not {} bits", type, field.bit_size);
    }
    return std::nullopt;
}

std::optional<std::string> array_problem(const Field& field) {
    if (field.bit_size <= 0) {
        return "an array's elements need a positive size";
    }
    if (*field.array_bits > 0 && *field.array_bits % field.bit_size != 0) {
        return fmt::format("the array's {} bits are not a multiple of its {}-bit elements", *field.array_bits,
                           field.bit_size);
    }
    if (field.is_little_endian_bit_field() && field.bit_size > 1) {
        return "an array of bit fields must be BIG_ENDIAN";
    }
    if (*field.array_bits < 0 && *field.array_bits % 8 != 0) {
        return "an open-ended array stops a whole number of bytes before the end";
    }
    return std::nullopt;
}

}  // namespace

bool Field::is_little_endian_bit_field() const {
    return coding == Coding::cosmos && is_integer() && order == ByteOrder::little_endian &&
           !is_whole(bit_offset, bit_size);
}

IntegerRange integer_range(DataType type, std::int64_t bit_size) {
    const Integer count = Integer{1} << std::clamp<std::int64_t>(bit_size, 1, 126);
    return type == DataType::signed_int ? IntegerRange{-count / 2, count / 2 - 1} : IntegerRange{0, count - 1};
}

std::optional<std::string> layout_problem(const Field& field) {
    constexpr auto max_bits = static_cast<std::int64_t>(max_packet_bytes * 8);
    for (const std::int64_t bits : {field.bit_offset, field.bit_size, field.total_bits()}) {
        if (bits > max_bits || bits < -max_bits) {
            return fmt::format("a packet has at most {} bytes", max_packet_bytes);
        }
    }
    if (field.type == DataType::derived) {
        const bool spaceless = field.bit_offset == 0 && field.bit_size == 0 && !field.array_bits;
        return spaceless ? std::nullopt : std::optional<std::string>("a DERIVED item has offset 0 and size 0");
    }
    if (auto problem = element_problem(field)) {
        return problem;
    }
    if (auto problem = field.array_bits ? array_problem(field) : std::nullopt) {
        return problem;
    }
    if (field.bit_offset < 0 && field.total_bits() <= 0) {
        return "an item with a negative offset needs a positive size";
    }
    const bool descends = field.is_little_endian_bit_field() && !field.array_bits;
    if (field.bit_offset < 0 && !descends && field.bit_offset + field.total_bits() > 0) {
        return fmt::format("{} bits at offset {} would run past the end of the packet", field.total_bits(),
                           field.bit_offset);
    }
    if (descends && field.bit_offset >= 0 && byte_span(field.bit_offset, field.bit_size, field.order).first < 0) {
        return "a little-endian bit field's offset names its most significant bit and it continues into lower "
               "addresses, so this one would reach before byte 0";
    }
    return std::nullopt;
}

}  // namespace groundgate::accessors
