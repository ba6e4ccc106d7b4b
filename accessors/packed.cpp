#include "accessors/packed.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include <fmt/core.h>

#include "accessors/bits.hpp"

namespace groundgate::accessors {
namespace {

constexpr ByteOrder forward = ByteOrder::big_endian;

std::uint64_t in_order(const Field& field, std::uint64_t pattern, std::int64_t bits) {
    return field.order == ByteOrder::little_endian && bits > 8 ? __builtin_bswap64(pattern) >> (64 - bits) : pattern;
}

std::uint64_t low_bits(std::int64_t count) {
    return count == 0 ? 0 : ~std::uint64_t{0} >> (64 - count);
}

/// Calls `visit` with each part of a number that lies in one byte: its offset, its size, and the bits below it.
template <typename Visit>
void from_lowest_bit(std::int64_t start, std::int64_t bits, const Visit& visit) {
    for (std::int64_t below = 0; below < bits;) {
        const std::int64_t position = start + below;
        const std::int64_t size = std::min(bits - below, 8 - position % 8);
        visit(position / 8 * 8 + 8 - position % 8 - size, size, below);
        below += size;
    }
}

std::uint64_t pattern_at(const Field& field, ByteView packet, std::int64_t start, std::int64_t bits) {
    if (!field.counts_from_lowest_bit) {
        return in_order(field, read_bits(packet, start, bits, forward), bits);
    }
    std::uint64_t pattern = 0;
    from_lowest_bit(start, bits, [&](std::int64_t offset, std::int64_t size, std::int64_t below) {
        pattern |= read_bits(packet, offset, size, forward) << below;
    });
    return pattern;
}

int digit_bits(const Field& field) {
    return field.coding == Coding::bcd ? 8 : field.coding == Coding::packed_bcd ? 4 : 0;
}

Value integer_of(const Field& field, std::uint64_t pattern, std::int64_t bits) {
    if (const int step = digit_bits(field); step > 0) {
        Integer number = 0;
        for (std::int64_t shift = bits - step; shift >= 0; shift -= step) {
            const std::uint64_t digit = pattern >> shift & low_bits(step);
            if (digit > 9) {
                return {};
            }
            number = number * 10 + digit;
        }
        return number;
    }
    if (field.type == DataType::unsigned_int || pattern >> (bits - 1) == 0) {
        return pattern;
    }
    return field.coding == Coding::sign_magnitude
               ? -Integer{pattern & low_bits(bits - 1)}
               : -Integer{~pattern & low_bits(bits)} - (field.coding == Coding::packed ? 1 : 0);
}

/// Bits that are not whole bytes get zeros before them.
Bytes bytes_at(ByteView packet, std::int64_t start, std::int64_t bits) {
    if (start % 8 == 0 && bits % 8 == 0) {
        return Bytes(packet.substr(start / 8, bits / 8));
    }
    Bytes content;
    for (std::int64_t size = (bits - 1) % 8 + 1; bits > 0; start += size, bits -= size, size = 8) {
        content += static_cast<char>(read_bits(packet, start, size, forward));
    }
    return content;
}

std::uint64_t tag_of(const Field& field, ByteView content) {
    return in_order(field, read_bits(content, 0, 8 * std::int64_t{field.size_tag_bytes}, forward),
                    8 * std::int64_t{field.size_tag_bytes});
}

Value text_of(const Field& field, ByteView content) {
    if (field.size_tag_bytes == 0) {
        return content.substr(0, content.find(field.terminator.value_or('\0')));
    }
    const bool fits =
        content.size() >= field.size_tag_bytes && tag_of(field, content) <= content.size() - field.size_tag_bytes;
    return fits ? Value(content.substr(field.size_tag_bytes, tag_of(field, content))) : Value();
}

}  // namespace

void read_packed(const Field& field, ByteView packet, std::int64_t start, std::int64_t bits, Value& out) {
    if (field.is_bytes()) {
        Bytes content = bytes_at(packet, start, bits);
        out = field.type == DataType::block ? Value(Blob{std::move(content.erase(0, field.size_tag_bytes))})
                                            : text_of(field, content);
        return;
    }
    const std::uint64_t pattern = pattern_at(field, packet, start, bits);
    if (field.type == DataType::floating) {
        out.become<double>() =
            bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(pattern)) : std::bit_cast<double>(pattern);
    } else if (field.type == DataType::unsigned_int && field.coding == Coding::packed) {
        out.become<Integer>() = pattern;
    } else {
        out = integer_of(field, pattern, bits);
    }
}

void write_packed_number(const Field& field, std::uint64_t pattern, std::int64_t start, Bytes& packet) {
    const std::int64_t bits = field.bit_size;
    bool fits = true;
    if (const int step = digit_bits(field); step > 0) {
        std::uint64_t rest = std::exchange(pattern, 0);
        for (std::int64_t shift = 0; shift < bits; shift += step, rest /= 10) {
            pattern |= rest % 10 << shift;
        }
        fits = rest == 0;
    } else if (field.coding != Coding::packed && static_cast<std::int64_t>(pattern) < 0) {
        fits = -pattern <= low_bits(bits - 1);
        pattern = field.coding == Coding::sign_magnitude ? -pattern | std::uint64_t{1} << (bits - 1) : pattern - 1;
    }
    if (!fits) {
        throw ValueError(fmt::format("it does not fit in {} bits of its encoding", bits));
    }
    if (field.counts_from_lowest_bit) {
        from_lowest_bit(start, bits, [&](std::int64_t offset, std::int64_t size, std::int64_t below) {
            write_bits(packet, offset, size, forward, pattern >> below);
        });
    } else {
        write_bits(packet, start, bits, forward, in_order(field, pattern & low_bits(bits), bits));
    }
}

void write_packed_bytes(const Field& field, Bytes content, std::int64_t start, std::int64_t bits, Bytes& packet) {
    const auto room = static_cast<std::size_t>((bits + 7) / 8);
    const std::int64_t tag_bits = 8 * std::int64_t{field.size_tag_bytes};
    if (field.terminator && content.find(*field.terminator) != Bytes::npos) {
        throw ValueError("the text holds its own terminator");
    }
    if (content.size() + field.size_tag_bytes > room || (tag_bits > 0 && content.size() > low_bits(tag_bits)) ||
        (bits % 8 != 0 && (content.size() < room || byte_at(content, 0) >> bits % 8 != 0))) {
        throw ValueError(
            fmt::format("{} bytes do not fit in a {} of {} bits", content.size(), name_of(field.type), bits));
    }
    if (tag_bits > 0) {
        const std::uint64_t size = content.size();
        write_bits(content.insert(0, field.size_tag_bytes, '\0'), 0, tag_bits, forward,
                   in_order(field, size, tag_bits));
    }
    (content += field.terminator.value_or('\0')).resize(room);
    std::int64_t size = (bits - 1) % 8 + 1;
    for (const char byte : content) {
        write_bits(packet, start, size, forward, static_cast<std::uint8_t>(byte));
        start += std::exchange(size, 8);
    }
}

std::optional<std::int64_t> delimited_bits(const Field& field, ByteView packet) {
    const std::int64_t available = static_cast<std::int64_t>(packet.size()) * 8 - field.bit_offset;
    if (const std::int64_t tag_bits = 8 * std::int64_t{field.size_tag_bytes}; tag_bits > 0) {
        return available < tag_bits
                   ? std::nullopt
                   : std::optional(tag_bits + 8 * static_cast<std::int64_t>(
                                                      tag_of(field, bytes_at(packet, field.bit_offset, tag_bits))));
    }
    for (std::int64_t bits = 8; bits <= available; bits += 8) {
        if (static_cast<char>(read_bits(packet, field.bit_offset + bits - 8, 8, forward)) == field.terminator) {
            return bits;
        }
    }
    return std::nullopt;
}

}  // namespace groundgate::accessors
