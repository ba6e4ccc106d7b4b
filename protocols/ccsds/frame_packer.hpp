#pragma once

#include <deque>

#include "protocols/ccsds/transfer_frame.hpp"

namespace groundgate::protocols::ccsds {

/// What a spacecraft does: packs the packets of one virtual channel into frames of a fixed length.
class FramePacker {
public:
    FramePacker(const FrameFormat& format, int vc);

    void add(ByteView packet);
    /// The bytes of packets that no frame has taken yet.
    std::size_t waiting() const { return data_.size() - taken_; }
    /// How many bytes of packets one frame holds. Throws ProtocolError if it has no room for any.
    std::size_t capacity(bool has_ocf) const;
    /// Any room that the packets leave is filled with an idle packet. With no packets waiting, this is an idle frame.
    Bytes next_frame(std::optional<std::uint32_t> ocf = std::nullopt);

private:
    TransferFrame empty_frame(std::optional<std::uint32_t> ocf) const;

    FrameFormat format_;
    int vc_;
    Bytes insert_;
    // The bytes of a frame that are not data.
    std::size_t overhead_without_ocf_ = 0;
    std::size_t overhead_with_ocf_ = 0;

    std::uint64_t count_ = 0;
    Bytes data_;
    std::size_t taken_ = 0;
    std::deque<std::size_t> starts_;  ///< The offsets in `data_` of the packets that no frame has begun.
};

}  // namespace groundgate::protocols::ccsds
