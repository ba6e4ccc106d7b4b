#include "protocols/ccsds/frames_protocol.hpp"

#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "accessors/value_text.hpp"

namespace groundgate::protocols::ccsds {
namespace {

constexpr std::int64_t largest_space_packet = 65542;

bool has_data_for_us(const TransferFrame& frame) {
    const bool is_control = frame.protocol >= DataProtocol::cop_1 && frame.protocol <= DataProtocol::security;
    return !is_control && frame.rule != DataRule::stream;
}

/// A hint to add to the error, since a wrong argument of the link is a likely cause.
std::string advice_on(ByteView frame, FrameFault fault) {
    if (frame.starts_with("\x1A\xCF\xFC\x1D")) {
        return "; it starts with a marker, so put CADU first";
    }
    switch (fault) {
        case FrameFault::version:
            return "; TM_FRAMES have 0 and AOS_FRAMES 1, and if it varies, see length= and CADU's randomize=";
        case FrameFault::layout:
            return "; if that is usual, see insert=, fhec= and ignore=";
        case FrameFault::fecf:
            return "; if that is usual, see length=, and whether the station strips the FECF";
        default:
            return "";
    }
}

}  // namespace

FramesProtocol::FramesProtocol(FrameKind kind, NamedArguments& arguments)
    : format_(FrameFormat::read(kind, arguments)),
      stored_(arguments.channels("stored", format_.highest_channel())),
      rules_{.most_packet_bytes =
                 static_cast<std::size_t>(arguments.integer("max_packet", 7, max_frame).value_or(largest_space_packet)),
             .strips_encapsulation = arguments.boolean("strip", false)},
      packer_(format_,
              static_cast<int>(
                  arguments.integer("vc", 0, std::min(format_.highest_channel(), idle_channel - 1)).value_or(0))) {}

void FramesProtocol::read(ByteView bytes, const Label& label, PacketSink& next) {
    const Context context{label, next, status_for(next)};
    const bool continues = !pending_.empty();
    const ByteView all = continues ? pending_.append(bytes) : bytes;
    const ByteView rest = format_.kind == FrameKind::uslp ? take_uslp(all, context) : take_fixed(all, context);
    // One message of the wrong size must not put all those after it out of step.
    if (label.is_whole && !rest.empty()) {
        context.status.reject(
            next, rest, FrameFault::length,
            fmt::format(
                "a frame of {} bytes came, and {} is {}", rest.size(),
                format_.kind == FrameKind::uslp ? "it states more, though length=" : "length=", format_.length));
        pending_.clear();
    } else if (continues) {
        pending_.erase(0, pending_.size() - rest.size());
    } else {
        pending_ = rest;
    }
}

ByteView FramesProtocol::take_fixed(ByteView bytes, const Context& context) {
    if (context.label.is_whole && bytes.size() % format_.length != 0) {
        return bytes;
    }
    for (; bytes.size() >= format_.length; bytes.remove_prefix(format_.length)) {
        take_frame(bytes.substr(0, format_.length), context);
    }
    return bytes;
}

/// A frame states its own length. In a stream, its version and spacecraft ID serve as a sync pattern.
ByteView FramesProtocol::take_uslp(ByteView bytes, const Context& context) {
    std::size_t skipped = 0;
    while (bytes.size() >= skipped + uslp_length_bytes) {
        const auto stated = uslp_length_of(format_, bytes.substr(skipped));
        const auto* length = std::get_if<std::size_t>(&stated);
        if (length == nullptr && context.label.is_whole) {
            const FrameFault fault = std::get<FrameFault>(stated);
            context.status.reject(context.next, bytes, fault,
                                  fmt::format("a frame that starts {} has another {}",
                                              accessors::to_hex(bytes.substr(0, uslp_length_bytes)),
                                              frame_fault_names[static_cast<std::size_t>(fault)]));
            return {};
        }
        if (length == nullptr) {
            ++skipped;
            ++skipped_bytes_;
        } else if (bytes.size() < skipped + *length) {
            break;
        } else {
            report_drop(context.next, bytes.substr(0, skipped), DropReason::no_sync);
            take_frame(bytes.substr(skipped, *length), context);
            bytes.remove_prefix(std::exchange(skipped, 0) + *length);
        }
    }
    report_drop(context.next, bytes.substr(0, skipped), DropReason::no_sync);
    return bytes.substr(skipped);
}

void FramesProtocol::take_frame(ByteView bytes, const Context& context) {
    auto parsed = parse_frame(format_, bytes);
    if (auto* bad = std::get_if<BadFrame>(&parsed)) {
        context.status.reject(
            context.next, bytes, bad->fault,
            bad->detail + (channels_.empty() || bad->fault == FrameFault::layout ? advice_on(bytes, bad->fault) : ""));
        return;
    }
    const auto& frame = std::get<TransferFrame>(parsed);
    DownlinkStatus::Channel& counts = context.status.channels[frame.vc];
    Channel& channel = channels_[{frame.vc, frame.is_expedited}];
    ++counts.frames;
    if (frame.count_bits == 0) {
        follow_faults(channel, context);
    }
    const bool is_repeat =
        frame.vc != idle_channel && frame.count_bits != 0 && !follow_count(frame, bytes, channel, counts, context.next);
    last_channel_ = is_repeat ? last_channel_ : &channel;
    // A repeat that arrives after a newer frame of another channel has an outdated CLCW.
    if (last_channel_ == &channel) {
        take_clcw(frame, context);
    }
    if (is_repeat) {
        ++counts.repeats;
    } else if (frame.protocol == DataProtocol::idle) {
        ++counts.idle_frames;
    } else if (format_.ignored_channels[frame.vc] || !has_data_for_us(frame)) {
        ++counts.unread_frames;
    } else {
        take_data(frame, channel.maps[frame.map], counts, context);
    }
}

/// A frame that was recorded and played back has an outdated CLCW, which must not acknowledge a command.
void FramesProtocol::take_clcw(const TransferFrame& frame, const Context& context) const {
    const bool is_live = !frame.is_replay && !stored_[frame.vc] && !context.label.stored;
    if (const auto clcw = frame.ocf && is_live ? Clcw::from_word(*frame.ocf) : std::nullopt) {
        ++context.status.clcws;
        if (context.status.on_clcw) {
            context.status.on_clcw(*clcw);
        }
    }
}

void FramesProtocol::follow_faults(Channel& channel, const Context& context) const {
    const DownlinkStatus& status = context.status;
    const std::uint64_t faults =
        std::accumulate(status.bad_frames.begin(), status.bad_frames.end(), status.lock_losses + skipped_bytes_);
    if (std::exchange(channel.faults_at_last_frame, faults) != faults) {
        channel.interrupt(context.next, "a frame that may have been one of its own was lost");
    }
}

bool FramesProtocol::follow_count(const TransferFrame& frame, ByteView bytes, Channel& channel,
                                  DownlinkStatus::Channel& counts, PacketSink& next) {
    const std::uint64_t highest = (std::uint64_t{1} << frame.count_bits) - 1;
    const std::uint64_t skipped = channel.last_count ? (frame.count - *channel.last_count - 1) & highest : 0;
    if (skipped == highest && bytes == channel.last_frame) {
        return false;
    }
    channel.last_count = frame.count;
    channel.last_frame = bytes;
    if (skipped != 0) {
        // A wide count that seems to go back has been reset, so the size of the gap is unknown. An 8-bit count can
        // really go most of the way round during a fade.
        const bool is_known = frame.count_bits == 8 ? skipped < highest : skipped <= highest / 2;
        ++counts.gaps;
        counts.missing += is_known ? skipped : 0;
        channel.interrupt(
            next, fmt::format("frames of virtual channel {} are missing before count {}", frame.vc, frame.count));
    }
    return true;
}

void FramesProtocol::take_data(const TransferFrame& frame, Map& map, DownlinkStatus::Channel& counts,
                               const Context& context) {
    accessors::append_integer(members_ = R"("vc":)", frame.vc);
    if (format_.kind == FrameKind::uslp) {
        accessors::append_integer(members_ += R"(,"map":)", frame.map);
    }
    if (frame.count_bits != 0) {
        accessors::append_integer(members_ += R"(,"frame_count":)", frame.count);
    }
    members_ += frame.is_replay ? R"(,"replay":true)" : "";
    Label label = with_extra(context.label, members_, extra_);
    label.stored = label.stored || stored_[frame.vc];
    const PacketExtractor::Output output{rules_, context.next, label, counts.packets};
    if (frame.rule == DataRule::spanning_packets) {
        map.packets.take_spanning(frame.data, frame.pointer, output);
        return;
    }
    using enum DataRule;
    const bool is_first = frame.rule == unit_start || frame.rule == first_segment || frame.rule == whole;
    const bool is_last = frame.pointer || frame.rule == last_segment || frame.rule == whole;
    const auto unit = map.segments.take(frame.data.substr(0, frame.pointer ? *frame.pointer + 1 : frame.data.size()),
                                        is_first, is_last, rules_.most_packet_bytes, context.next);
    if (unit && frame.protocol == DataProtocol::packets) {
        PacketExtractor::take_whole(*unit, output);
    } else if (unit && !unit->empty()) {
        ++counts.packets;
        context.next.on_packet(*unit, label);
    }
}

void FramesProtocol::Channel::interrupt(PacketSink& sink, std::string_view why) {
    for (auto& [number, map] : maps) {
        map.packets.interrupt(sink, why);
        map.segments.interrupt(sink, why);
    }
}

void FramesProtocol::finish(PacketSink& next) {
    report_drop(next, std::exchange(pending_, {}), DropReason::orphaned);
    last_channel_ = nullptr;
    for (auto& [number, channel] : std::exchange(channels_, {})) {
        channel.interrupt(next, "the stream ended before it did");
    }
}

void FramesProtocol::write(ByteView packet, std::vector<Bytes>& frames) {
    // A format without room throws here, before the packer has taken anything.
    packer_.capacity(false);
    packer_.add(packet);
    while (packer_.waiting() > 0) {
        frames.push_back(packer_.next_frame());
    }
}

}  // namespace groundgate::protocols::ccsds
