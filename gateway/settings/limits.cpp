#include "gateway/settings/limits.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {

namespace {

void apply_to_limits(targets::Limits& limits, const accessors::Value& setting) {
    // As in a file, giving a state a colour turns the item's limits on.
    limits.enabled = limits.enabled || std::ranges::any_of(setting["state_colors"].members(),
                                                           [](const auto& state) { return !state.value.is_null(); });
    targets::update_limits(limits, setting);
}

void apply_to_item(targets::Item& item, const accessors::Value& setting) {
    apply_to_limits(item.limits, setting);
    // What an operator sets holds in every context.
    for (targets::LimitsContext& context : item.limits_contexts) {
        apply_to_limits(context.limits, setting);
    }
    for (const auto& [name, color] : setting["state_colors"].members()) {
        if (const targets::State* state = item.state_named(name)) {
            const auto position = static_cast<std::size_t>(state - item.states.data());
            item.states[position].color = targets::limits_state_named(accessors::to_upper(color.text()));
            for (targets::LimitsContext& context : item.limits_contexts) {
                context.colors.resize(item.states.size());
                context.colors[position] = state->color;
            }
        }
    }
}

}  // namespace

std::string_view active_limits_set(const Settings& settings) {
    const accessors::Value& set = settings.value(SettingKind::limits_set);
    return set.is_null() ? targets::default_limits_set : set.text();
}

std::set<std::string> defined_limits_sets(const targets::Catalog& catalog) {
    std::set<std::string> names{std::string(targets::default_limits_set)};
    for (const targets::Packet* packet : catalog.packets()) {
        for (const targets::Item& item : packet->items) {
            for (const targets::LimitsBands& bands : item.limits.sets) {
                names.insert(bands.set);
            }
        }
    }
    return names;
}

targets::Limits limits_in_force(const Settings& settings, const targets::Packet& packet, const targets::Item& item) {
    targets::Limits limits = item.limits;
    for (const SettingKind kind : {SettingKind::definition_limits, SettingKind::limits}) {
        apply_to_limits(limits, settings.value(kind, packet.target_name, packet.name, item.name));
    }
    return limits;
}

std::shared_ptr<const targets::Packet> with_limits_in_force(const Settings& settings, const targets::Packet& packet) {
    if (packet.kind != targets::PacketKind::telemetry) {
        return nullptr;
    }
    std::shared_ptr<targets::Packet> copy;
    for (const SettingKind kind : {SettingKind::definition_limits, SettingKind::limits}) {
        for (const auto& [name, setting] : settings.under(kind, packet.target_name, packet.name)) {
            if (const targets::Item* item = setting.value.is_null() ? nullptr : packet.find(name.names[2])) {
                copy = copy ? copy : std::make_shared<targets::Packet>(packet);
                apply_to_item(copy->items[item - packet.items.data()], setting.value);
            }
        }
    }
    return copy;
}

}  // namespace groundgate::gateway
