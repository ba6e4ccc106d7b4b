#pragma once

#include <bit>
#include <cstdint>

#include "accessors/bits.hpp"
#include "accessors/value.hpp"

namespace groundgate::simulator {

using accessors::Bytes;
using accessors::ByteView;

/// Builds a telemetry packet: CCSDS primary header, seconds:32, microseconds:32, subtype:16, then big-endian fields.
class TelemetryPacket {
public:
    TelemetryPacket(Bytes& storage, std::uint16_t apid, std::uint64_t count, accessors::Time time) : bytes_(storage) {
        bytes_.clear();
        put(0x0800U | apid, 2).put(0xC000U | (count & 0x3FFFU), 2).put(0, 2);
        put(time.nanoseconds / 1'000'000'000, 4).put(time.nanoseconds / 1000 % 1'000'000, 4).put(1, 2);
    }

    TelemetryPacket& put(std::uint64_t value, int size) {
        while (size-- > 0) {
            bytes_ += static_cast<char>(value >> (8 * size));
        }
        return *this;
    }

    TelemetryPacket& put_float(double value) { return put(std::bit_cast<std::uint32_t>(static_cast<float>(value)), 4); }

    /// Fills in the length.
    ByteView finish() {
        accessors::write_bits(bytes_, 32, 16, accessors::ByteOrder::big_endian, bytes_.size() - 7);
        return bytes_;
    }

private:
    Bytes& bytes_;
};

/// Reads a command: CCSDS primary header, opcode:16, then big-endian arguments.
class CommandPacket {
public:
    explicit CommandPacket(ByteView bytes) : bytes_(bytes) {}

    /// Whether it has this opcode, and exactly this many bytes of arguments.
    bool is(std::uint16_t opcode, std::size_t argument_bytes) const {
        return bytes_.size() == header_bytes + argument_bytes && read(header_bytes - 2, 2) == opcode;
    }

    std::uint32_t argument(std::int64_t offset, std::int64_t size) const { return read(header_bytes + offset, size); }

private:
    static constexpr std::int64_t header_bytes = 8;

    std::uint32_t read(std::int64_t offset, std::int64_t size) const {
        return static_cast<std::uint32_t>(
            accessors::read_bits(bytes_, offset * 8, size * 8, accessors::ByteOrder::big_endian));
    }

    ByteView bytes_;
};

}  // namespace groundgate::simulator
