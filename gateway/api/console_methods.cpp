// The console's calls about definitions, and about past values.

#include <algorithm>
#include <array>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/settings/limits.hpp"

namespace groundgate::gateway::api {
namespace {

Array outline_of(const targets::PacketList& packets) {
    Array result;
    for (const Packet& packet : packets) {
        Array items;
        Array descriptions;
        for (const Item& item : packet.items) {
            if (!item.hidden) {
                items.emplace_back(item.name);
                descriptions.emplace_back(item.description);
            }
        }
        if (!packet.hidden && !packet.is_virtual) {
            result.emplace_back(Object{{"name", packet.name},
                                       {"description", packet.description},
                                       {"items", std::move(items)},
                                       {"item_descriptions", std::move(descriptions)}});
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

/// Reads one item from the entries of a DECOM stream.
class PointReader {
public:
    /// With `elements`, only that many from the start of an array.
    PointReader(const ItemPlace& place, std::size_t elements) : is_by_element_(elements > 0) {
        const Item* item = place.item;
        const bool is_converted =
            item != nullptr && (!item->states.empty() || (item->read_conversion && !item->is_derived()));
        const std::string path = fmt::format("$['{}{}']", place.name, is_converted ? "__C" : "");
        for (std::size_t index = 0; index < std::max<std::size_t>(elements, 1); ++index) {
            paths_.emplace_back(is_by_element_ ? fmt::format("{}[{}]", path, index) : path);
        }
    }

    /// `entries` are newest first, and the points oldest first.
    Array points_in(Reply entries) const {
        constexpr std::size_t most_values_in_point = 256;
        Array points;
        accessors::JsonDocument document;
        for (std::size_t index = entries.size(); index-- > 0;) {
            const Reply fields = entries[index][1];
            if (fields.field("stored").text() == "true" || !document.parse(fields.field("json_data").text())) {
                continue;
            }
            Array values(paths_.size());
            for (std::size_t own = 0; own < paths_.size(); ++own) {
                document.read_within(paths_[own], values[own], most_values_in_point);
            }
            points.emplace_back(
                Array{seconds_of({accessors::parse_number(fields.field("received_time").text()).integer()}),
                      is_by_element_ ? Value(std::move(values)) : std::move(values.front())});
        }
        return points;
    }

private:
    bool is_by_element_;
    std::vector<accessors::JsonPath> paths_;
};

Value give_history(Call& call) {
    constexpr std::size_t most_points = 2000;
    constexpr std::int64_t most_elements = 16;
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
            return Object{{"points", Array{}}, {"older", {}}, {"too_large", true}};
        }
    }
    const std::size_t count = std::clamp<std::size_t>(most_bytes / entry_bytes, 1, most_points);
    const std::string key =
        call.parts.keys.decoded_stream(PacketKind::telemetry, place.packet.target_name, place.packet.name);
    // Redis refuses to look before the very first ID.
    const StreamId before = StreamId::parse(call["before"].text());
    const std::string end = before == StreamId() ? "+" : "(" + before.text();
    const PointReader reader(place, std::clamp<std::int64_t>(call["elements"].integer(), 0, most_elements));
    return call.read_stream(
        key, request({"XREVRANGE", key, end, "-", "COUNT", std::to_string(count)}), [reader, count](Reply entries) {
            return Value(Object{{"points", reader.points_in(entries)},
                                {"older", entries.size() == count ? Value(entries[count - 1][0].text()) : Value()}});
        });
}

constexpr auto console_table = std::to_array<Method>({
    {"catalog", false, give_catalog},
    {"definition", false, give_definition},
    {"history", false, give_history},
});

}  // namespace

std::span<const Method> console_methods() {
    return console_table;
}

}  // namespace groundgate::gateway::api
