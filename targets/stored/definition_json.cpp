#include "targets/stored/definition_json.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "accessors/text.hpp"
#include "targets/conversions/registry.hpp"
#include "targets/packets/completion.hpp"
#include "targets/stored/placement_json.hpp"

namespace groundgate::targets {
namespace {

using accessors::ValueError;

/// The flags that appear only when they are set.
constexpr std::array<std::pair<std::string_view, bool Packet::*>, 11> packet_flags{{
    {"xtce", &Packet::is_from_xtce},
    {"open_end", &Packet::has_open_end},
    {"messages_disabled", &Packet::messages_disabled},
    {"disabled", &Packet::disabled},
    {"hidden", &Packet::hidden},
    {"virtual", &Packet::is_virtual},
    {"restricted", &Packet::restricted},
    {"subpacket", &Packet::subpacket},
    {"short_buffer_allowed", &Packet::allow_short},
    {"ignore_overlap", &Packet::ignore_overlap},
    {"runs_validator", &Packet::runs_validator},
}};

constexpr std::array<std::pair<std::string_view, std::vector<CommandCheck> Packet::*>, 2> check_lists{
    {{"constraints", &Packet::constraints}, {"verifiers", &Packet::verifiers}}};

void set_if(bool present, Value& object, std::string_view key, Value value) {
    if (present) {
        object.member(key) = std::move(value);
    }
}

Value states_to_json(const Item& item) {
    Object states;
    for (const State& state : item.states) {
        Value json = Object{{"value", state.value.is_null() ? "ANY" : state.value}};
        set_if(state.color != LimitsState::none, json, "color", name_of(state.color));
        set_if(state.hazard.has_value(), json, "hazardous", state.hazard.value_or(""));
        set_if(state.messages_disabled, json, "messages_disabled", true);
        set_if(!state.last_value.is_null(), json, "max_value", state.last_value);
        states.push_back({state.name, std::move(json)});
    }
    return states;
}

Value limits_to_json(const Limits& limits) {
    Value json = Object{{"enabled", limits.enabled}};
    set_if(!limits.sets.empty() || limits.persistence > 1, json, "persistence_setting", limits.persistence);
    set_if(limits.conformance > 0, json, "conformance_setting", limits.conformance);
    for (const LimitsBands& bands : limits.sets) {
        Value set = Object{{"red_low", bands.red_low},
                           {"yellow_low", bands.yellow_low},
                           {"yellow_high", bands.yellow_high},
                           {"red_high", bands.red_high}};
        set_if(bands.is_lenient != std::array<bool, 4>{}, set, "lenient",
               Array(bands.is_lenient.begin(), bands.is_lenient.end()));
        if (bands.green) {
            set.member("green_low") = bands.green->low;
            set.member("green_high") = bands.green->high;
        }
        json.become<Object>().push_back({bands.set, std::move(set)});
    }
    return json;
}

void set_names(Value& object, std::string_view key, const std::vector<std::string>& names) {
    if (!names.empty()) {
        object.member(key) = Array(names.begin(), names.end());
    }
}

std::vector<std::string> names_from_json(const Value& json) {
    std::vector<std::string> names;
    for (const Value& name : json.elements()) {
        names.emplace_back(name.text());
    }
    return names;
}

Value context_to_json(const LimitsContext& context) {
    Array colors;
    for (const LimitsState color : context.colors) {
        colors.emplace_back(name_of(color));
    }
    return Object{{"condition", context.condition->describe()},
                  {"limits", limits_to_json(context.limits)},
                  {"colors", std::move(colors)}};
}

LimitsContext context_from_json(const Value& json) {
    LimitsContext context{.condition = conversion_from_description(json["condition"])};
    update_limits(context.limits, json["limits"]);
    for (const Value& color : json["colors"].elements()) {
        context.colors.push_back(limits_state_named(color.text()));
    }
    return context;
}

Value check_to_json(const CommandCheck& check) {
    return Object{{"kind", CommandCheck::kind_names[static_cast<std::size_t>(check.kind)]},
                  {"condition", check.text},
                  {"earliest", check.earliest_seconds},
                  {"latest", check.latest_seconds},
                  {"from_release", check.counts_from_release}};
}

CommandCheck check_from_json(const Value& json) {
    const auto& kinds = CommandCheck::kind_names;
    const auto* kind = std::ranges::find(kinds, json["kind"].text());
    return {.kind = static_cast<CommandCheck::Kind>(kind != kinds.end() ? kind - kinds.begin() : 0),
            .text = std::string(json["condition"].text()),
            .earliest_seconds = json["earliest"].to_double().value_or(0),
            .latest_seconds = json["latest"].to_double().value_or(0),
            .counts_from_release = json["from_release"].is_true()};
}

Value item_to_json(const Item& item) {
    const Field& field = item.field;
    Value json = Object{{"name", item.name},
                        {"key", item.key_or_name()},
                        {"bit_offset", field.bit_offset},
                        {"bit_size", field.bit_size},
                        {"data_type", name_of(field.type)},
                        {"endianness", name_of(field.order)},
                        {"overflow", name_of(field.overflow)},
                        {"overlap", item.overlap},
                        {"hidden", item.hidden},
                        {"description", item.description},
                        {"required", item.required},
                        {"minimum", item.minimum},
                        {"maximum", item.maximum},
                        {"limits", limits_to_json(item.limits)}};
    set_if(field.array_bits.has_value(), json, "array_size", field.array_bits.value_or(0));
    set_if(item.is_identifier(), json, "id_value", item.id_value);
    set_if(!item.default_value.is_null(), json, "default", item.default_value);
    set_if(!item.states.empty(), json, "states", states_to_json(item));
    set_if(item.key == item.name, json, "has_key", true);
    set_if(item.is_fixed, json, "fixed", true);
    set_if(item.obfuscate, json, "obfuscate", true);
    set_if(!item.meta.empty(), json, "meta", item.meta);
    set_names(json, "aliases", item.aliases);
    add_placement(item, json);
    for (const LimitsContext& context : item.limits_contexts) {
        json.member("limits_contexts").become<Array>().push_back(context_to_json(context));
    }
    if (item.record) {
        json.member("record") = definition_to_json(*item.record);
    }
    if (item.format) {
        json.member("format_string") = item.format->text();
    }
    if (item.units) {
        json.member("units") = item.units->symbol;
        json.member("units_full") = item.units->name;
    }
    if (item.read_conversion) {
        json.member("read_conversion") = item.read_conversion->describe();
    }
    if (item.write_conversion) {
        json.member("write_conversion") = item.write_conversion->describe();
    }
    return json;
}

void add_receipt_items(const Packet& packet, Array& items) {
    struct Kind {
        std::string_view conversion, type;
        int bits;
        std::string_view description;
    };
    constexpr std::array<Kind, receipt_item_names.size()> kinds{{
        {"PacketTimeSecondsConversion", "FLOAT", 64, "Packet time, in seconds since 1970"},
        {"PacketTimeFormattedConversion", "STRING", 0, "Packet time, in UTC"},
        {"ReceivedTimeSecondsConversion", "FLOAT", 64, "Time of receipt, in seconds since 1970"},
        {"ReceivedTimeFormattedConversion", "STRING", 0, "Time of receipt, in UTC"},
        {"ReceivedCountConversion", "UINT", 32, "Packets of this type so far"},
    }};
    for (std::size_t index = 0; index < kinds.size(); ++index) {
        const Kind& kind = kinds[index];
        Value& json = items.emplace_back(item_to_json({.name = std::string(receipt_item_names[index]),
                                                       .field = {.type = DataType::derived, .order = packet.order},
                                                       .description = std::string(kind.description)}));
        set_if(kind.type == "FLOAT", json, "format_string", "%0.6f");
        json.member("read_conversion") =
            Object{{"class", kind.conversion}, {"converted_type", kind.type}, {"converted_bit_size", kind.bits}};
    }
}

template <typename Enum, std::size_t Count>
Enum enum_from_json(const Value& json, std::string_view key, const std::array<std::string_view, Count>& names) {
    const auto found = std::ranges::find(names, json[key].text());
    if (found == names.end()) {
        throw ValueError(fmt::format("'{}' is not a known {}", accessors::printable(json[key].text()), key));
    }
    return static_cast<Enum>(found - names.begin());
}

std::shared_ptr<Conversion> conversion_from_json(const Value& json) {
    return json.is_null() ? nullptr : conversion_from_description(json);
}

LimitsState color_from_json(const Value& json) {
    for (const LimitsState color : {LimitsState::green, LimitsState::yellow, LimitsState::red}) {
        if (json.text() == name_of(color)) {
            return color;
        }
    }
    return LimitsState::none;
}

Item item_from_json(const Value& json, PacketKind kind) {
    Item item{.name = std::string(json["name"].text())};
    item.field = {.bit_offset = json["bit_offset"].integer(),
                  .bit_size = json["bit_size"].integer(),
                  .type = enum_from_json<DataType>(json, "data_type", accessors::data_type_names),
                  .order = enum_from_json<ByteOrder>(json, "endianness", accessors::byte_order_names),
                  .overflow = enum_from_json<accessors::Overflow>(json, "overflow", accessors::overflow_names)};
    if (!json["array_size"].is_null()) {
        item.field.array_bits = json["array_size"].integer();
    }
    item.key = json["key"].text() == item.name && !json["has_key"].is_true() ? "" : json["key"].text();
    read_placement(item, json);
    item.id_value = json["id_value"];
    item.read_conversion = conversion_from_json(json["read_conversion"]);
    item.write_conversion = conversion_from_json(json["write_conversion"]);
    for (const auto& [name, state] : json["states"].members()) {
        const Value& hazard = state["hazardous"];
        item.states.push_back({.name = name,
                               .value = state["value"].text() == "ANY" ? Value() : state["value"],
                               .color = color_from_json(state["color"]),
                               .hazard = hazard.is_null() ? std::nullopt : std::optional<std::string>(hazard.text()),
                               .messages_disabled = state["messages_disabled"].is_true(),
                               .last_value = state["max_value"]});
    }
    if (!json["units"].is_null()) {
        item.units = {.name = std::string(json["units_full"].text()), .symbol = std::string(json["units"].text())};
    }
    if (!json["format_string"].is_null()) {
        item.format = std::make_shared<const FormatString>(json["format_string"].text());
    }
    update_limits(item.limits, json["limits"]);
    item.minimum = json["minimum"];
    item.maximum = json["maximum"];
    item.default_value = json["default"];
    item.required = json["required"].is_true();
    item.is_fixed = json["fixed"].is_true();
    item.obfuscate = json["obfuscate"].is_true();
    item.hidden = json["hidden"].is_true();
    item.description = json["description"].text();
    item.aliases = names_from_json(json["aliases"]);
    std::ranges::transform(json["limits_contexts"].elements(), std::back_inserter(item.limits_contexts),
                           context_from_json);
    if (!json["record"].is_null() && item.variable_size && item.variable_size->has_length_item()) {
        item.record = std::make_shared<const Packet>(definition_from_json(json["record"], kind));
    }
    return item;
}

}  // namespace

Value definition_to_json(const Packet& packet) {
    Array items;
    Array obfuscated;
    for (const Item& item : packet.items) {
        items.push_back(item_to_json(item));
        if (item.obfuscate) {
            obfuscated.emplace_back(item.name);
        }
    }
    add_receipt_items(packet, items);
    Value json = Object{{"target_name", packet.target_name},
                        {"packet_name", packet.name},
                        {"endianness", name_of(packet.order)},
                        {"description", packet.description},
                        {"accessor", packet.accessor == Accessor::unsupported
                                         ? packet.accessor_name
                                         : accessor_names[static_cast<std::size_t>(packet.accessor)]},
                        {"obfuscated_items", std::move(obfuscated)},
                        // Not COSMOS's: deleted items leave room that the others do not show.
                        {"defined_length", packet.defined_bytes()}};
    for (const auto& [key, flag] : packet_flags) {
        set_if(packet.*flag, json, key, true);
    }
    set_if(packet.hazard.has_value(), json, "hazardous", true);
    set_if(!packet.hazard.value_or("").empty(), json, "hazardous_description", packet.hazard.value_or(""));
    set_if(!packet.unsupported.empty(), json, "unsupported", packet.unsupported);
    if (packet.criteria) {
        json.member("criteria") = packet.criteria->describe();
    }
    set_if(!packet.validator.empty(), json, "validator", packet.validator);
    set_if(packet.publish.has_value(), json, "publish", name_of(packet.publish.value_or(Publish::all)));
    set_if(!packet.meta.empty(), json, "meta", packet.meta);
    set_names(json, "accessor_args", packet.accessor_arguments);
    set_names(json, "aliases", packet.aliases);
    set_names(json, "bases", packet.bases);
    for (const auto& [key, checks] : check_lists) {
        for (const CommandCheck& check : packet.*checks) {
            json.member(key).become<Array>().push_back(check_to_json(check));
        }
    }
    if (packet.pus) {
        json.member("pus_verification") = Object{{"request_id_byte", packet.pus->request_id_byte},
                                                 {"acceptance", packet.pus->acceptance_seconds},
                                                 {"completion", packet.pus->completion_seconds},
                                                 {"request_id_item", packet.pus->request_id_item}};
    }
    if (packet.response) {
        json.member("response") = Array{packet.response->target, packet.response->packet};
    }
    if (packet.template_bytes) {
        json.member("template") = accessors::to_base64(*packet.template_bytes);
    }
    json.member("items") = std::move(items);
    return json;
}

Packet definition_from_json(const Value& json, PacketKind kind) {
    Packet packet{.kind = kind,
                  .target_name = std::string(json["target_name"].text()),
                  .name = std::string(json["packet_name"].text()),
                  .order = enum_from_json<ByteOrder>(json, "endianness", accessors::byte_order_names),
                  .accessor = accessor_named(json["accessor"].text()),
                  .accessor_name = std::string(json["accessor"].text()),
                  .description = std::string(json["description"].text()),
                  .validator = std::string(json["validator"].text())};
    for (const auto& [key, flag] : packet_flags) {
        packet.*flag = json[key].is_true();
    }
    if (json["hazardous"].is_true()) {
        packet.hazard = json["hazardous_description"].text();
    }
    if (!json["template"].is_null()) {
        packet.template_bytes = accessors::from_base64(json["template"].text());
        if (!packet.template_bytes) {
            throw ValueError("the template is not base64");
        }
    }
    packet.unsupported = json["unsupported"].text();
    packet.publish = publish_named(json["publish"].text());
    packet.criteria = conversion_from_json(json["criteria"]);
    packet.accessor_arguments = names_from_json(json["accessor_args"]);
    packet.aliases = names_from_json(json["aliases"]);
    packet.bases = names_from_json(json["bases"]);
    for (const auto& [key, checks] : check_lists) {
        std::ranges::transform(json[key].elements(), std::back_inserter(packet.*checks), check_from_json);
    }
    if (const Value& pus = json["pus_verification"]; !pus.is_null()) {
        packet.pus = {static_cast<std::size_t>(pus["request_id_byte"].integer()),
                      pus["acceptance"].to_double().value_or(0), pus["completion"].to_double().value_or(0),
                      std::string(pus["request_id_item"].text())};
    }
    if (const Array& names = json["response"].elements(); names.size() == 2) {
        packet.response = {std::string(names[0].text()), std::string(names[1].text())};
    }
    for (const Value& entry : json["items"].elements()) {
        if (std::ranges::count(receipt_item_names, entry["name"].text()) > 0) {
            continue;
        }
        Item item = item_from_json(entry, kind);
        if (packet.accessor != Accessor::binary) {
            item.field.bit_offset = item.field.bit_size = 0;
            item.field.array_bits = item.field.array_bits ? std::optional<std::int64_t>(0) : std::nullopt;
        } else if (item.is_in_structure()) {
            item.field.bit_size = 0;
            item.field.array_bits = item.field.array_bits ? std::optional<std::int64_t>(0) : std::nullopt;
        } else if (const auto problem = layout_problem(item.field)) {
            throw ValueError(fmt::format("{}: {}", accessors::printable(item.name), *problem));
        }
        packet.add(std::move(item));
    }
    const auto stated_bytes =
        std::clamp<std::int64_t>(json["defined_length"].integer(), 0, accessors::max_packet_bytes);
    packet.head_bits = std::max(packet.head_bits, stated_bytes * 8 - packet.tail_bits);
    try {
        accessors::JsonPathCache paths;
        Warnings given_at_load;
        complete_packet(packet, paths, given_at_load);
    } catch (const ConfigError& error) {
        throw ValueError(error.what());
    }
    return packet;
}

void update_limits(Limits& limits, const Value& json) {
    NameIndex positions;
    for (const LimitsBands& bands : limits.sets) {
        positions.emplace(bands.set, &bands - limits.sets.data());
    }
    for (const auto& [name, set] : json.members()) {
        const auto number = [&set](std::string_view key) { return set[key].to_double(); };
        if (!number("red_low") || !number("yellow_low") || !number("yellow_high") || !number("red_high")) {
            continue;
        }
        LimitsBands bands{name, *number("red_low"), *number("yellow_low"), *number("yellow_high"), *number("red_high")};
        for (std::size_t index = 0; index < std::min(set["lenient"].elements().size(), bands.is_lenient.size());
             ++index) {
            bands.is_lenient[index] = set["lenient"].elements()[index].is_true();
        }
        if (number("green_low") && number("green_high")) {
            bands.green = {.low = *number("green_low"), .high = *number("green_high")};
        }
        const auto [position, is_new] = positions.try_emplace(name, limits.sets.size());
        (is_new ? limits.sets.emplace_back() : limits.sets[position->second]) = std::move(bands);
    }
    if (const auto* enabled = json["enabled"].get_if<bool>()) {
        limits.enabled = *enabled;
    }
    if (const std::int64_t persistence = json["persistence_setting"].integer(); persistence > 0) {
        limits.persistence = persistence;
    }
    if (const std::int64_t conformance = json["conformance_setting"].integer(); conformance > 0) {
        limits.conformance = conformance;
    }
}

}  // namespace groundgate::targets
