#include "protocols/protocol_stack.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "accessors/text_buffer.hpp"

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
    return read(bytes, sink, {});
}

bool ProtocolStack::read(ByteView bytes, PacketSink& sink, const Label& label) {
    const bool in_step = bytes.empty() || read_from(0, bytes, label, sink);
    if (!in_step) {
        reset(sink);
    }
    return in_step;
}

bool ProtocolStack::read_from(std::size_t depth, ByteView bytes, const Label& outer, PacketSink& sink) {
    if (depth == layers_.size()) {
        sink.on_packet(bytes, outer);
        return true;
    }
    Layer& layer = layers_[depth];
    if (layer.direction == Direction::write) {
        return read_from(depth + 1, bytes, outer, sink);
    }
    // Only the unfinished end of a read is copied, unless it continues an earlier one.
    const bool continues = !layer.pending.empty();
    ByteView rest = continues ? layer.pending.append(bytes) : bytes;
    bool in_step = true;
    while (in_step && !rest.empty()) {
        Label label = outer;
        Scan scan = layer.protocol->scan(rest, label);
        if (const auto* frame = std::get_if<Frame>(&scan)) {
            if (!frame->packet.empty()) {
                in_step = read_from(depth + 1, frame->packet, label, sink);
            } else if (!frame->is_filler) {
                sink.on_drop({.size = frame->size, .reason = DropReason::empty, .bytes = rest.substr(0, frame->size)});
            }
            rest.remove_prefix(frame->size);
        } else if (auto* drop = std::get_if<Drop>(&scan)) {
            drop->bytes = rest.substr(0, drop->size);
            sink.on_drop(*drop);
            in_step = !drop->out_of_step;
            rest.remove_prefix(drop->size);
        } else {
            break;
        }
    }
    if (continues) {
        layer.pending.erase(0, layer.pending.size() - rest.size());
        accessors::shrink_if_large(layer.pending);
    } else {
        layer.pending = rest;
    }
    return in_step;
}

void ProtocolStack::reset(PacketSink& sink) {
    for (Layer& layer : layers_) {
        if (const Bytes orphans = std::exchange(layer.pending, {}); !orphans.empty()) {
            sink.on_drop({.size = orphans.size(), .reason = DropReason::orphaned, .bytes = orphans});
        }
    }
}

ByteView ProtocolStack::unfinished() const {
    const auto layer = std::ranges::find_if(layers_, [](const Layer& own) { return !own.pending.empty(); });
    return layer != layers_.end() ? ByteView(layer->pending) : ByteView();
}

const QueryRules* ProtocolStack::query_rules() const {
    for (const Layer& layer : layers_) {
        if (const QueryRules* rules = layer.protocol->query_rules()) {
            return rules;
        }
    }
    return nullptr;
}

Bytes ProtocolStack::write(Bytes& packet, const Outgoing& outgoing) {
    const auto for_each_layer = [this](const auto& pass) {
        for (std::size_t depth = layers_.size(); depth-- > 0;) {
            if (const Layer& layer = layers_[depth]; layer.direction != Direction::read) {
                pass(*layer.protocol);
            }
        }
    };
    for_each_layer([&](Protocol& protocol) { protocol.edit(packet, outgoing); });
    for_each_layer([&](const Protocol& protocol) { protocol.seal(packet); });
    Bytes wire = packet;
    for_each_layer([&](const Protocol& protocol) { protocol.wrap(wire, outgoing); });
    if (wire.size() > accessors::max_packet_bytes) {
        throw ProtocolError(fmt::format("a frame has at most {} bytes", accessors::max_packet_bytes));
    }
    return wire;
}

}  // namespace groundgate::protocols
