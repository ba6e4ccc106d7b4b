#include "gateway/telemetry/type_decoder.hpp"

#include <utility>

#include "accessors/json_document.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::gateway {

using targets::PacketDecoder;
using targets::StoredLimits;

accessors::Value annex_of(std::string_view text) {
    return text.empty() ? accessors::Value() : accessors::parse_json(text).value_or(accessors::Value());
}

void TypeDecoder::rebuild(const SharedDefinitions& definitions, const Record& record, const Adjustments& adjustments) {
    const targets::Packet& defined = definitions->packet(record);
    auto packet = defined.kind == targets::PacketKind::telemetry ? adjustments.adjusted(defined) : nullptr;
    if (!packet) {
        packet = {definitions->catalog, &defined};
    }
    const auto successor = [&](const std::unique_ptr<PacketDecoder>& earlier) {
        auto decoder = std::make_unique<PacketDecoder>(*packet, adjustments.limits_set());
        if (earlier) {
            decoder->inherit_limits(*earlier);
        }
        return decoder;
    };
    stored_limits_ = definitions->catalog->find(defined.target_name)->stored_limits;
    live_ = successor(live_);
    stored_ = stored_limits_ == StoredLimits::log ? successor(stored_) : nullptr;
    packet_ = std::move(packet);
    definitions_ = definitions;
    generation_ = adjustments.generation();
}

PacketDecoder& TypeDecoder::decode(const Record& record, targets::PacketBytes& bytes) {
    PacketDecoder& decoder = record.stored && stored_ ? *stored_ : *live_;
    const bool skips_limits = record.stored && stored_limits_ == StoredLimits::disable;
    bytes.assign(record.bytes);
    const accessors::Value annex = annex_of(record.annex);
    decoder.decode(bytes, {.time = record.time, .count = record.count, .processed = &annex},
                   skips_limits ? PacketDecoder::LimitsUse::ignore : PacketDecoder::LimitsUse::check);
    if (packet_->kind == targets::PacketKind::command) {
        for (const auto& [name, value] : annex.members()) {
            decoder.set_converted(name, value);
        }
    }
    return decoder;
}

std::span<const targets::LimitsChange> TypeDecoder::check_limits(const Record& record, targets::PacketBytes& bytes) {
    PacketDecoder& decoder = record.stored && stored_ ? *stored_ : *live_;
    if (!decoder.has_limits() || (record.stored && stored_limits_ == StoredLimits::disable)) {
        return {};
    }
    const accessors::Value annex = annex_of(record.annex);
    decoder.check_limits(bytes, {.time = record.time, .count = record.count, .processed = &annex});
    return decoder.limits_changes();
}

accessors::Time TypeDecoder::packet_time(const Record& record, targets::PacketBytes& bytes) const {
    const accessors::Value annex = annex_of(record.annex);
    const targets::Receipt receipt{.time = record.time, .count = record.count, .processed = &annex};
    return targets::PacketReader(*packet_, bytes, &receipt).packet_time();
}

}  // namespace groundgate::gateway
