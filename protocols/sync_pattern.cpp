#include "protocols/sync_pattern.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace groundgate::protocols {

SyncPattern SyncPattern::read(Arguments& arguments) {
    SyncPattern sync;
    sync.discard = arguments.integer("discard", 0, max_frame).value_or(0);
    sync.pattern = arguments.bytes("sync pattern");
    sync.fill = arguments.boolean("fill").value_or(false);
    return sync;
}

std::optional<Scan> SyncPattern::seek(ByteView pending) const {
    if (pending.starts_with(pattern)) {
        return std::nullopt;
    }
    std::size_t start = pending.find(pattern);
    if (start == ByteView::npos) {
        // The last bytes may be the start of a pattern whose end has yet to arrive.
        start = pending.size() - std::min(pending.size(), pattern.size() - 1);
        while (!pattern.starts_with(pending.substr(start))) {
            ++start;
        }
    }
    if (start == 0) {
        return NeedMore{};
    }
    return Drop{.size = start, .reason = DropReason::no_sync};
}

void SyncPattern::edit(Bytes& packet) const {
    if (!fill || discard >= pattern.size()) {
        return;
    }
    const ByteView inside = ByteView(pattern).substr(discard);
    if (packet.size() < inside.size()) {
        throw ProtocolError(fmt::format("a packet of {} bytes has no room for the sync pattern", packet.size()));
    }
    packet.replace(0, inside.size(), inside);
}

void SyncPattern::wrap(Bytes& bytes) const {
    if (fill) {
        Bytes header = pattern;
        header.resize(discard);
        bytes.insert(0, header);
    }
}

}  // namespace groundgate::protocols
