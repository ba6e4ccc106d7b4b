#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "protocols/arguments.hpp"

namespace groundgate::protocols {

/// Checks and adds a CRC. It does no framing, so it follows a protocol that does.
class CrcProtocol final : public Protocol {
public:
    /// write_item=nil strip=FALSE on_mismatch=ERROR bit_offset=-32 bit_size=32 order=BIG_ENDIAN poly=nil seed=nil
    /// xor=nil reflect=nil
    explicit CrcProtocol(Arguments& arguments);

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    void edit(Bytes& packet, const Outgoing& outgoing) override;
    void wrap(Bytes& bytes, const Outgoing& outgoing) const override;

private:
    void read_algorithm(Arguments& arguments);
    std::uint64_t crc_of(ByteView bytes) const;

    std::string write_item_;
    bool strips_;
    bool disconnects_;
    std::int64_t bit_offset_;
    int bits_;
    accessors::ByteOrder order_;
    // A reflected CRC is kept in the low bits of its register, and any other in the high bits.
    std::array<std::uint64_t, 256> table_{};
    std::uint64_t seed_ = 0;
    bool inverts_ = false;
    bool reflects_ = false;
    Bytes stripped_;
};

}  // namespace groundgate::protocols
