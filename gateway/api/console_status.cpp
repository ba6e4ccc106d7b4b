// The console's calls about how things stand: limits, the quality of values, and what links could not use.

#include <algorithm>
#include <array>

#include "accessors/value_text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/settings/limits.hpp"

namespace groundgate::gateway::api {
namespace {

constexpr std::size_t most_listed = 1000;

Object names_of_item(const Packet& packet, const std::string& item) {
    return {{"target_name", packet.target_name}, {"packet_name", packet.name}, {"item_name", item}};
}

/// Without the digits that widening adds to a 32-bit float.
std::string shown_text(const Item& item, const targets::ItemValues& values, std::string formatted) {
    const auto* real = values.raw.get_if<double>();
    if (real == nullptr || item.field.bit_size != 32 || item.accessor != targets::Accessor::binary || item.format ||
        values.converted) {
        return formatted;
    }
    return accessors::plain_text(accessors::shortest_as_float(*real)) + (item.units ? " " + item.units->symbol : "");
}

Array describe_alarms(const Parts& parts, Now now) {
    std::vector<CurrentValues::Alarm> all = out_of_limits(parts);
    Array alarms;
    for (const bool red : {true, false}) {
        for (const auto& [current, item, state] : all) {
            if (is_red(state) != red || alarms.size() == most_listed) {
                continue;
            }
            const Packet& packet = find_packet(parts, PacketKind::telemetry, current.target, current.name);
            const targets::ItemValues values = current_item(parts, packet, item);
            const std::string formatted = plain_text(value_of_type(values, "FORMATTED"));
            Value& alarm = alarms.emplace_back(names_of_item(packet, item));
            alarm.member("state") = name_of(state);
            alarm.member("value") = formatted;
            alarm.member("shown") = shown_text(*packet.find(item), values, formatted);
            alarm.member("quality") =
                name_of(parts.qualities.of(packet, item, parts.qualities.of(packet, now).quality));
        }
    }
    return alarms;
}

/// Goes through all the telemetry, so that silence cannot pass for being in limits.
class QualityCensus {
public:
    QualityCensus(const Parts& parts, Now now) : parts_(parts) {
        for (const Packet* packet : parts.catalog().packets()) {
            if (packet->kind == PacketKind::telemetry && packet->target_name != targets::unknown_name &&
                !packet->is_virtual) {
                add(*packet, parts.qualities.of(*packet, now));
            }
        }
    }

    Value describe() const {
        return Object{{"packet_counts", by_name(packet_counts_)},
                      {"limits_counts", by_name(limits_counts_)},
                      {"packets", packets_},
                      {"unreadable", unreadable_}};
    }

private:
    using Counts = std::array<std::size_t, static_cast<std::size_t>(Quality::never_received) + 1>;

    static Object by_name(const Counts& counts) {
        Object named;
        for (std::size_t index = 0; index < counts.size(); ++index) {
            named.push_back({std::string(name_of(static_cast<Quality>(index))), counts[index]});
        }
        return named;
    }

    void add(const Packet& packet, const PacketQuality& own) {
        ++packet_counts_[static_cast<std::size_t>(own.quality)];
        if (own.quality != Quality::never_received && packets_.size() < most_listed) {
            Value& entry = packets_.emplace_back(Qualities::describe(own));
            entry.member("target_name") = packet.target_name;
            entry.member("packet_name") = packet.name;
        }
        const auto changed = with_limits_in_force(parts_.settings.get(), packet);
        for (const Item& item : (changed ? *changed : packet).items) {
            if (item.limits.enabled && !item.hidden) {
                const Quality quality = parts_.qualities.of(packet, item.name, own.quality);
                ++limits_counts_[static_cast<std::size_t>(quality)];
                if (quality == Quality::unreadable && unreadable_.size() < most_listed) {
                    unreadable_.emplace_back(names_of_item(packet, item.name));
                }
            }
        }
    }

    const Parts& parts_;
    Counts packet_counts_{};
    Counts limits_counts_{};  ///< Of the items that have limits.
    Array packets_;
    Array unreadable_;
};

Value give_status(Call& call) {
    const Now now = Now::read();
    Value result = call.parts.status();
    result.member("out_of_limits") = describe_alarms(call.parts, now);
    result.member("quality") = QualityCensus(call.parts, now).describe();
    result.member("time") = seconds_of(wall_time());
    result.member("catalog_id") = catalog_id(call.parts);
    result.member("read_only") = call.is_read_only;
    return result;
}

Array describe_drops(const Link& link, Now now) {
    Array described;
    const LinkCounters& counters = link.counters();
    for (std::size_t index = 0; index < counters.drops.size(); ++index) {
        const auto reason = static_cast<protocols::DropReason>(index);
        if (const LinkCounters::Drops& drops = counters.drops[index]; drops.times > 0) {
            described.emplace_back(Object{{"reason", name_of(reason)},
                                          {"meaning", meaning_of(reason)},
                                          {"detail", drops.detail},
                                          {"times", drops.times},
                                          {"bytes", drops.bytes},
                                          {"time", seconds_of(drops.time)},
                                          {"size", drops.size},
                                          {"hex", accessors::to_hex(drops.head)}});
        }
    }
    // A wrong terminator or length drops nothing for a long time, and shows only as this.
    if (const accessors::ByteView start = link.unfinished_frame();
        !start.empty() && now.steady - counters.last_packet_at > std::chrono::seconds(2)) {
        described.emplace_back(Object{{"reason", "unfinished"},
                                      {"meaning", "that are still waiting for the end of their frame"},
                                      {"detail", ""},
                                      {"times", 1},
                                      {"bytes", start.size()},
                                      {"time", seconds_of(now.wall) - to_seconds(now.steady - *counters.reads.last())},
                                      {"size", start.size()},
                                      {"hex", accessors::to_hex(start.substr(0, LinkCounters::sample_bytes))}});
    }
    return described;
}

Value give_unknown(Call& call) {
    Value result = Object{{"packets", Array{}}, {"groups", Array{}}, {"dropped", Array{}}};
    const auto add = [&result](std::string_view list, const Interface& interface, Array entries) {
        for (Value& entry : entries) {
            entry.member("link") = interface.name();
            result.member(list).become<Array>().push_back(std::move(entry));
        }
    };
    for (const auto& interface : call.parts.interfaces.interfaces()) {
        add("packets", *interface, interface->intake()->unknown().describe_last(LinkCounters::sample_bytes));
        add("groups", *interface, interface->intake()->unknown().describe_groups(LinkCounters::sample_bytes));
        add("dropped", *interface, describe_drops(interface->link(), Now::read()));
    }
    return result;
}

constexpr auto console_status_table = std::to_array<Method>({
    {"status", false, give_status},
    {"unknown", false, give_unknown},
});

}  // namespace

std::span<const Method> console_status_methods() {
    return console_status_table;
}

}  // namespace groundgate::gateway::api
