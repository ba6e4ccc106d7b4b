#include "protocols/ccsds/fecf.hpp"

#include <boost/crc.hpp>
#include <fmt/core.h>

#include "protocols/big_endian.hpp"

namespace groundgate::protocols::ccsds {
namespace {

/// Entry [k][b] is the CRC-16 of the byte b, followed by k zeros.
constexpr auto crc_16_tables = [] {
    std::array<std::array<std::uint16_t, 256>, 8> tables{};
    for (std::size_t byte = 0; byte < 256; ++byte) {
        std::size_t rest = byte << 8;
        for (auto& table : tables) {
            for (int bit = 0; bit < 8; ++bit) {
                rest = rest << 1 ^ (rest >> 15) * 0x11021;
            }
            table[byte] = static_cast<std::uint16_t>(rest);
        }
    }
    return tables;
}();

/// Boost takes one byte at a time, which would take longer than all the rest of a frame's decoding. This takes eight.
std::uint32_t crc_16_of(ByteView bytes) {
    std::uint32_t rest = 0xFFFF;
    for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
        const auto term = [bytes](std::size_t index, std::uint32_t carried = 0) -> std::uint32_t {
            return crc_16_tables[7 - index][accessors::byte_at(bytes, index) ^ carried];
        };
        rest = term(2) ^ term(3) ^ term(4) ^ term(5) ^ term(6) ^ term(7) ^ term(0, rest >> 8) ^ term(1, rest & 0xFF);
    }
    for (const char byte : bytes) {
        rest = (rest << 8 & 0xFFFF) ^ crc_16_tables[0][rest >> 8 ^ static_cast<std::uint8_t>(byte)];
    }
    return rest;
}

std::uint32_t fecf_of(ByteView bytes, std::size_t size) {
    return size == 0   ? 0
           : size == 2 ? crc_16_of(bytes)
                       : boost::crc<32, 0x00A00805, 0, 0, false, false>(bytes.data(), bytes.size());
}

}  // namespace

void append_fecf(Bytes& frame, std::size_t size) {
    append_number(frame, fecf_of(frame, size), size);
}

std::string fecf_mismatch(ByteView frame, std::size_t size) {
    const std::uint64_t stated = number_at(frame, frame.size() - size, size);
    const std::uint64_t computed = fecf_of(frame.substr(0, frame.size() - size), size);
    return stated == computed ? ""
                              : fmt::format("a frame's FECF is {:#06x}, but its bytes give {:#06x}", stated, computed);
}

}  // namespace groundgate::protocols::ccsds
