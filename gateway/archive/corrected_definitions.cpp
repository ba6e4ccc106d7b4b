#include "gateway/archive/corrected_definitions.hpp"

namespace groundgate::gateway {

SharedDefinitions CorrectedDefinitions::in_place_of(const Definitions& recorded) const {
    // Decoders tell versions apart by the ID, so this must not be that of the recorded ones.
    return std::make_shared<const Definitions>(Definitions{~recorded.id, plugin_->catalog, recorded.links});
}

const targets::Packet* CorrectedDefinitions::counterpart(const targets::Packet& recorded) const {
    return labelled_packet(catalog(), {.target = recorded.target_name, .packet = recorded.name}, recorded.kind);
}

const targets::Packet& CorrectedDefinitions::identify(accessors::ByteView bytes, targets::PacketKind kind,
                                                      std::string_view link) {
    auto lookup = lookups_.find(link);
    if (lookup == lookups_.end()) {
        const auto interface = std::ranges::find(plugin_->interfaces, link, &targets::Interface::name);
        PacketLookup::Targets all;
        for (const targets::Target& target : std::span(catalog().targets()).first(catalog().targets().size() - 1)) {
            all.push_back({.name = target.name});
        }
        lookup = interface != plugin_->interfaces.end()
                     ? lookups_.try_emplace(std::string(link), *interface).first
                     : lookups_.try_emplace(std::string(link), all, all, std::vector<std::string>()).first;
        lookup->second.use(plugin_->catalog);
    }
    // A reply with no ID items can be identified only by its query, which is not known here.
    const targets::Packet* packet = lookup->second.find(bytes, kind);
    return packet != nullptr && (!packet->is_response || packet->has_identifiers()) ? *packet : catalog().unknown(kind);
}

void CorrectedDefinitions::work_out_again(const Definitions& definitions, Record& record) {
    const targets::Packet& packet = definitions.packet(record);
    if (packet.kind == targets::PacketKind::command) {
        return;
    }
    record.is_judged = false;
    record.annex = {};
    if (!packet.processors.empty()) {
        bytes_.assign(record.bytes);
        record.annex = processors_.update(definitions, record, bytes_);
    }
}

}  // namespace groundgate::gateway
