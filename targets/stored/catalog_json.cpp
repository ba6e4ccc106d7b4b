#include "targets/stored/catalog_json.hpp"

#include <algorithm>
#include <utility>

#include "accessors/json_writer.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::targets {
namespace {

constexpr std::array<std::pair<std::string_view, PacketKind>, 2> packet_lists{
    {{"telemetry", PacketKind::telemetry}, {"commands", PacketKind::command}}};

}  // namespace

void append_catalog_json(std::string& out, const Catalog& catalog) {
    // A packet at a time: as one Value, a large catalog would take many times the room of its text.
    const auto separate = [&out] { out += out.back() == '[' ? "" : ","; };
    out += '[';
    for (const Target& target : catalog.targets()) {
        if (target.name == unknown_name) {
            continue;
        }
        separate();
        out += fmt::format(R"({{"name":{},"stored_limits_mode":"{}")", accessors::to_json(target.name),
                           stored_limits_names[static_cast<std::size_t>(target.stored_limits)]);
        for (const auto& [key, kind] : packet_lists) {
            out += fmt::format(R"(,"{}":[)", key);
            for (const Packet& packet : target.packets(kind)) {
                separate();
                append_json(out, definition_to_json(packet));
            }
            out += ']';
        }
        out += '}';
    }
    out += ']';
}

std::shared_ptr<const Catalog> catalog_from_json(const Value& json) {
    std::vector<Target> targets;
    for (const Value& entry : json.elements()) {
        Target& target = targets.emplace_back(Target{.name = std::string(entry["name"].text())});
        const auto* mode = std::ranges::find(stored_limits_names, entry["stored_limits_mode"].text());
        target.stored_limits =
            static_cast<StoredLimits>(mode != stored_limits_names.end() ? mode - stored_limits_names.begin() : 0);
        for (const auto& [key, kind] : packet_lists) {
            for (const Value& packet : entry[key].elements()) {
                target.packets(kind).add(definition_from_json(packet, kind));
            }
        }
    }
    return std::make_shared<const Catalog>(std::move(targets));
}

}  // namespace groundgate::targets
