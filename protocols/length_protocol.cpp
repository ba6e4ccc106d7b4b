#include "protocols/length_protocol.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <fmt/core.h>

#include "accessors/bits.hpp"

namespace groundgate::protocols {
using accessors::Integer;

LengthProtocol::LengthProtocol(Arguments& arguments)
    : bit_offset_(arguments.integer("bit offset", 0, max_frame).value_or(0)),
      bit_size_(arguments.integer("bit size", 1, 64).value_or(16)),
      value_offset_(arguments.integer("value offset", -max_frame, max_frame).value_or(0)),
      bytes_per_count_(arguments.integer("bytes per count", 1, max_frame).value_or(1)),
      order_(arguments.byte_order("byte order").value_or(accessors::ByteOrder::big_endian)) {
    sync_.discard = arguments.integer("discard", 0, max_frame).value_or(0);
    sync_.pattern = arguments.bytes("sync pattern");
    max_length_ = arguments.integer("max length", 0, std::numeric_limits<std::int64_t>::max());
    sync_.fill = arguments.boolean("fill").value_or(false);

    const accessors::ByteSpan span = accessors::byte_span(bit_offset_, bit_size_, order_);
    if (span.first < 0) {
        throw ProtocolError("the little-endian length field would reach before byte 0");
    }
    field_end_ = span.end;
}

Scan LengthProtocol::scan(ByteView pending, Label& label) {
    label.is_whole = true;
    if (auto unsynchronised = sync_.seek(pending)) {
        return std::move(*unsynchronised);
    }
    if (pending.size() < field_end_) {
        return NeedMore{};
    }
    const std::uint64_t length = accessors::read_bits(pending, bit_offset_, bit_size_, order_);
    if (max_length_ && length > *max_length_) {
        return sync_.reject(DropReason::bad_length,
                            fmt::format("length {} is above the maximum, {}", length, *max_length_));
    }
    const Integer size = Integer{length} * bytes_per_count_ + value_offset_;
    if (size > max_frame) {
        return sync_.reject(DropReason::too_large,
                            fmt::format("length {} makes a frame larger than the cap of {} bytes", length, max_frame));
    }
    const std::size_t header = std::max({field_end_, sync_.discard, sync_.pattern.size()});
    if (size < static_cast<Integer>(header)) {
        return sync_.reject(
            DropReason::bad_length,
            fmt::format("length {} makes a frame shorter than its own header of {} bytes", length, header));
    }
    const auto frame_size = static_cast<std::size_t>(size);
    if (pending.size() < frame_size) {
        return NeedMore{};
    }
    return Frame{.size = frame_size, .packet = pending.substr(sync_.discard, frame_size - sync_.discard)};
}

void LengthProtocol::edit(Bytes& packet, const Outgoing& /*outgoing*/) {
    sync_.edit(packet);
    if (sync_.fill && !field_is_discarded()) {
        fill_field(packet, sync_.discard);
    }
}

void LengthProtocol::wrap(Bytes& bytes, const Outgoing& /*outgoing*/) const {
    sync_.wrap(bytes);
    if (sync_.fill && field_is_discarded()) {
        fill_field(bytes, 0);
    }
}

bool LengthProtocol::field_is_discarded() const {
    return accessors::byte_span(bit_offset_, bit_size_, order_).first < static_cast<std::int64_t>(sync_.discard);
}

void LengthProtocol::fill_field(Bytes& bytes, std::size_t missing) const {
    const std::size_t size = bytes.size() + missing;
    const std::int64_t counted = static_cast<std::int64_t>(size) - value_offset_;
    if (size < field_end_ || counted < 0) {
        throw ProtocolError(fmt::format("a frame of {} bytes is too short for its length field", size));
    }
    if (counted % bytes_per_count_ != 0) {
        throw ProtocolError(
            fmt::format("a frame of {} bytes has no length in units of {} bytes", size, bytes_per_count_));
    }
    const auto length = static_cast<std::uint64_t>(counted / bytes_per_count_);
    const auto fits = static_cast<std::uint64_t>(integer_range(accessors::DataType::unsigned_int, bit_size_).highest);
    if (const std::uint64_t largest = std::min(fits, max_length_.value_or(fits)); length > largest) {
        throw ProtocolError(fmt::format("length {} is above the largest that the field takes, {}", length, largest));
    }
    accessors::write_bits(bytes, bit_offset_ - static_cast<std::int64_t>(missing) * 8, bit_size_, order_, length);
}

}  // namespace groundgate::protocols
