#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "accessors/text.hpp"
#include "protocols/protocol_stack.hpp"

namespace groundgate::protocols {

/// A layer of a space link. Its frames and its packets do not pair up: one frame may hold many packets, and one packet
/// may take many frames. So it keeps its own buffers, and hands on what it finds rather than being scanned.
class FrameLayer : public Protocol {
public:
    /// Takes all of `bytes`.
    virtual void read(ByteView bytes, const Label& label, PacketSink& next) = 0;
    /// Ends the stream, and reports what is left over.
    virtual void finish(PacketSink& /*next*/) {}
    /// The start of a frame that waits for its rest.
    virtual ByteView unfinished() const { return {}; }
    /// Appends the frames that carry `packet`. Throws ProtocolError.
    virtual void write(ByteView packet, std::vector<Bytes>& frames) = 0;
    /// Why the layer cannot write with the arguments that it was given. Unless this is empty, write() is not called.
    virtual std::string_view obstacle_to_writing() const { return {}; }

    // Only a ProtocolStack can run such a layer.
    [[nodiscard]] Scan scan(ByteView /*pending*/, Label& /*label*/) final { refuse_use_alone(); }
    void wrap(Bytes& /*bytes*/, const Outgoing& /*outgoing*/) const final { refuse_use_alone(); }

protected:
    /// A copy of `label` for a whole packet, with `members` added to the JSON object in `extra`. The new `extra` points
    /// into `storage`.
    static Label with_extra(Label label, std::string_view members, std::string& storage) {
        storage = label.extra.size() > 2 ? label.extra.substr(0, label.extra.size() - 1) : "{";
        storage.append(storage.size() > 1 ? "," : "").append(members) += '}';
        label.extra = storage;
        label.is_whole = true;
        return label;
    }

private:
    [[noreturn]] static void refuse_use_alone() {
        throw ProtocolError("a protocol of the space link runs only in a ProtocolStack");
    }
};

/// Checks the order of two layers, of which `nearer` is listed first, and so is nearer the radio. Returns the error
/// message, or an empty string if the order is fine.
inline std::string misorder(std::string_view nearer, std::string_view farther) {
    const std::string first = accessors::to_upper(nearer);
    const std::string second = accessors::to_upper(farther);
    const bool is_wrong = first == "TC_FRAMES" ? second == "CLTU" : first.ends_with("_FRAMES") && second == "CADU";
    return is_wrong ? second + " goes before " + first + ": in both directions, the layer nearest the radio comes first"
                    : "";
}

/// Does nothing for no bytes.
inline void report_drop(PacketSink& sink, ByteView bytes, DropReason reason, std::string detail = "") {
    if (!bytes.empty()) {
        sink.on_drop({.size = bytes.size(), .reason = reason, .detail = std::move(detail), .bytes = bytes});
    }
}

}  // namespace groundgate::protocols
