#include "accessors/binary.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include <fmt/core.h>

#include "accessors/bits.hpp"
#include "accessors/coercion.hpp"
#include "accessors/number_reader.hpp"
#include "accessors/packed.hpp"
#include "accessors/value_text.hpp"
#include "accessors/wide_integer.hpp"

namespace groundgate::accessors {
namespace {

std::int64_t bits_in(ByteView packet) {
    return static_cast<std::int64_t>(packet.size()) * 8;
}

std::int64_t start_of(const Field& field, ByteView packet) {
    return field.bit_offset < 0 ? bits_in(packet) + field.bit_offset : field.bit_offset;
}

std::int64_t bits_of(const Field& field, ByteView packet) {
    const std::int64_t declared = field.total_bits();
    return declared > 0 ? declared : bits_in(packet) + declared - start_of(field, packet);
}

/// Whether all of a field that starts at bit `start` and has `bits` bits is there.
bool is_present(const Field& field, std::int64_t start, std::int64_t bits, ByteView packet) {
    if (start < 0 || bits < 0) {
        return false;
    }
    if (field.is_integer() && !field.array_bits && field.coding == Coding::cosmos) {
        return byte_span(start, bits, field.order).lies_within(packet);
    }
    return start + bits <= bits_in(packet);
}

void read_element(const Field& field, ByteView packet, std::int64_t start, std::int64_t bits, Value& out) {
    if (is_wide_integer(field)) {
        out = read_wide_integer(field, packet, start);
        return;
    }
    if (field.coding != Coding::cosmos) {
        read_packed(field, packet, start, bits, out);
        return;
    }
    if (field.is_bytes()) {
        const ByteView bytes = packet.substr(start / 8, bits / 8);
        if (field.type == DataType::block) {
            out.become<Blob>().bytes = bytes;
        } else {
            out.become<std::string>() = bytes.substr(0, bytes.find('\0'));
        }
        return;
    }
    const std::uint64_t pattern = read_bits(packet, start, bits, field.order);
    if (field.type == DataType::floating) {
        out.become<double>() =
            bits == 32 ? std::bit_cast<float>(static_cast<std::uint32_t>(pattern)) : std::bit_cast<double>(pattern);
    } else if (field.type == DataType::signed_int && bits > 1) {  // COSMOS reads a 1-bit INT as 0 or 1.
        out.become<Integer>() = static_cast<std::int64_t>(pattern << (64 - bits)) >> (64 - bits);
    } else {
        out.become<Integer>() = pattern;
    }
}

[[noreturn]] void refuse_type(const Field& field, const Value& value) {
    throw ValueError(fmt::format("{} cannot be written as {}", quote_value(value), name_of(field.type)));
}

std::uint64_t integer_pattern(const Field& field, const Value& value) {
    const std::optional<Integer> number = to_integer(value);
    if (!number) {
        refuse_type(field, value);
    }
    IntegerRange range = integer_range(field.type, field.bit_size);
    if (field.overflow == Overflow::error_allow_hex || (field.bit_size == 1 && field.coding == Coding::cosmos)) {
        range.highest = integer_range(DataType::unsigned_int, field.bit_size).highest;
    }
    const Integer nearest = std::clamp(*number, range.lowest, range.highest);
    if (field.overflow == Overflow::saturate) {
        return static_cast<std::uint64_t>(nearest);
    }
    if (nearest != *number && field.overflow != Overflow::truncate) {
        throw ValueError(
            fmt::format("{} does not fit in a {}-bit {}", quote_value(value), field.bit_size, name_of(field.type)));
    }
    return static_cast<std::uint64_t>(*number);
}

std::uint64_t float_pattern(const Field& field, const Value& value) {
    const std::optional<double> number = to_float(value);
    if (!number) {
        refuse_type(field, value);
    }
    if (field.bit_size == 64) {
        return std::bit_cast<std::uint64_t>(*number);
    }
    constexpr double rounds_to_infinity = 0x1.ffffffp127;
    if (std::isfinite(*number) && std::abs(*number) >= rounds_to_infinity) {
        throw ValueError(fmt::format("{} does not fit in a 32-bit FLOAT", quote_value(value)));
    }
    return std::bit_cast<std::uint32_t>(static_cast<float>(*number));
}

Bytes content_of(const Field& field, const Value& value) {
    if (!value.to_bytes() && (field.type != DataType::string || !value.is_number())) {
        refuse_type(field, value);
    }
    return plain_text(value);
}

void write_element(const Field& field, const Value& value, std::int64_t start, std::int64_t bits, Bytes& packet) {
    if (is_wide_integer(field)) {
        write_wide_integer(field, value, start, packet);
        return;
    }
    if (field.is_number()) {
        const std::uint64_t pattern = field.is_integer() ? integer_pattern(field, value) : float_pattern(field, value);
        field.coding == Coding::cosmos ? write_bits(packet, start, bits, field.order, pattern)
                                       : write_packed_number(field, pattern, start, packet);
        return;
    }
    if (field.coding != Coding::cosmos) {
        write_packed_bytes(field, content_of(field, value), start, bits, packet);
        return;
    }
    Bytes content = content_of(field, value);
    const auto room = static_cast<std::size_t>(bits / 8);
    if (content.size() > room && field.overflow != Overflow::truncate) {
        throw ValueError(
            fmt::format("{} bytes do not fit in a {} of {} bytes", content.size(), name_of(field.type), room));
    }
    content.resize(room);
    packet.replace(start / 8, room, content);
}

/// Gives an open-ended field exactly `bits` bits, and keeps the bytes that follow it.
void make_room(const Field& field, std::int64_t bits, Bytes& packet) {
    const auto head = static_cast<std::size_t>((field.bit_offset + 7) / 8);
    const auto tail = static_cast<std::size_t>(-field.total_bits() / 8);
    const auto body = static_cast<std::size_t>((field.bit_offset + bits + 7) / 8) - head;
    if (head + body + tail > max_packet_bytes) {
        throw ValueError(fmt::format("the packet would exceed {} bytes", max_packet_bytes));
    }
    packet.resize(std::max(packet.size(), head + tail));
    packet.replace(head, packet.size() - head - tail, body, '\0');
}

void write_array(const Field& field, const Array& elements, std::int64_t start, std::int64_t bits, Bytes& packet) {
    const auto room = static_cast<std::size_t>(bits / field.bit_size);
    if (elements.size() > room) {
        throw ValueError(fmt::format("{} elements do not fit in an array of {}", elements.size(), room));
    }
    const Value zero = field.is_bytes() ? Value("") : Value(0);
    for (std::size_t index = 0; index < room; ++index, start += field.bit_size) {
        write_element(field, index < elements.size() ? elements[index] : zero, start, field.bit_size, packet);
    }
}

}  // namespace

void read_binary(const Field& field, ByteView packet, Value& out) {
    if (NumberReader(field).read(packet, out)) {
        return;
    }
    std::int64_t start = start_of(field, packet);
    if (const std::int64_t bits = bits_of(field, packet); !field.array_bits && is_present(field, start, bits, packet)) {
        read_element(field, packet, start, bits, out);
    } else if (const std::optional<std::size_t> count = count_elements(field, packet)) {
        auto& elements = out.become<Array>();
        elements.resize(*count);
        for (Value& element : elements) {
            read_element(field, packet, start, field.bit_size, element);
            start += field.bit_size;
        }
    } else {
        out = {};
    }
}

std::optional<std::size_t> count_elements(const Field& field, ByteView packet) {
    const std::int64_t bits = bits_of(field, packet);
    const bool is_whole =
        field.array_bits && is_present(field, start_of(field, packet), bits, packet) && bits % field.bit_size == 0;
    return is_whole ? std::optional(static_cast<std::size_t>(bits / field.bit_size)) : std::nullopt;
}

Walk for_each_element(const Field& field, ByteView packet, const ElementVisitor& visit) {
    const std::optional<std::size_t> count = count_elements(field, packet);
    if (!count) {
        return Walk::no_array;
    }
    Value element;
    std::int64_t start = start_of(field, packet);
    for (std::size_t index = 0; index < *count; ++index, start += field.bit_size) {
        read_element(field, packet, start, field.bit_size, element);
        if (!visit(element)) {
            return Walk::stopped;
        }
    }
    return Walk::whole;
}

void write_binary(const Field& field, const Value& value, Bytes& packet) {
    if (field.array_bits && value.get_if<Array>() == nullptr) {
        throw ValueError(fmt::format("{} is not an array; write it as [1, 2]", quote_value(value)));
    }
    std::int64_t bits = field.total_bits();
    if (field.is_open_ended()) {
        bits = field.array_bits ? static_cast<std::int64_t>(value.elements().size()) * field.bit_size
                                : bits_in(content_of(field, value));
        make_room(field, bits, packet);
    }
    const std::int64_t start = start_of(field, packet);
    if (!is_present(field, start, bits, packet)) {
        throw ValueError(fmt::format("it lies outside the packet's {} bytes", packet.size()));
    }
    if (field.array_bits) {
        write_array(field, value.elements(), start, bits, packet);
    } else {
        write_element(field, value, start, bits, packet);
    }
}

}  // namespace groundgate::accessors
