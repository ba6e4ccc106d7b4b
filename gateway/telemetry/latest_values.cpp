#include "gateway/telemetry/latest_values.hpp"

#include "gateway/links/packet_lookup.hpp"

namespace groundgate::gateway {

LatestValues::Found LatestValues::read(std::span<const targets::ItemName> sources, bool is_raw, Now now) const {
    const targets::ItemName* name = nullptr;
    const targets::Packet* packet = nullptr;
    const CurrentPacket* current = nullptr;
    for (const targets::ItemName& source : sources) {
        const targets::Packet* own = labelled_packet(
            *definitions_->catalog, {.target = source.target, .packet = source.packet}, targets::PacketKind::telemetry);
        const CurrentPacket* candidate = own != nullptr ? current_values_.find(*own) : nullptr;
        if (candidate != nullptr && candidate->record() != nullptr &&
            (current == nullptr || candidate->record()->serial > current->record()->serial)) {
            name = &source;
            packet = own;
            current = candidate;
        }
    }
    if (current == nullptr) {
        return {};
    }
    Found found;
    found.quality = judge_(*packet, now);
    found.is_made_up = current->reception().origin == Origin::injection;
    found.is_overridden = current->is_assigned(name->item) ||
                          !settings_.value(SettingKind::overridden, name->target, name->packet, name->item).is_null();
    if (!current->reception().has_bad_crc) {
        const targets::Packet& layout = current->live_decoder().packet();
        const RecordReceipt receipt(*current->record());
        targets::PacketBytes bytes;
        bytes.assign(current->record()->bytes);
        found.reading = read_item(layout, targets::PacketReader(layout, bytes, &receipt.get()), name->item, is_raw);
    }
    return found;
}

}  // namespace groundgate::gateway
