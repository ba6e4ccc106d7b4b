#include "protocols/protocol_stack.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "accessors/text_buffer.hpp"
#include "protocols/frame_layer.hpp"

namespace groundgate::protocols {

/// Takes what a FrameLayer finds to the layer after it.
class ProtocolStack::Relay final : public PacketSink {
public:
    Relay(ProtocolStack& stack, std::size_t depth, PacketSink& sink) : stack_(stack), depth_(depth), sink_(sink) {}

    void on_packet(ByteView packet, const Label& label) override {
        is_in_step_ = is_in_step_ && stack_.read_from(depth_, packet, label, sink_);
    }
    void on_drop(const Drop& drop) override { sink_.on_drop(drop); }
    ccsds::DownlinkStatus* downlink() override { return sink_.downlink(); }

    bool is_in_step() const { return is_in_step_; }

private:
    ProtocolStack& stack_;
    std::size_t depth_;
    PacketSink& sink_;
    bool is_in_step_ = true;
};

void ProtocolStack::add(std::unique_ptr<Protocol> protocol, Direction direction) {
    auto* frames = dynamic_cast<FrameLayer*>(protocol.get());
    layers_.push_back({.protocol = std::move(protocol), .direction = direction, .frames = frames});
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
    if (layer.frames != nullptr) {
        Relay relay(*this, depth + 1, sink);
        layer.frames->read(bytes, outer, relay);
        return relay.is_in_step();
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
    for (std::size_t depth = 0; depth < layers_.size(); ++depth) {
        Layer& layer = layers_[depth];
        if (layer.frames != nullptr && layer.direction != Direction::write) {
            Relay relay(*this, depth + 1, sink);
            layer.frames->finish(relay);
        }
        report_drop(sink, std::exchange(layer.pending, {}), DropReason::orphaned);
    }
}

ByteView ProtocolStack::unfinished() const {
    for (const Layer& layer : layers_) {
        if (const ByteView start = layer.frames != nullptr ? layer.frames->unfinished() : ByteView(layer.pending);
            !start.empty()) {
            return start;
        }
    }
    return {};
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
    fill_in(packet, outgoing);
    return wrap(0, layers_.size(), packet, outgoing);
}

Bytes ProtocolStack::write_above(std::size_t depth, Bytes& packet, const Outgoing& outgoing) {
    fill_in(packet, outgoing);
    return wrap(depth + 1, layers_.size(), packet, outgoing);
}

void ProtocolStack::fill_in(Bytes& packet, const Outgoing& outgoing) {
    const auto for_each_layer = [this](const auto& pass) {
        for (std::size_t depth = layers_.size(); depth-- > 0;) {
            if (const Layer& layer = layers_[depth]; layer.direction != Direction::read) {
                pass(*layer.protocol);
            }
        }
    };
    for_each_layer([&](Protocol& protocol) { protocol.edit(packet, outgoing); });
    for_each_layer([&](const Protocol& protocol) { protocol.seal(packet); });
}

Bytes ProtocolStack::wrap(std::size_t first, std::size_t end, Bytes bytes, const Outgoing& outgoing) {
    while (end-- > first) {
        const Layer& layer = layers_[end];
        if (layer.direction == Direction::read) {
            continue;
        }
        if (layer.frames == nullptr) {
            layer.protocol->wrap(bytes, outgoing);
            continue;
        }
        if (const std::string_view obstacle = layer.frames->obstacle_to_writing(); !obstacle.empty()) {
            throw ProtocolError(std::string(obstacle));
        }
        // Each frame goes through the remaining layers by itself.
        std::vector<Bytes> frames;
        layer.frames->write(std::exchange(bytes, {}), frames);
        for (auto frame = frames.begin(); frame != frames.end() && bytes.size() <= accessors::max_packet_bytes;
             ++frame) {
            bytes += wrap(first, end, std::move(*frame), outgoing);
        }
        break;
    }
    if (bytes.size() > accessors::max_packet_bytes) {
        throw ProtocolError(fmt::format("a frame has at most {} bytes", accessors::max_packet_bytes));
    }
    return bytes;
}

}  // namespace groundgate::protocols
