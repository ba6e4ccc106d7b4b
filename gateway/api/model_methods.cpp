#include <algorithm>
#include <array>

#include "gateway/api/call.hpp"
#include "gateway/store/model_json.hpp"

// Names, definitions and interfaces.

namespace groundgate::gateway::api {
namespace {

PacketKind kind_of(const Call& call) {
    const auto has = [&call](std::string_view part) { return call.method.find(part) != std::string_view::npos; };
    return has("cmd") || has("command") || has("param") ? PacketKind::command : PacketKind::telemetry;
}

Array sorted(const std::set<std::string>& names) {
    return {names.begin(), names.end()};
}

Value target_names(Call& call) {
    std::set<std::string> names;
    for (const targets::Target& target : call.parts.catalog().targets()) {
        names.insert(target.name);
    }
    return sorted(names);
}

Value packet_names(Call& call) {
    std::set<std::string> names;
    const targets::PacketList& packets = call.target().packets(kind_of(call));
    const bool shows_hidden = call.next("hidden").is_true();
    for (const Packet& packet : packets) {
        if (shows_hidden || (!packet.hidden && !packet.is_virtual)) {
            names.insert(packet.name);
        }
    }
    return sorted(names);
}

Value all_packets(Call& call) {
    Array definitions;
    for (const Packet& packet : call.target().packets(kind_of(call))) {
        definitions.push_back(current_definition(call.parts, packet));
    }
    std::ranges::sort(definitions, {}, [](const Value& json) { return json["packet_name"].text(); });
    return definitions;
}

Value item_definition(Call& call) {
    const ItemPlace place = call.item(kind_of(call));
    const Value definition = current_definition(call.parts, place.packet);
    return *std::ranges::find(definition["items"].elements(), place.name,
                              [](const Value& json) { return json["name"].text(); });
}

Station& station_of(Call& call) {
    const std::string name = call.names(1).front();
    Station* station = call.parts.stations.find(name);
    if (station == nullptr) {
        throw Failure(fmt::format("Interface '{}' does not exist", name));
    }
    return *station;
}

template <typename Owners>
Value names_of(const Owners& owners) {
    std::set<std::string> names;
    for (const auto& owner : owners) {
        names.insert(owner->name());
    }
    return sorted(names);
}

Value interface(Call& call) {
    const Station& station = station_of(call);
    Value json = interface_to_json(*station.config.interface);
    const Value status = cosmos_status_of(station.link);
    for (const auto& [key, value] : status.members()) {
        json.member(key) = value;
    }
    return json;
}

Value all_interfaces(Call& call) {
    Array rows;
    for (const auto& station : call.parts.stations.all()) {
        const Value status = cosmos_status_of(station->link);
        Array row;
        for (const char* key :
             {"name", "state", "clients", "txsize", "rxsize", "txbytes", "rxbytes", "txcnt", "rxcnt"}) {
            row.push_back(status[key]);
        }
        row.emplace_back(station->config.interface->disable_disconnect);
        rows.emplace_back(std::move(row));
    }
    return rows;
}

Value control(Call& call) {
    Station& station = station_of(call);
    if (call.has_more()) {
        throw Failure("connect_interface takes no parameters; change plugin.txt and reload");
    }
    call.method == "connect_interface" ? Stations::connect(station) : call.parts.stations.disconnect(station);
    return {};
}

constexpr auto methods = std::to_array<Method>({
    {"get_target_names get_target_list", false, target_names},
    {"get_target", false, [](Call& call) { return target_to_json(call.target()); }},
    {"get_all_tlm_names get_all_telemetry_names get_all_cmd_names get_all_command_names", false, packet_names},
    {"get_all_tlm get_all_telemetry get_all_cmds get_all_commands", false, all_packets},
    {"get_tlm get_telemetry get_cmd get_command", false,
     [](Call& call) { return current_definition(call.parts, call.packet(kind_of(call))); }},
    {"get_item get_param get_parameter", false, item_definition},
    {"get_interface_names", false, [](Call& call) { return names_of(call.parts.stations.all()); }},
    {"get_router_names", false, [](Call& call) { return names_of(call.parts.routers.all()); }},
    {"get_interface", false, interface},
    {"get_all_interface_info", false, all_interfaces},
    {"connect_interface disconnect_interface", true, control},
});

}  // namespace

std::span<const Method> model_methods() {
    return methods;
}

}  // namespace groundgate::gateway::api
