#include "protocols/ccsds/tc_frames_protocol.hpp"

#include <utility>

#include <fmt/core.h>

#include "accessors/text.hpp"

namespace groundgate::protocols::ccsds {

TcFramesProtocol::TcFramesProtocol(NamedArguments& arguments)
    : format_{.scid = static_cast<std::uint64_t>(arguments.required_integer("scid", 0, 1023)),
              .vc = static_cast<int>(arguments.integer("vc", 0, 63).value_or(0)),
              .has_fecf = arguments.boolean("fecf", true),
              .map = std::optional<int>(arguments.integer("map", 0, 63)),
              .most_bytes = static_cast<std::size_t>(arguments.integer("length", 10, 1024).value_or(1024))} {
    if (arguments.boolean("cop1", false)) {
        read_cop1(arguments);
    }
}

void TcFramesProtocol::read_cop1(NamedArguments& arguments) {
    Cop1Rules& rules = cop1_.emplace();
    for (const std::string_view name : Fop1::Parameters::names) {
        const auto value = arguments.text(name);
        if (const std::string expected = value ? rules.parameters.set(name, *value) : ""; !expected.empty()) {
            arguments.refuse(name, expected);
        }
    }
    rules.starts_by_itself = arguments.choice("start", {"clcw", "manual"}) == 0;
    if (const std::string_view link = arguments.text("clcw").value_or(""); !accessors::is_nil_word(link)) {
        rules.clcw_link = accessors::to_upper(link);
    }
    if (const auto number = arguments.integer("number", 0, 255)) {
        next_number_ = static_cast<std::uint8_t>(*number);
    }
}

/// In a stream, the version and the spacecraft ID serve as a sync pattern.
void TcFramesProtocol::read(ByteView bytes, const Label& label, PacketSink& next) {
    constexpr std::size_t most_padding = 6;
    ByteView rest = pending_ += bytes;
    std::size_t skipped = 0;
    bool has_found = false;
    while (rest.size() >= skipped + tc_header_bytes) {
        const ByteView start = rest.substr(skipped);
        if (!starts_tc_frame(format_, start) && !label.is_whole) {
            ++skipped;
        } else if (!starts_tc_frame(format_, start) || tc_length_of(start) > start.size()) {
            break;
        } else {
            report_drop(next, rest.substr(0, std::exchange(skipped, 0)), DropReason::no_sync);
            take_frame(start.substr(0, tc_length_of(start)), label, next);
            rest = start.substr(tc_length_of(start));
            has_found = true;
        }
    }
    report_drop(next, rest.substr(0, skipped), DropReason::no_sync);
    if (label.is_whole && (!has_found || rest.size() > most_padding)) {
        report_drop(next, rest, DropReason::bad_frame,
                    fmt::format("{} bytes that start {} are no whole TC frame of spacecraft {}", rest.size(),
                                accessors::to_hex(rest.substr(0, tc_header_bytes)), format_.scid));
    }
    pending_.erase(0, pending_.size() - (label.is_whole ? 0 : rest.size() - skipped));
}

void TcFramesProtocol::take_frame(ByteView bytes, const Label& label, PacketSink& next) {
    auto parsed = parse_tc_frame(format_, bytes);
    if (auto* problem = std::get_if<std::string>(&parsed)) {
        report_drop(next, bytes, DropReason::bad_frame, std::move(*problem));
        return;
    }
    const auto& frame = std::get<TcFrame>(parsed);
    if (tc_channel_of(bytes) != format_.vc) {
        report_drop(next, bytes, DropReason::ignored, fmt::format("a TC frame of channel {}", tc_channel_of(bytes)));
        return;
    }
    if ((filter_ && !filter_(frame)) || frame.type == TcType::bc) {
        return;
    }
    std::string members = frame.type == TcType::ad
                              ? fmt::format(R"("vc":{},"frame_number":{})", format_.vc, frame.number)
                              : fmt::format(R"("vc":{},"bypass":true)", format_.vc);
    std::optional<ByteView> packet = frame.data;
    if (format_.map) {
        const std::uint8_t header = accessors::byte_at(frame.data, 0);
        members += fmt::format(R"(,"map":{})", header & 63);
        packet = maps_[header & 63].take(frame.data.substr(1), (header & first_segment_flag) != 0,
                                         (header & last_segment_flag) != 0, accessors::max_packet_bytes, next);
    }
    if (packet && !packet->empty()) {
        next.on_packet(*packet, with_extra(label, members, extra_));
    }
}

void TcFramesProtocol::finish(PacketSink& next) {
    report_drop(next, std::exchange(pending_, {}), DropReason::orphaned);
    for (auto& [map, segments] : std::exchange(maps_, {})) {
        segments.interrupt(next, "the stream ended before it did");
    }
}

void TcFramesProtocol::write(ByteView packet, std::vector<Bytes>& frames) {
    for (const Bytes& data : tc_data_for(format_, packet)) {
        const std::uint8_t number = cop1_ ? next_number_.value_or(0) : 0;
        frames.push_back(build_tc_frame(format_, {cop1_ ? TcType::ad : TcType::bd, number, data}));
        next_number_ = static_cast<std::uint8_t>(number + 1);
    }
}

}  // namespace groundgate::protocols::ccsds
