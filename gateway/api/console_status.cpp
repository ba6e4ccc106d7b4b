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

/// Whether a value has no alarm only because the limits that are in force have not been applied to it: an array is
/// never checked, new limits wait for the next packet, and persistence may have yet to give any state.
bool is_unjudged(CurrentPacket& current, const Item& item, targets::LimitsState state, const Settings& settings) {
    const targets::LimitsBands* bands = item.limits.bands(active_limits_set(settings));
    if (bands == nullptr || item.field.array_bits) {
        return item.field.array_bits.has_value();
    }
    if (state != targets::LimitsState::none && current.live_decoder().limits_version() == settings.limits_version()) {
        return false;
    }
    const targets::ItemValues values = current.item(item.name);
    const Value value = values.converted.value_or(values.raw);
    return value.is_number() && is_alarm(bands->classify(value));
}

/// Goes through all the telemetry, so that silence cannot pass for being in limits. The states are those of the live
/// packets, whose values are the ones on show, though stored telemetry may have moved those that scripts see.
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
                      {"unjudged", unjudged_},
                      {"packets", packets_},
                      {"unreadable", unreadable_}};
    }

    /// The red ones first.
    Array alarms() const {
        Array all = red_;
        all.insert(all.end(), yellow_.begin(),
                   yellow_.begin() + static_cast<std::ptrdiff_t>(std::min(yellow_.size(), most_listed - red_.size())));
        return all;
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
        CurrentPacket* current = parts_.current_values.find(packet);
        const auto changed = with_limits_in_force(parts_.settings.get(), packet);
        for (const Item& item : (changed ? *changed : packet).items) {
            if (item.limits.enabled && !item.hidden) {
                const Quality quality = parts_.qualities.of(current, item.name, own.quality);
                ++limits_counts_[static_cast<std::size_t>(quality)];
                if (quality != Quality::never_received) {
                    add(packet, *current, item, quality);
                }
            }
        }
    }

    void add(const Packet& packet, CurrentPacket& current, const Item& item, Quality quality) {
        if (quality == Quality::unreadable && unreadable_.size() < most_listed) {
            unreadable_.emplace_back(names_of_item(packet, item.name));
        }
        const targets::LimitsState state = current.limits_state(item.name);
        if (!is_alarm(state)) {
            const bool is_present = quality == Quality::live || quality == Quality::overridden;
            unjudged_ += is_present && is_unjudged(current, item, state, parts_.settings.get()) ? 1 : 0;
        } else if (Array& list = is_red(state) ? red_ : yellow_; list.size() < most_listed) {
            const targets::ItemValues values = current.item(item.name);
            const std::string formatted = plain_text(value_of_type(values, "FORMATTED"));
            Value& alarm = list.emplace_back(names_of_item(packet, item.name));
            alarm.member("state") = name_of(state);
            alarm.member("value") = formatted;
            alarm.member("shown") = shown_text(*current.live_decoder().packet().find(item.name), values, formatted);
            alarm.member("quality") = name_of(quality);
        }
    }

    const Parts& parts_;
    Counts packet_counts_{};
    Counts limits_counts_{};  ///< Of the items that have limits.
    Array packets_;
    Array unreadable_;
    Array red_;
    Array yellow_;
    std::size_t unjudged_ = 0;
};

Value give_status(Call& call) {
    const QualityCensus census(call.parts, Now::read());
    Value result = call.parts.status();
    result.member("out_of_limits") = census.alarms();
    result.member("quality") = census.describe();
    result.member("time") = seconds_of(wall_time());
    result.member("catalog_id") = catalog_id(call.parts);
    result.member("read_only") = call.is_read_only;
    result.member("user") = call.is_named_user ? Value(call.user) : Value();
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
