#include "gateway/interfaces/qualities.hpp"

#include <algorithm>

#include "gateway/settings/descriptions.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

std::string Qualities::doubt_about_link(std::string_view name, Instant read_at) const {
    const Interface* interface = interfaces_.find_interface(name);
    const Link* link = interface != nullptr ? &interface->link() : nullptr;
    const std::string_view words = link == nullptr                         ? "is no longer in the plugin"
                                   : link->state() != LinkState::connected ? "is not connected"
                                   : !link->can_receive()                  ? "has no client"
                                   : read_at < link->opened_at()           ? "has been connected again since"
                                                                           : "";
    return words.empty() ? "" : fmt::format("{} {}", name, words);
}

bool Qualities::is_redefined(const Definitions& earlier, const Record& record, const targets::Packet& packet) const {
    if (earlier.id == definitions_->id) {
        return false;
    }
    Comparison& known = comparisons_[packet.index];
    if (const std::pair between(earlier.id, definitions_->id); known.between != between) {
        known = {between, !is_same_json(definition_to_json(earlier.packet(record)), definition_to_json(packet))};
    }
    return known.differs;
}

std::string Qualities::doubt_about(const CurrentPacket& current, const targets::Packet& packet) const {
    const Record& record = *current.record();
    const Definitions& own = current.live_decoder().definitions();
    if (current.reception().origin == Origin::link && record.link < own.links.size()) {
        if (std::string doubt = doubt_about_link(own.links[record.link], current.reception().time); !doubt.empty()) {
            return doubt;
        }
    }
    const Duration delay(record.time.nanoseconds - std::max<std::int64_t>(record.received_time().nanoseconds, 0));
    if (delay > std::max(current.cadence().patience(), Cadence::usual_patience)) {
        return fmt::format("another station received it {:.0f} s before, by that station's clock", to_seconds(delay));
    }
    return is_redefined(own, record, packet) ? "its definition has been changed since" : "";
}

PacketQuality Qualities::of(const targets::Packet& packet, Now now) const {
    const CurrentPacket* current = current_values_.find(packet);
    if (current == nullptr || current->record() == nullptr || !current->can_have_values()) {
        return {};
    }
    Reception reception = current->reception();
    if (reception.origin == Origin::journal) {
        // Only the wall clock spans two runs.
        reception.time = now.steady - Duration(std::max<std::int64_t>(
                                          now.wall.nanoseconds - current->record()->time.nanoseconds, 0));
    }
    return judge_packet(reception, current->cadence(), doubt_about(*current, packet), now.steady);
}

Quality Qualities::of(CurrentPacket* current, const std::string& item, Quality own) const {
    if (own != Quality::live) {
        return own;
    }
    const bool is_overridden =
        current->is_assigned(item) ||
        !settings_.value(SettingKind::overridden, current->target, current->name, item).is_null();
    return quality_of_item(own, current->is_readable(item), is_overridden);
}

Object Qualities::describe(const PacketQuality& quality) {
    return {{"packet", name_of(quality.quality)},
            {"why", quality.why},
            {"age_s", quality.quality != Quality::never_received ? Value(to_seconds(quality.age)) : Value()},
            {"period_s", quality.period ? Value(to_seconds(*quality.period)) : Value()},
            {"stale_after_s", to_seconds(quality.patience)}};
}

Value Qualities::describe(const targets::Packet& packet, const std::set<std::string>* items, Now now) const {
    const PacketQuality own = of(packet, now);
    CurrentPacket* current = current_values_.find(packet);
    Object exceptions;
    const auto add = [&](const std::string& item) {
        if (const Quality quality = of(current, item, own.quality); quality != own.quality) {
            exceptions.push_back({item, name_of(quality)});
        }
    };
    if (items != nullptr) {
        std::ranges::for_each(*items, add);
    } else {
        for (const targets::Item& item : packet.items) {
            if (!item.hidden) {
                add(item.name);
            }
        }
    }
    Value result = describe(own);
    result.member("items") = std::move(exceptions);
    return result;
}

}  // namespace groundgate::gateway
