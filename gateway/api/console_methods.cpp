#include <algorithm>
#include <array>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/settings/limits.hpp"

namespace groundgate::gateway::api {
namespace {

std::string catalog_id(const Parts& parts) {
    return fmt::format("{:016x}", parts.definitions->id);
}

Value give_status(Call& call) {
    constexpr std::size_t most_alarms = 1000;
    Value result = call.parts.status();
    const std::vector<CurrentValues::Alarm> all = out_of_limits(call.parts);
    Array alarms;
    for (const bool red : {true, false}) {
        for (const auto& [packet, item, state] : all) {
            if (is_red(state) == red && alarms.size() < most_alarms) {
                const Packet& definition = find_packet(call.parts, PacketKind::telemetry, packet.target, packet.name);
                alarms.emplace_back(Object{
                    {"target_name", packet.target},
                    {"packet_name", packet.name},
                    {"item_name", item},
                    {"state", name_of(state)},
                    {"value", plain_text(value_of_type(current_item(call.parts, definition, item), "FORMATTED"))}});
            }
        }
    }
    result.member("out_of_limits") = std::move(alarms);
    result.member("time") = seconds_of(wall_time());
    result.member("catalog_id") = catalog_id(call.parts);
    result.member("read_only") = call.is_read_only;
    return result;
}

Array outline_of(const targets::PacketList& packets) {
    Array result;
    for (const Packet& packet : packets) {
        Array items;
        for (const Item& item : packet.items) {
            if (!item.hidden) {
                items.emplace_back(item.name);
            }
        }
        if (!packet.hidden && !packet.is_virtual) {
            result.emplace_back(
                Object{{"name", packet.name}, {"description", packet.description}, {"items", std::move(items)}});
        }
    }
    return result;
}

Value give_catalog(Call& call) {
    const targets::Catalog& catalog = call.parts.catalog();
    std::size_t items = 0;
    for (const targets::Target& target : catalog.targets()) {
        items += count_items(target.telemetry) + count_items(target.commands);
    }
    return call.describe(items, [&catalog, id = catalog_id(call.parts)](std::string& out, const Settings&) {
        Array result;
        for (const targets::Target& target : catalog.targets()) {
            if (target.name != targets::unknown_name) {
                result.emplace_back(Object{{"name", target.name},
                                           {"telemetry", outline_of(target.telemetry)},
                                           {"commands", outline_of(target.commands)}});
            }
        }
        accessors::append_json(out, Object{{"id", id}, {"targets", std::move(result)}});
    });
}

Value give_definition(Call& call) {
    const PacketKind kind = call["kind"].text() == "command" ? PacketKind::command : PacketKind::telemetry;
    const Packet& packet = find_packet(call.parts, kind, call["target_name"].text(), call["packet_name"].text());
    return call.describe(packet.items.size(), [&packet](std::string& out, const Settings& settings) {
        Value result = current_definition(settings, packet);
        result.member("limits_set") = active_limits_set(settings);
        accessors::append_json(out, result);
    });
}

Value give_history(Call& call) {
    constexpr std::size_t most_points = 2000;
    constexpr std::size_t most_values_in_point = 256;
    constexpr std::size_t most_bytes = std::size_t{4} << 20;
    const ItemPlace place =
        find_item(call.parts, PacketKind::telemetry,
                  std::array{std::string(call["target_name"].text()), std::string(call["packet_name"].text()),
                             std::string(call["item_name"].text())});
    CurrentPacket* current = call.parts.current_values.find(place.packet);
    std::size_t entry_bytes = 1 + (current != nullptr ? current->json().size() : 0);
    if (current != nullptr && current->is_large()) {
        // That lacks the large items, so their size is a guess.
        entry_bytes += std::max(4 * current->record()->bytes.size(), most_bytes / 16);
        if (entry_bytes > most_bytes) {
            return Object{{"points", Array{}}};
        }
    }
    const std::size_t count = std::clamp<std::size_t>(most_bytes / entry_bytes, 1, most_points);
    const bool is_converted = place.item != nullptr && (!place.item->states.empty() ||
                                                        (place.item->read_conversion && !place.item->is_derived()));
    const accessors::JsonPath path(fmt::format("$['{}']", place.name + (is_converted ? "__C" : "")));
    const std::string key =
        call.parts.keys.decoded_stream(PacketKind::telemetry, place.packet.target_name, place.packet.name);
    return call.read_stream(
        key, request({"XREVRANGE", key, "+", "-", "COUNT", std::to_string(count)}), [path](Reply entries) {
            Array points;
            accessors::JsonDocument document;
            for (std::size_t index = entries.size(); index-- > 0;) {
                const Reply fields = entries[index][1];
                if (Value value;
                    fields.field("stored").text() != "true" && document.parse(fields.field("json_data").text())) {
                    document.read_within(path, value, most_values_in_point);
                    points.emplace_back(
                        Array{seconds_of({accessors::parse_number(fields.field("received_time").text()).integer()}),
                              std::move(value)});
                }
            }
            return Value(Object{{"points", std::move(points)}});
        });
}

Value give_unknown(Call& call) {
    constexpr std::size_t shown_bytes = 1024;
    Array packets;
    for (const auto& interface : call.parts.interfaces.interfaces()) {
        for (Value& sample : interface->intake()->explain_unknown(shown_bytes, true)) {
            sample.member("link") = interface->name();
            packets.push_back(std::move(sample));
        }
    }
    return Object{{"packets", std::move(packets)}};
}

constexpr auto console_table = std::to_array<Method>({
    {"status", false, give_status},
    {"catalog", false, give_catalog},
    {"definition", false, give_definition},
    {"history", false, give_history},
    {"unknown", false, give_unknown},
});

}  // namespace

std::span<const Method> console_methods() {
    return console_table;
}

}  // namespace groundgate::gateway::api
