#include "protocols/ccsds/frame_packer.hpp"

#include <algorithm>
#include <utility>

#include "protocols/big_endian.hpp"

namespace groundgate::protocols::ccsds {
namespace {

Bytes idle_packet(std::size_t size) {
    Bytes packet;
    append_number(packet, 0x07FF'C000'0000 | (size - 7), 6);
    packet.resize(size, '\x55');
    return packet;
}

}  // namespace

FramePacker::FramePacker(const FrameFormat& format, int vc)
    : format_(format), vc_(vc), insert_(format.insert_bytes, '\0') {
    // Measuring an empty frame keeps the layout of each kind of frame in one place, which is build_frame().
    overhead_without_ocf_ = build_frame(format_, empty_frame(std::nullopt)).size();
    overhead_with_ocf_ = build_frame(format_, empty_frame(0U)).size();
}

void FramePacker::add(ByteView packet) {
    if (taken_ > waiting()) {
        std::ranges::for_each(starts_, [this](std::size_t& start) { start -= taken_; });
        data_.erase(0, std::exchange(taken_, 0));
    }
    starts_.push_back(data_.size());
    data_ += packet;
}

TransferFrame FramePacker::empty_frame(std::optional<std::uint32_t> ocf) const {
    if (format_.kind == FrameKind::aos) {
        ocf = format_.channels_with_ocf[vc_] ? std::optional(ocf.value_or(0)) : std::nullopt;
    }
    return {.vc = vc_, .count = count_, .count_bits = 24, .insert = insert_, .ocf = ocf};
}

std::size_t FramePacker::capacity(bool has_ocf) const {
    const std::size_t overhead = has_ocf ? overhead_with_ocf_ : overhead_without_ocf_;
    if (overhead >= format_.length) {
        throw ProtocolError("length= leaves no room for packets");
    }
    return format_.length - overhead;
}

Bytes FramePacker::next_frame(std::optional<std::uint32_t> ocf) {
    constexpr std::size_t shortest_packet = 7;
    const std::size_t room = capacity(ocf.has_value());
    TransferFrame frame = empty_frame(ocf);
    ++count_;
    if (waiting() == 0) {
        const Bytes fill(room, '\x55');
        frame.protocol = DataProtocol::idle;
        frame.data = fill;
        return build_frame(format_, frame);
    }
    if (std::size_t spare = room - std::min(room, waiting()); spare > 0) {
        // If even the shortest idle packet does not fit in the rest of this frame, it is made to fill the next frame
        // too.
        while (spare < shortest_packet) {
            spare += room;
        }
        add(idle_packet(spare));
    }
    if (!starts_.empty() && starts_.front() < taken_ + room) {
        frame.pointer = starts_.front() - taken_;
    }
    frame.data = ByteView(data_).substr(taken_, room);
    taken_ += room;
    starts_.erase(starts_.begin(), std::ranges::lower_bound(starts_, taken_));
    return build_frame(format_, frame);
}

}  // namespace groundgate::protocols::ccsds
