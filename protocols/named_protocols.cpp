#include "protocols/named_protocols.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "protocols/big_endian.hpp"

namespace groundgate::protocols {
namespace {

constexpr std::uint8_t stored_flag = 0x80;
constexpr std::uint8_t extra_flag = 0x40;

/// Takes a record's fields in turn, up to the first that is not all there or is too long.
struct Fields : FieldReader {
    std::size_t max_length;
    std::optional<std::size_t> excess;

    ByteView sized(std::size_t length_size) {
        const std::size_t size = number(length_size);
        if (length_size > 1 && size > max_length) {
            excess = size;
            is_cut_short = true;
        }
        return take(size);
    }
};

void append_sized(Bytes& out, ByteView content, std::size_t length_size) {
    append_number(out, content.size(), length_size);
    out += content;
}

}  // namespace

// sync | flags:1 | [length:4 extra] | seconds:4 microseconds:4 | length:1 target | length:1 packet | length:4 bytes
PreidentifiedProtocol::PreidentifiedProtocol(Arguments& arguments)
    : sync_{.pattern = arguments.bytes("sync pattern")},
      max_length_(std::min(arguments.integer("max length", 0, std::int64_t{1} << 32).value_or(max_frame), max_frame)) {
    arguments.word();
}

Scan PreidentifiedProtocol::scan(ByteView pending, Label& label) {
    if (auto unsynchronised = sync_.seek(pending)) {
        return std::move(*unsynchronised);
    }
    Fields fields{{pending.substr(sync_.pattern.size())}, max_length_, std::nullopt};
    const std::uint64_t flags = fields.number(1);
    label.is_whole = true;
    label.stored = (flags & stored_flag) != 0;
    label.extra = (flags & extra_flag) != 0 ? fields.sized(4) : "";
    const std::uint64_t seconds = fields.number(4);
    label.time = {static_cast<std::int64_t>((seconds * 1'000'000 + fields.number(4)) * 1000)};
    label.target = fields.sized(1);
    label.packet = fields.sized(1);
    const ByteView packet = fields.sized(4);
    if (fields.excess) {
        return sync_.reject(DropReason::bad_length,
                            fmt::format("length {} is above the maximum, {}", *fields.excess, max_length_));
    }
    return fields.is_cut_short ? Scan(NeedMore{})
                               : Frame{.size = pending.size() - fields.rest.size(), .packet = packet};
}

void PreidentifiedProtocol::wrap(Bytes& bytes, const Outgoing& outgoing) const {
    const Label& label = outgoing.label;
    const auto microseconds = static_cast<std::uint64_t>(label.time.value_or(accessors::Time{}).nanoseconds / 1000);
    Bytes record = sync_.pattern;
    append_number(record, (label.stored ? stored_flag : 0) | (label.extra.empty() ? 0 : extra_flag), 1);
    if (!label.extra.empty()) {
        append_sized(record, label.extra, 4);
    }
    append_number(record, microseconds / 1'000'000, 4);
    append_number(record, microseconds % 1'000'000, 4);
    append_sized(record, label.target.empty() ? "UNKNOWN" : label.target, 1);
    append_sized(record, label.packet.empty() ? "UNKNOWN" : label.packet, 1);
    append_sized(record, bytes, 4);
    bytes = std::move(record);
}

IgnorePacketProtocol::IgnorePacketProtocol(Arguments& arguments, Definitions definitions)
    : definitions_(std::move(definitions)),
      target_(accessors::to_upper(arguments.word())),
      packet_(accessors::to_upper(arguments.word())) {
    if (packet_.empty() || !definitions_.identify) {
        throw ProtocolError(packet_.empty() ? "IGNORE_PACKET takes a target and a packet"
                                            : "IGNORE_PACKET needs definitions; give --plugin and --target");
    }
    if (definitions_.has_packet && !definitions_.has_packet(target_, packet_)) {
        throw ProtocolError(fmt::format("there is no packet {} {} to ignore", target_, packet_));
    }
}

Scan IgnorePacketProtocol::scan(ByteView pending, Label& label) {
    const auto identity = label.packet.empty() || label.packet == "UNKNOWN"
                              ? definitions_.identify(pending, definitions_.reads_commands)
                              : Identity{label.target, label.packet};
    if (identity && identity->target == target_ && identity->packet == packet_) {
        return Drop{.size = pending.size(), .reason = DropReason::ignored};
    }
    return Frame{.size = pending.size(), .packet = pending};
}

void IgnorePacketProtocol::edit(Bytes& /*packet*/, const Outgoing& outgoing) {
    if (outgoing.label.target == target_ && outgoing.label.packet == packet_) {
        throw IgnoredPacket("IGNORE_PACKET keeps it from the link");
    }
}

}  // namespace groundgate::protocols
