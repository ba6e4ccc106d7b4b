#include "gateway/interfaces/qualities.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

std::string Qualities::problem_of_link(std::string_view name) const {
    const Interface* interface = interfaces_.find_interface(name);
    if (interface != nullptr && interface->link().can_receive()) {
        return "";
    }
    return fmt::format("{} {}", name,
                       interface == nullptr                                ? "is no longer in the plugin"
                       : interface->link().state() == LinkState::connected ? "has no client"
                                                                           : "is not connected");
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
    return judge_packet(reception, current->cadence(), problem_of_link(current->link_name()), now.steady);
}

Quality Qualities::of(const targets::Packet& packet, const std::string& item, Quality own) const {
    CurrentPacket* current = own == Quality::live ? current_values_.find(packet) : nullptr;
    if (current == nullptr) {
        return own;
    }
    const bool is_overridden =
        current->is_assigned(item) ||
        !settings_.value(SettingKind::overridden, packet.target_name, packet.name, item).is_null();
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
    Object exceptions;
    const auto add = [&](const std::string& item) {
        if (const Quality quality = of(packet, item, own.quality); quality != own.quality) {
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
