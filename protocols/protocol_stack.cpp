#include "protocols/protocol_stack.hpp"

#include <utility>

#include <fmt/core.h>

namespace groundgate::protocols {

void ProtocolStack::add(std::unique_ptr<Protocol> protocol, Direction direction) {
    layers_.push_back({.protocol = std::move(protocol), .direction = direction});
}

void ProtocolStack::reverse_directions() {
    for (Layer& layer : layers_) {
        if (layer.direction != Direction::read_write) {
            layer.direction = layer.direction == Direction::read ? Direction::write : Direction::read;
        }
    }
}

bool ProtocolStack::read(ByteView bytes, PacketSink& sink) {
    const bool in_step = bytes.empty() || read_from(0, bytes, sink);
    if (!in_step) {
        reset(sink);
    }
    return in_step;
}

bool ProtocolStack::read_from(std::size_t depth, ByteView bytes, PacketSink& sink) {
    if (depth == layers_.size()) {
        sink.on_packet(bytes);
        return true;
    }
    Layer& layer = layers_[depth];
    if (layer.direction == Direction::write) {
        return read_from(depth + 1, bytes, sink);
    }
    // Only the unfinished end of a read is copied, unless it continues an earlier one.
    const bool continues = !layer.pending.empty();
    ByteView rest = continues ? layer.pending.append(bytes) : bytes;
    bool in_step = true;
    while (in_step && !rest.empty()) {
        const Scan scan = layer.protocol->scan(rest);
        if (const auto* frame = std::get_if<Frame>(&scan)) {
            if (frame->packet.empty()) {
                sink.on_drop({.size = frame->size, .reason = DropReason::empty});
            } else {
                in_step = read_from(depth + 1, frame->packet, sink);
            }
            rest.remove_prefix(frame->size);
        } else if (const auto* drop = std::get_if<Drop>(&scan)) {
            sink.on_drop(*drop);
            in_step = !drop->out_of_step;
            rest.remove_prefix(drop->size);
        } else {
            break;
        }
    }
    if (continues) {
        layer.pending.erase(0, layer.pending.size() - rest.size());
    } else {
        layer.pending = rest;
    }
    return in_step;
}

void ProtocolStack::reset(PacketSink& sink) {
    for (Layer& layer : layers_) {
        if (const Bytes orphans = std::exchange(layer.pending, {}); !orphans.empty()) {
            sink.on_drop({.size = orphans.size(), .reason = DropReason::orphaned});
        }
    }
}

Bytes ProtocolStack::write(Bytes& packet) const {
    const auto apply = [this](void (Protocol::*pass)(Bytes&) const, Bytes& bytes) {
        for (std::size_t depth = layers_.size(); depth-- > 0;) {
            if (const Layer& layer = layers_[depth]; layer.direction != Direction::read) {
                (*layer.protocol.*pass)(bytes);
            }
        }
    };
    apply(&Protocol::edit, packet);
    Bytes wire = packet;
    apply(&Protocol::wrap, wire);
    if (wire.size() > accessors::max_packet_bytes) {
        throw ProtocolError(fmt::format("a frame has at most {} bytes", accessors::max_packet_bytes));
    }
    return wire;
}

}  // namespace groundgate::protocols
