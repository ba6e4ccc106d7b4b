#include "protocols/terminated_protocol.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace groundgate::protocols {

Scan scan_to(ByteView pending, ByteView terminator, std::size_t start, const SyncPattern& sync) {
    const std::size_t end = pending.substr(0, max_frame).find(terminator, start);
    if (end != ByteView::npos) {
        return Frame{.size = end + terminator.size(), .packet = pending.substr(0, end + terminator.size())};
    }
    if (pending.size() < max_frame) {
        return NeedMore{};
    }
    Drop drop =
        sync.reject(DropReason::too_large, fmt::format("no end of frame within the cap of {} bytes", max_frame));
    drop.size = max_frame;
    return drop;
}

void TerminatedProtocol::read_terminators(Arguments& arguments) {
    write_terminator_ = arguments.bytes("write terminator");
    read_terminator_ = arguments.bytes("read terminator");
    arguments.required(read_terminator_.empty() ? std::nullopt : std::optional(true), "read terminator");
}

void TerminatedProtocol::read_framing(Arguments& arguments) {
    strips_ = arguments.boolean("strip").value_or(true);
    sync_ = SyncPattern::read(arguments);
}

Scan TerminatedProtocol::scan(ByteView pending, Label& label) {
    label.is_whole = true;
    if (auto unsynchronised = sync_.seek(pending)) {
        return std::move(*unsynchronised);
    }
    Scan result = scan_to(pending, read_terminator_, 0, sync_);
    if (auto* frame = std::get_if<Frame>(&result)) {
        frame->packet.remove_suffix(strips_ ? read_terminator_.size() : 0);
        frame->packet.remove_prefix(std::min(sync_.discard, frame->packet.size()));
    }
    return result;
}

void TerminatedProtocol::wrap(Bytes& bytes, const Outgoing& /*outgoing*/) const {
    sync_.wrap(bytes);
    const std::size_t size = bytes.size();
    // The search comes after appending, since the packet's last bytes and the terminator's first could also form an
    // early terminator.
    if (const std::size_t found = bytes.append(write_terminator_).find(write_terminator_);
        !write_terminator_.empty() && found < size) {
        throw ProtocolError(fmt::format("the packet holds its own terminator, at byte {}", found));
    }
}

}  // namespace groundgate::protocols
