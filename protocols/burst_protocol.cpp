#include "protocols/burst_protocol.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::protocols {

Scan BurstProtocol::scan(ByteView pending, Label& /*label*/) {
    if (auto unsynchronised = sync_.seek(pending)) {
        return std::move(*unsynchronised);
    }
    if (pending.size() <= sync_.discard) {
        return NeedMore{};
    }
    return Frame{.size = pending.size(), .packet = pending.substr(sync_.discard)};
}

FixedProtocol::FixedProtocol(Arguments& arguments, Definitions definitions)
    : definitions_(std::move(definitions)),
      id_size_(arguments.required(arguments.integer("minimum ID size", 0, max_frame), "minimum ID size")) {
    sync_.discard = arguments.integer("discard", 0, max_frame).value_or(0);
    sync_.pattern = arguments.bytes("sync pattern");
    reads_commands_ = !arguments.boolean("telemetry").value_or(!definitions_.reads_commands);
    sync_.fill = arguments.boolean("fill").value_or(false);
    unknown_is_error_ = arguments.boolean("unknown raise").value_or(false);
    if (!definitions_.identify) {
        throw ProtocolError("FIXED needs definitions; give --plugin and --target");
    }
}

Scan FixedProtocol::scan(ByteView pending, Label& label) {
    if (auto unsynchronised = sync_.seek(pending)) {
        return std::move(*unsynchronised);
    }
    if (pending.size() < std::max(id_size_, sync_.discard + 1)) {
        return NeedMore{};
    }
    const ByteView content = pending.substr(sync_.discard);
    const std::optional<Identity> identity = definitions_.identify(content, reads_commands_);
    if (!identity || identity->size == 0) {
        return unknown_is_error_
                   ? sync_.reject(DropReason::unidentified, "no definition matches the bytes that start " +
                                                                accessors::to_hex(content.substr(0, 16)))
                   : Scan(Frame{.size = pending.size(), .packet = content});
    }
    if (content.size() < identity->size) {
        return NeedMore{};
    }
    label.target = identity->target;
    label.packet = identity->packet;
    return Frame{.size = sync_.discard + identity->size, .packet = content.substr(0, identity->size)};
}

}  // namespace groundgate::protocols
