#include "gateway/links/lent_protocols.hpp"

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "gateway/hosts/host.hpp"
#include "gateway/links/packet_lookup.hpp"
#include "protocols/registry.hpp"

namespace groundgate::gateway {

using accessors::Value;

LentProtocols::Layer& LentProtocols::layer_for(const Value& call) {
    constexpr std::size_t most_layers = 4096;
    if (const auto known = layers_.find(call["layer"].integer()); known != layers_.end()) {
        return known->second;
    }
    if (layers_.size() >= most_layers) {
        throw std::runtime_error(fmt::format("a link has at most {} protocols", most_layers));
    }
    auto protocol = protocols::make_protocol(words_in(call["words"]), definitions_);
    Layer& layer = layers_[call["layer"].integer()];
    layer.protocol = protocol.get();
    layer.stack.add(std::move(protocol));
    return layer;
}

Value LentProtocols::answer(const Value& call, const targets::Catalog& catalog) {
    const std::string_view name = call["call"].text();
    if (name == "protocol_reset") {
        if (auto layer = layers_.extract(call["layer"].integer())) {
            layer.mapped().stack.reset(*this);
        }
        return {};
    }
    Layer& layer = layer_for(call);
    if (name != "protocol_read") {
        return write(layer, call, catalog);
    }
    frames_.clear();
    const bool is_in_step = layer.stack.read(bytes_in(call, "data"), *this);
    return accessors::Object{{"frames", std::move(frames_)}, {"in_step", is_in_step}};
}

Value LentProtocols::write(Layer& layer, const Value& call, const targets::Catalog& catalog) {
    accessors::Bytes bytes = bytes_in(call, "data");
    const Value& of = call["of"];
    const accessors::Bytes packet = of.is_null() ? accessors::Bytes() : bytes_in(of, "data");
    std::string extra;
    const protocols::Label label = label_in(of, {.time = wall_time()}, extra);
    const targets::Packet* definition = labelled_packet(
        catalog, label, of["command"].is_true() ? targets::PacketKind::command : targets::PacketKind::telemetry);
    const protocols::Outgoing outgoing =
        definition != nullptr ? outgoing_for(*definition, packet, label) : protocols::Outgoing{.label = label};
    if (call["call"].text() == "protocol_wrap") {
        layer.protocol->wrap(bytes, outgoing);
        return accessors::to_hex(bytes);
    }
    layer.writes = true;
    layer.protocol->edit(bytes, outgoing);
    // A checksum covers what every layer fills in, and any layer may be the last.
    for (const auto& [id, other] : layers_) {
        if (other.writes) {
            other.protocol->seal(bytes);
        }
    }
    return accessors::to_hex(bytes);
}

void LentProtocols::on_packet(accessors::ByteView packet, const protocols::Label& label) {
    if (label.target.empty() && !label.has_bad_crc) {
        frames_.emplace_back(accessors::to_hex(packet));
        return;
    }
    frames_.emplace_back(accessors::Object{{"data", accessors::to_hex(packet)},
                                           {"target", label.target},
                                           {"packet", label.packet},
                                           {"stored", label.stored},
                                           {"bad_crc", label.has_bad_crc},
                                           {"time", label.time ? Value(label.time->nanoseconds) : Value()},
                                           {"extra", accessors::parse_json(label.extra).value_or(Value())}});
}

void LentProtocols::reset() {
    for (auto& [id, layer] : layers_) {
        layer.stack.reset(*this);
    }
}

protocols::Label label_in(const Value& message, protocols::Label known, std::string& extra) {
    if (!message["target"].text().empty()) {
        known.target = message["target"].text();
        known.packet = message["packet"].text();
    }
    if (!message["extra"].members().empty()) {
        known.extra = extra = accessors::to_json(message["extra"]);
    }
    known.time = message["time"].is_null() ? known.time : accessors::Time{message["time"].integer()};
    known.stored = known.stored || message["stored"].is_true();
    known.has_bad_crc = known.has_bad_crc || message["bad_crc"].is_true();
    return known;
}

}  // namespace groundgate::gateway
