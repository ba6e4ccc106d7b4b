#include "protocols/kiss_protocol.hpp"

#include <utility>

#include <fmt/core.h>

#include "protocols/big_endian.hpp"

namespace groundgate::protocols {
namespace {

constexpr char kiss_end = '\xC0';
constexpr char kiss_escape = '\xDB';
constexpr char kiss_escaped_end = '\xDC';
constexpr char kiss_escaped_escape = '\xDD';

/// False if FESC is followed by anything but TFEND or TFESC.
bool unescape_kiss(ByteView escaped, Bytes& frame) {
    frame.clear();
    for (std::size_t index = 0; index < escaped.size(); ++index) {
        if (escaped[index] != kiss_escape) {
            frame += escaped[index];
            continue;
        }
        ++index;
        if (index == escaped.size() || (escaped[index] != kiss_escaped_end && escaped[index] != kiss_escaped_escape)) {
            return false;
        }
        frame += escaped[index] == kiss_escaped_end ? kiss_end : kiss_escape;
    }
    return true;
}

}  // namespace

KissProtocol::KissProtocol(NamedArguments& arguments)
    : port_(arguments.integer("port", 0, 15)), takes_timestamps_(arguments.boolean("timestamps", false)) {}

void KissProtocol::read(ByteView bytes, const Label& label, PacketSink& next) {
    while (!bytes.empty()) {
        const ByteView piece = bytes.substr(0, bytes.find(kiss_end));
        bytes.remove_prefix(piece.size());
        if (has_seen_start_) {
            escaped_ += piece;
        } else {
            report_drop(next, piece, DropReason::no_sync);
        }
        if (escaped_.size() > most_frame_bytes) {
            report_drop(next, std::exchange(escaped_, {}), DropReason::too_large);
            has_seen_start_ = false;
        }
        if (!bytes.empty()) {
            bytes.remove_prefix(1);
            has_seen_start_ = true;
            if (!escaped_.empty()) {
                take_frame(label, next);
                escaped_.clear();
            }
        }
    }
    // The next datagram must not complete a frame whose end was lost.
    if (label.is_whole && !escaped_.empty()) {
        finish(next);
    }
}

void KissProtocol::take_frame(const Label& label, PacketSink& next) {
    constexpr int data_command = 0;
    constexpr int timestamp_command = 9;  // gr-satellites: milliseconds since 1970, in 8 bytes.
    constexpr std::uint64_t latest_millisecond = 8'800'000'000'000;
    const std::optional<accessors::Time> time = std::exchange(time_, std::nullopt);
    if (!unescape_kiss(escaped_, frame_)) {
        report_drop(next, escaped_, DropReason::bad_frame, "in a KISS frame, DB is followed by neither DC nor DD");
        return;
    }
    const int port = accessors::byte_at(frame_, 0) >> 4;
    const int command = accessors::byte_at(frame_, 0) & 0x0F;
    if (command == timestamp_command && takes_timestamps_ && frame_.size() == 9 &&
        number_at(frame_, 1, 8) <= latest_millisecond) {
        time_ = {static_cast<std::int64_t>(number_at(frame_, 1, 8)) * 1'000'000};
    }
    if (command != data_command) {
        return;
    }
    if (port != port_.value_or(port) || frame_.size() == 1) {
        report_drop(next, escaped_, frame_.size() == 1 ? DropReason::empty : DropReason::ignored,
                    fmt::format("a frame on port {}", port));
        return;
    }
    Label own = with_extra(label, fmt::format(R"("kiss_port":{})", port), extra_);
    own.time = time ? time : own.time;
    next.on_packet(ByteView(frame_).substr(1), own);
}

void KissProtocol::finish(PacketSink& next) {
    report_drop(next, std::exchange(escaped_, {}), DropReason::orphaned);
    has_seen_start_ = false;
    time_.reset();
}

void KissProtocol::write(ByteView packet, std::vector<Bytes>& frames) {
    Bytes& frame = frames.emplace_back(1, kiss_end);
    for (const char byte : static_cast<char>(port_.value_or(0) << 4) + Bytes(packet)) {
        if (byte == kiss_end || byte == kiss_escape) {
            (frame += kiss_escape) += byte == kiss_end ? kiss_escaped_end : kiss_escaped_escape;
        } else {
            frame += byte;
        }
    }
    if (frame.size() - 1 > most_frame_bytes) {
        throw ProtocolError(fmt::format("a KISS frame has at most {} bytes", most_frame_bytes));
    }
    frame += kiss_end;
}

}  // namespace groundgate::protocols
