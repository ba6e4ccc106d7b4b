#include "protocols/crc_protocol.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "accessors/bits.hpp"
#include "accessors/text.hpp"
#include "accessors/text_buffer.hpp"

namespace groundgate::protocols {
namespace {

struct Algorithm {
    int bits;
    std::uint64_t polynomial;
    std::uint64_t seed;
    bool inverts;
    bool reflects;
};

constexpr std::array<Algorithm, 4> defaults{{{8, 0xD5, 0, false, false},
                                             {16, 0x1021, 0xFFFF, false, false},
                                             {32, 0x04C11DB7, 0xFFFFFFFF, true, true},
                                             {64, 0x42F0E1EBA9EA3693, ~std::uint64_t{0}, true, true}}};

std::uint64_t reflected(std::uint64_t value, int bits) {
    std::uint64_t result = 0;
    for (int bit = 0; bit < bits; ++bit) {
        result = result << 1 | (value >> bit & 1);
    }
    return result;
}

}  // namespace

CrcProtocol::CrcProtocol(Arguments& arguments)
    : write_item_(accessors::to_upper(arguments.word())),
      strips_(arguments.boolean("strip").value_or(false)),
      disconnects_(arguments.choice("on mismatch", "ERROR", "DISCONNECT").value_or(false)),
      bit_offset_(arguments.integer("bit offset", -8 * max_frame, 8 * max_frame).value_or(-32)),
      bits_(static_cast<int>(arguments.integer("bit size", 8, 64).value_or(32))),
      order_(arguments.byte_order("byte order").value_or(accessors::ByteOrder::big_endian)) {
    if (bit_offset_ % 8 != 0 || !accessors::is_whole(0, bits_)) {
        throw ProtocolError("a CRC starts on a byte boundary, and has 8, 16, 32 or 64 bits");
    }
    read_algorithm(arguments);
}

void CrcProtocol::read_algorithm(Arguments& arguments) {
    Algorithm algorithm = *std::ranges::find(defaults, bits_, &Algorithm::bits);
    const auto polynomial = arguments.bit_pattern("polynomial", bits_);
    const auto seed = arguments.bit_pattern("seed", bits_);
    const auto inverts = arguments.boolean("xor");
    const auto reflects = arguments.boolean("reflect");
    // As in COSMOS, each of these four arguments is ignored unless all those before it are given.
    algorithm.polynomial = polynomial.value_or(algorithm.polynomial);
    algorithm.seed = polynomial && seed ? *seed : algorithm.seed;
    inverts_ = polynomial && seed && inverts ? *inverts : algorithm.inverts;
    reflects_ = polynomial && seed && inverts && reflects ? *reflects : algorithm.reflects;

    const auto aligned = [this](std::uint64_t value) {
        return reflects_ ? reflected(value, bits_) : value << (64 - bits_);
    };
    const std::uint64_t divisor = aligned(algorithm.polynomial);
    seed_ = aligned(algorithm.seed);
    for (std::uint64_t byte = 0; byte < table_.size(); ++byte) {
        std::uint64_t rest = reflects_ ? byte : byte << 56;
        for (int bit = 0; bit < 8; ++bit) {
            rest = reflects_ ? rest >> 1 ^ (rest & 1) * divisor : rest << 1 ^ (rest >> 63) * divisor;
        }
        table_[byte] = rest;
    }
}

std::uint64_t CrcProtocol::crc_of(ByteView bytes) const {
    std::uint64_t rest = seed_;
    for (const char character : bytes) {
        const auto byte = static_cast<std::uint8_t>(character);
        rest = reflects_ ? rest >> 8 ^ table_[(rest ^ byte) & 0xFF] : rest << 8 ^ table_[rest >> 56 ^ byte];
    }
    return (reflects_ ? rest : rest >> (64 - bits_)) ^ (inverts_ ? ~std::uint64_t{0} >> (64 - bits_) : 0);
}

Scan CrcProtocol::scan(ByteView pending, Label& label) {
    const std::int64_t start = bit_offset_ + (bit_offset_ < 0 ? 8 * static_cast<std::int64_t>(pending.size()) : 0);
    if (start < 0 || !accessors::byte_span(start, bits_, order_).lies_within(pending)) {
        return Drop{.size = pending.size(),
                    .reason = DropReason::bad_crc,
                    .out_of_step = true,
                    .detail = fmt::format("a frame of {} bytes has no room for its CRC", pending.size())};
    }
    const ByteView covered = pending.substr(0, start / 8);
    const std::uint64_t stated = accessors::read_bits(pending, start, bits_, order_);
    if (const std::uint64_t computed = crc_of(covered); computed != stated) {
        if (disconnects_) {
            return Drop{.size = pending.size(),
                        .reason = DropReason::bad_crc,
                        .out_of_step = true,
                        .detail = fmt::format("the frame states {:#x}, but its bytes give {:#x}", stated, computed)};
        }
        label.has_bad_crc = true;
    }
    stripped_.clear();
    accessors::shrink_if_large(stripped_);
    return Frame{.size = pending.size(),
                 .packet = strips_ ? stripped_.assign(covered).append(pending.substr((start + bits_) / 8)) : pending};
}

void CrcProtocol::edit(Bytes& packet, const Outgoing& outgoing) {
    if (write_item_.empty()) {
        return;
    }
    const auto field = outgoing.field_of ? outgoing.field_of(write_item_) : std::nullopt;
    if (!field || !field->is_integer() || field->array_bits || field->bit_size < bits_) {
        throw ProtocolError(fmt::format("the packet has no integer {} of {} bits for its CRC",
                                        accessors::printable(write_item_), bits_));
    }
    const std::int64_t start =
        field->bit_offset + (field->bit_offset < 0 ? 8 * static_cast<std::int64_t>(packet.size()) : 0);
    if (start < 0 || !accessors::byte_span(start, field->bit_size, field->order).lies_within(packet)) {
        throw ProtocolError(fmt::format("a packet of {} bytes has no room for its CRC", packet.size()));
    }
    accessors::write_bits(packet, start, field->bit_size, field->order, crc_of(ByteView(packet).substr(0, start / 8)));
}

void CrcProtocol::wrap(Bytes& bytes, const Outgoing& /*outgoing*/) const {
    if (write_item_.empty()) {
        const std::uint64_t crc = crc_of(bytes);
        const auto start = 8 * static_cast<std::int64_t>(bytes.size());
        accessors::write_bits(bytes.append(bits_ / 8, '\0'), start, bits_, order_, crc);
    }
}

}  // namespace groundgate::protocols
