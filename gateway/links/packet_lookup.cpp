#include "gateway/links/packet_lookup.hpp"

#include "accessors/text.hpp"
#include "targets/commands/queries.hpp"

namespace groundgate::gateway {

using targets::Packet;
using targets::PacketKind;

void PacketLookup::use(std::shared_ptr<const targets::Catalog> catalog) {
    identifiers_ = {};
    catalog_ = std::move(catalog);
}

const Packet* PacketLookup::find(accessors::ByteView bytes, PacketKind kind) {
    auto& identifiers = identifiers_[static_cast<std::size_t>(kind)];
    if (!identifiers) {
        bytes_ = std::make_unique<targets::PacketBytes>();
        identifiers.emplace();
        for (const targets::MappedTarget& target : targets_[static_cast<std::size_t>(kind)]) {
            identifiers->emplace_back(catalog_->find(target.name)->packets(kind),
                                      targets::Identifier::Replies::included, root_containers_);
        }
    }
    bytes_->assign(bytes);
    const Packet* packet = nullptr;
    for (auto identifier = identifiers->begin(); packet == nullptr && identifier != identifiers->end(); ++identifier) {
        packet = identifier->identify(*bytes_);
    }
    bytes_->reset();
    return packet;
}

protocols::Definitions PacketLookup::for_protocols(bool reads_commands) {
    return {.identify =
                [this](accessors::ByteView bytes, bool is_command) {
                    const Packet* packet = find(bytes, is_command ? PacketKind::command : PacketKind::telemetry);
                    return packet != nullptr ? std::optional(protocols::Identity{packet->target_name, packet->name,
                                                                                 packet->defined_bytes()})
                                             : std::nullopt;
                },
            .reads_commands = reads_commands};
}

const Packet* labelled_packet(const targets::Catalog& catalog, const protocols::Label& label, PacketKind kind) {
    const targets::Target* target = label.target.empty() ? nullptr : catalog.find(accessors::to_upper(label.target));
    return target != nullptr && target->name != targets::unknown_name
               ? target->packets(kind).find(accessors::to_upper(label.packet))
               : nullptr;
}

protocols::Outgoing outgoing_for(const Packet& packet, const accessors::Bytes& bytes, protocols::Label label) {
    label.target = packet.target_name;
    label.packet = packet.name;
    const auto field_of = [&packet, &bytes](std::string_view name) -> std::optional<accessors::Field> {
        const targets::Item* item = packet.accessor == targets::Accessor::binary ? packet.find(name) : nullptr;
        if (item == nullptr || !packet.has_variable_sizes) {
            return item != nullptr ? std::optional(item->field) : std::nullopt;
        }
        targets::PacketBytes content;
        content.assign(bytes);
        return targets::PacketReader(packet, content).place_of(*item);
    };
    return {.label = label, .field_of = field_of, .text = [&packet, &bytes] { return templated_text(packet, bytes); }};
}

}  // namespace groundgate::gateway
