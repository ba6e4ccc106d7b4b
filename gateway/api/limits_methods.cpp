#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/settings/limits.hpp"

namespace groundgate::gateway::api {
namespace {

using accessors::to_upper;

targets::Limits limits_of(const Parts& parts, const ItemPlace& place) {
    return place.item == nullptr ? targets::Limits() : limits_in_force(parts.settings.get(), place.packet, *place.item);
}

/// The item's setting as it is, for the caller to edit.
SettingChange limits_setting(const Parts& parts, const ItemPlace& place) {
    const Packet& packet = place.packet;
    if (place.item == nullptr) {
        throw Failure(fmt::format("'{} {}' can have no limits", packet.full_name(), place.name));
    }
    return {SettingName{SettingKind::limits, {packet.target_name, packet.name, place.name}},
            parts.settings.get().value(SettingKind::limits, packet.target_name, packet.name, place.name)};
}

/// Those of the files, those that scripts have made, and those that Redis names for other tools.
std::set<std::string> limits_sets(const Parts& parts) {
    std::set<std::string> sets = defined_limits_sets(parts.catalog());
    sets.insert(parts.settings_mirror.limits_sets().begin(), parts.settings_mirror.limits_sets().end());
    sets.emplace(active_limits_set(parts.settings.get()));
    for (const auto& [name, setting] : parts.settings.get().under(SettingKind::limits)) {
        for (const auto& [set, bounds] : setting.value.members()) {
            if (!bounds["red_low"].is_null()) {
                sets.insert(set);
            }
        }
    }
    return sets;
}

Value switch_items(Call& call, const std::vector<ItemPlace>& places) {
    std::vector<SettingChange> changes;
    changes.reserve(places.size());
    for (const ItemPlace& place : places) {
        changes.emplace_back(limits_setting(call.parts, place)).value.member("enabled") =
            call.method.starts_with("enable");
    }
    return call.change(std::move(changes));
}

Value groups(Call& call) {
    Value result = Object{};
    for (const targets::Target& target : call.parts.catalog().targets()) {
        for (const targets::LimitsGroup& group : target.limits_groups) {
            std::ranges::copy(group.items, std::back_inserter(result.member(group.name).become<Array>()));
        }
    }
    return result;
}

Value switch_group(Call& call) {
    const std::string name = call.names(1).front();
    const Value all = groups(call);
    if (all[name].is_null()) {
        throw Failure(fmt::format("LIMITS_GROUP {} undefined", name));
    }
    std::vector<ItemPlace> places;
    for (const Value& member : all[name].elements()) {
        const Array& words = member.elements();
        places.push_back(find_item(
            call.parts, PacketKind::telemetry,
            std::array{std::string(words[0].text()), std::string(words[1].text()), std::string(words[2].text())}));
    }
    return switch_items(call, places);
}

Value read_limits(Call& call) {
    Value result = Object{};
    for (const targets::LimitsBands& bands : limits_of(call.parts, call.item()).sets) {
        Array& bounds = result.member(bands.set).become<Array>() = {bands.red_low, bands.yellow_low, bands.yellow_high,
                                                                    bands.red_high};
        if (bands.green) {
            bounds.insert(bounds.end(), {bands.green->low, bands.green->high});
        }
    }
    return result;
}

Object read_bounds(Call& call) {
    Object bounds;
    for (const char* name : {"red_low", "yellow_low", "yellow_high", "red_high", "green_low", "green_high"}) {
        if (const Value& bound = call.next(name); bound.is_number() && !std::isnan(*bound.to_double())) {
            bounds.push_back({name, *bound.to_double()});
        } else if (!bound.is_null() || bounds.size() < 4) {
            throw invalid_params();
        }
    }
    const auto at = [&bounds](std::size_t index) { return *bounds[index].value.to_double(); };
    if (at(0) > at(1) || at(1) >= at(2) || at(2) > at(3) || bounds.size() == 5 ||
        (bounds.size() == 6 && (at(1) > at(4) || at(4) >= at(5) || at(5) > at(2)))) {
        throw Failure("Limits need red low <= yellow low <= green low < green high <= yellow high <= red high");
    }
    return bounds;
}

Value write_limits(Call& call) {
    const ItemPlace place = call.item();
    const Object bounds = read_bounds(call);
    const std::string_view given_set = call.next("limits_set").text();
    const std::string set = to_upper(given_set.empty() ? "CUSTOM" : given_set);
    const std::int64_t persistence = call.next("persistence").integer();
    const bool enabled = call.next_flag("enabled", true);
    if (limits_of(call.parts, place).sets.empty()) {
        throw Failure(
            fmt::format("Cannot set_limits on '{} {}', which has no limits", place.packet.full_name(), place.name));
    }
    SettingChange change = limits_setting(call.parts, place);
    change.value.member(set) = bounds;
    change.value.member("enabled") = enabled;
    if (persistence > 0) {
        change.value.member("persistence_setting") = persistence;
    }
    return call.change({std::move(change)});
}

/// A null colour removes the state's colour.
Value write_state_color(Call& call) {
    const ItemPlace place = call.item();
    const std::string_view name = call.next("state_name").text();
    const Value& given = call.next("color");
    SettingChange change = limits_setting(call.parts, place);
    const targets::State* state = place.item->state_named(name);
    if (state == nullptr) {
        throw Failure(
            fmt::format("'{} {}' has no state '{}'", place.packet.full_name(), place.name, accessors::printable(name)));
    }
    const std::string color = to_upper(given.text());
    if (!given.is_null() && color != "GREEN" && color != "YELLOW" && color != "RED") {
        throw Failure("A state's colour is GREEN, YELLOW or RED");
    }
    change.value.member("state_colors").member(state->name) = given.is_null() ? Value() : Value(color);
    return call.change({std::move(change)});
}

Value choose_set(Call& call) {
    const std::string set = call.names(1).front();
    if (!limits_sets(call.parts).contains(set)) {
        throw Failure(fmt::format("Set '{}' does not exist!", set));
    }
    return call.change({{{SettingKind::limits_set}, set == targets::default_limits_set ? Value() : Value(set)}});
}

Value list_out_of_limits(Call& call) {
    Array rows;
    for (const auto& [packet, item, state] : out_of_limits(call.parts)) {
        rows.emplace_back(Array{packet.target, packet.name, item, name_of(state)});
    }
    return rows;
}

/// An entry of `ignored_items` has a null item for a whole packet.
Value overall_state(Call& call) {
    std::set<std::array<std::string_view, 3>> ignored;
    for (const Value& entry : call.next("ignored_items").elements()) {
        if (const Array& own = entry.elements(); own.size() == 3 && (own[2].is_null() || !own[2].text().empty())) {
            ignored.insert({own[0].text(), own[1].text(), own[2].text()});
        }
    }
    std::string_view state = "GREEN";
    for (const auto& [packet, item, own_state] : out_of_limits(call.parts)) {
        if (state != "RED" && !ignored.contains({packet.target, packet.name, item}) &&
            !ignored.contains({packet.target, packet.name, ""})) {
            state = is_red(own_state) ? "RED" : "YELLOW";
        }
    }
    return state;
}

/// Those after an entry's ID, or else the newest.
Value read_events(Call& call) {
    constexpr std::int64_t most_events = 10'000;
    const std::string_view offset = call.next("offset").text();
    const Value& count = call.next("count");
    const std::string most =
        std::to_string(count.is_null() ? 100 : std::clamp<std::int64_t>(count.integer(), 1, most_events));
    const std::string key = call.parts.keys.limits_events();
    return call.read_stream(
        key,
        offset.empty() ? request({"XREVRANGE", key, "+", "-", "COUNT", "1"})
                       : request({"XRANGE", key, "(" + StreamId::parse(offset).text(), "+", "COUNT", most}),
        [](Reply entries) {
            Array rows;
            for (std::size_t index = 0; index < entries.size(); ++index) {
                rows.emplace_back(
                    Array{entries[index][0].text(),
                          accessors::parse_json(entries[index][1].field("event").text()).value_or(Value())});
            }
            return Value(std::move(rows));
        });
}

constexpr auto limits_table = std::to_array<Method>({
    {"get_out_of_limits", false, list_out_of_limits},
    {"get_overall_limits_state", false, overall_state},
    {"get_limits_events", false, read_events},
    {"get_limits", false, read_limits},
    {"set_limits", true, write_limits},
    {"set_state_color", true, write_state_color},
    {"limits_enabled limits_enabled?", false,
     [](Call& call) -> Value { return limits_of(call.parts, call.item()).enabled; }},
    {"enable_limits disable_limits", true, [](Call& call) { return switch_items(call, {call.item()}); }},
    {"get_limits_groups", false, groups},
    {"enable_limits_group disable_limits_group", true, switch_group},
    {"get_limits_set", false, [](Call& call) -> Value { return active_limits_set(call.parts.settings.get()); }},
    {"get_limits_sets", false,
     [](Call& call) -> Value {
         const std::set<std::string> sets = limits_sets(call.parts);
         return Array(sets.begin(), sets.end());
     }},
    {"set_limits_set", true, choose_set},
});

}  // namespace

std::vector<CurrentValues::Alarm> out_of_limits(const Parts& parts) {
    std::vector<CurrentValues::Alarm> alarms;
    for (const CurrentValues::Alarm& alarm : parts.current_values.alarms()) {
        const targets::Target* target = parts.catalog().find(alarm.packet.target);
        const Packet* packet = target != nullptr ? target->telemetry.find(alarm.packet.name) : nullptr;
        // A state is otherwise cleared only by the next packet.
        if (const Item* item = packet != nullptr ? packet->find(alarm.item) : nullptr;
            item != nullptr && limits_in_force(parts.settings.get(), *packet, *item).enabled) {
            alarms.push_back(alarm);
        }
    }
    return alarms;
}

std::span<const Method> limits_methods() {
    return limits_table;
}

}  // namespace groundgate::gateway::api
