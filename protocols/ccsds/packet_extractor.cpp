#include "protocols/ccsds/packet_extractor.hpp"

#include <utility>

#include <fmt/core.h>

#include "accessors/text_buffer.hpp"
#include "protocols/big_endian.hpp"

namespace groundgate::protocols::ccsds {
namespace {

/// What the first bytes of a packet tell.
struct PacketStart {
    bool is_valid = true;
    bool is_idle = false;
    std::size_t size = 0;  ///< 0 until its header is whole.
    std::size_t encapsulation_bytes = 0;
};

/// A space packet:
///   version:3=0 type:1 secondary header:1 APID:11 | sequence:16 | length of the rest, less one:16
/// An encapsulation packet:
///   version:3=7 protocol:3 length of length:2 | 0, 1, 3 or 7 bytes that end in the whole length
PacketStart read_packet_start(ByteView bytes) {
    constexpr std::uint64_t idle_apid = 0x7FF;
    const std::uint8_t first = accessors::byte_at(bytes, 0);
    if (first >> 5 == 0) {
        return {.is_idle = bytes.size() >= 2 && (number_at(bytes, 0, 2) & idle_apid) == idle_apid,
                .size = bytes.size() >= 6 ? number_at(bytes, 4, 2) + 7 : 0};
    }
    const std::size_t header = std::size_t{1} << (first & 3);
    PacketStart start{.is_valid = first >> 5 == 7, .is_idle = first >> 2 == 0b111000, .encapsulation_bytes = header};
    if (start.is_valid && bytes.size() >= header) {
        start.size = header == 1 ? 1 : number_at(bytes, header / 2, header / 2);
        start.is_valid = start.size >= header && (header > 1 || start.is_idle);
    }
    return start;
}

void deliver_packet(ByteView packet, const PacketStart& start, const PacketExtractor::Output& output) {
    const ByteView content = packet.substr(output.rules.strips_encapsulation ? start.encapsulation_bytes : 0);
    if (start.is_idle) {
        return;
    }
    if (packet.size() > output.rules.most_packet_bytes || content.empty()) {
        report_drop(output.sink, packet, content.empty() ? DropReason::empty : DropReason::too_large);
        return;
    }
    ++output.packets;
    output.sink.on_packet(content, output.label);
}

/// If these bytes can never become a packet, reports them as dropped, and returns false.
bool can_become_packet(ByteView bytes, const PacketStart& start, const PacketExtractor::Output& output) {
    if (!start.is_valid) {
        report_drop(output.sink, bytes, DropReason::bad_length,
                    fmt::format("{} is the start of no space packet or encapsulation packet",
                                accessors::to_hex(bytes.substr(0, 6))));
    } else if (start.size > output.rules.most_packet_bytes && start.size > bytes.size()) {
        report_drop(
            output.sink, start.is_idle ? "" : bytes, DropReason::too_large,
            fmt::format("a packet has {} bytes, and max_packet= is {}", start.size, output.rules.most_packet_bytes));
    } else {
        return true;
    }
    return false;
}

/// Delivers the whole packets in `data`, and returns the incomplete one at its end, if any.
ByteView deliver_packets(ByteView data, const PacketExtractor::Output& output) {
    while (!data.empty()) {
        const PacketStart start = read_packet_start(data);
        if (!can_become_packet(data, start, output)) {
            return {};
        }
        if (start.size == 0 || start.size > data.size()) {
            break;
        }
        deliver_packet(data.substr(0, start.size), start, output);
        data.remove_prefix(start.size);
    }
    return data;
}

void report_incomplete(PacketSink& sink, ByteView bytes, std::string_view why) {
    report_drop(sink, bytes, DropReason::incomplete, fmt::format("{} bytes of a packet: {}", bytes.size(), why));
}

constexpr std::string_view missing_start = "the frame with its start did not come";

}  // namespace

void PacketExtractor::take_spanning(ByteView data, std::optional<std::size_t> first_header, const Output& output) {
    const ByteView rest_of_earlier = data.substr(0, first_header.value_or(data.size()));
    if (!partial_.empty()) {
        continue_packet(rest_of_earlier, first_header.has_value(), output);
    } else if (!rest_of_earlier.empty()) {
        report_incomplete(output.sink, rest_of_earlier, missing_start);
    }
    if (first_header) {
        partial_ = deliver_packets(data.substr(*first_header), output);
    }
}

/// Where the first header pointer and the packet's length field disagree, the pointer wins. Following a wrong length
/// would cut false packets out of all the frames after it.
void PacketExtractor::continue_packet(ByteView more, bool must_end, const Output& output) {
    const PacketStart start = read_packet_start(partial_ += more);
    if (!can_become_packet(partial_, start, output)) {
        partial_.clear();
    } else if (start.size == partial_.size()) {
        deliver_packet(partial_, start, output);
        partial_.clear();
        accessors::shrink_if_large(partial_);
    } else if (must_end || (start.size != 0 && start.size < partial_.size())) {
        // No frame is missing, so unless the packet was only fill, the frames are probably being misread.
        report_drop(
            output.sink, start.is_idle ? "" : ByteView(partial_), DropReason::bad_length,
            "a packet's length and the next frame's pointer disagree; if that is usual, see fecf=, ocf= and insert=");
        partial_.clear();
    }
}

void PacketExtractor::take_whole(ByteView data, const Output& output) {
    if (const ByteView rest = deliver_packets(data, output); !rest.empty()) {
        report_incomplete(output.sink, rest, "it is longer than what carries it");
    }
}

void PacketExtractor::interrupt(PacketSink& sink, std::string_view why) {
    if (const Bytes begun = std::exchange(partial_, {}); !begun.empty() && !read_packet_start(begun).is_idle) {
        report_incomplete(sink, begun, why);
    }
}

std::optional<ByteView> SegmentJoiner::take(ByteView segment, bool is_first, bool is_last, std::size_t most_bytes,
                                            PacketSink& sink) {
    if (is_first) {
        interrupt(sink, "its last segment did not come");
    } else if (!has_begun_) {
        report_incomplete(sink, segment, missing_start);
        return std::nullopt;
    }
    has_begun_ = !is_last;
    if (is_first && is_last) {
        return segment;
    }
    unit_ += segment;
    if (unit_.size() > most_bytes) {
        report_drop(sink, std::exchange(unit_, {}), DropReason::too_large);
        has_begun_ = false;
        return std::nullopt;
    }
    return is_last ? std::optional<ByteView>(unit_) : std::nullopt;
}

void SegmentJoiner::interrupt(PacketSink& sink, std::string_view why) {
    if (std::exchange(has_begun_, false)) {
        report_incomplete(sink, unit_, why);
    }
    unit_.clear();
    accessors::shrink_if_large(unit_);
}

}  // namespace groundgate::protocols::ccsds
