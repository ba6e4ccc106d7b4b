#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>

#include "accessors/field.hpp"
#include "accessors/value.hpp"

namespace groundgate::accessors {

/// What read_binary() does for an ordinary number at a fixed place, worked out once: one load and two shifts.
class NumberReader {
public:
    /// This one reads nothing.
    NumberReader() = default;
    explicit NumberReader(const Field& field) {
        const bool fits_a_word =
            field.bit_size > 0 && field.bit_offset >= 0 && field.bit_offset % 8 + field.bit_size <= 64;
        if (!field.is_number() || field.array_bits || field.coding != Coding::cosmos || !fits_a_word ||
            (field.order == ByteOrder::little_endian && field.is_little_endian_bit_field())) {
            return;
        }
        // The word ends where the field does, if it can, so that the last field of a packet is read this way too.
        const std::int64_t end_bit = std::max<std::int64_t>((field.bit_offset + field.bit_size + 7) / 8 * 8, 64);
        end_ = end_bit / 8;
        is_big_endian_ = field.order == ByteOrder::big_endian;
        bits_above_ = static_cast<std::uint8_t>(is_big_endian_ ? field.bit_offset - (end_bit - 64)
                                                               : end_bit - field.bit_offset - field.bit_size);
        spare_bits_ = static_cast<std::uint8_t>(64 - field.bit_size);
        // COSMOS reads a 1-bit INT as 0 or 1.
        type_ = field.bit_size == 1 ? DataType::unsigned_int : field.type;
    }

    /// False if it is for read_binary() after all: as for another kind of field, or a packet of under 8 bytes.
    bool read(ByteView packet, Value& out) const {
        static_assert(std::endian::native == std::endian::little);
        if (packet.size() < end_) {
            return false;
        }
        std::uint64_t word = 0;
        std::memcpy(&word, packet.data() + end_ - sizeof word, sizeof word);
        word = (is_big_endian_ ? __builtin_bswap64(word) : word) << bits_above_;
        if (type_ == DataType::unsigned_int) {
            out.become<Integer>() = word >> spare_bits_;
        } else if (type_ == DataType::signed_int) {
            out.become<Integer>() = static_cast<std::int64_t>(word) >> spare_bits_;
        } else {
            out.become<double>() = spare_bits_ == 0 ? std::bit_cast<double>(word)
                                                    : std::bit_cast<float>(static_cast<std::uint32_t>(word >> 32));
        }
        return true;
    }

private:
    std::size_t end_ = std::numeric_limits<std::size_t>::max();  ///< Of the word that it loads.
    DataType type_ = DataType::unsigned_int;
    std::uint8_t bits_above_ = 0;
    std::uint8_t spare_bits_ = 0;
    bool is_big_endian_ = true;
};

}  // namespace groundgate::accessors
