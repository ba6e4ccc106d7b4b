#pragma once

#include <cstdint>
#include <optional>

#include "accessors/field.hpp"
#include "protocols/arguments.hpp"
#include "protocols/protocol.hpp"
#include "protocols/sync_pattern.hpp"

namespace groundgate::protocols {

/// Frames that state their own size: `field * bytes_per_count + value_offset` bytes, counted from the first byte of
/// the frame. CCSDS space packets are `LENGTH 32 16 7`.
class LengthProtocol final : public Protocol {
public:
    /// bit_offset=0 bit_size=16 value_offset=0 bytes_per_count=1 order=BIG_ENDIAN discard=0 sync=nil max_length=nil
    /// fill=FALSE
    explicit LengthProtocol(Arguments& arguments);

    [[nodiscard]] Scan scan(ByteView pending, Label& label) override;
    void edit(Bytes& packet, const Outgoing& outgoing) override;
    void wrap(Bytes& bytes, const Outgoing& outgoing) const override;

private:
    bool field_is_discarded() const;
    /// Writes the length field. `bytes` is the frame without its first `missing` bytes, which wrap() adds later.
    void fill_field(Bytes& bytes, std::size_t missing) const;

    std::int64_t bit_offset_;
    std::int64_t bit_size_;
    std::int64_t value_offset_;
    std::int64_t bytes_per_count_;
    accessors::ByteOrder order_;
    SyncPattern sync_;
    std::optional<std::uint64_t> max_length_;  ///< Of the field's value, not of the frame.
    std::size_t field_end_ = 0;                ///< The bytes needed to read the field.
};

}  // namespace groundgate::protocols
