#include "gateway/telemetry/alarm.hpp"

#include <algorithm>

namespace groundgate::gateway {
namespace {

using accessors::Value;

constexpr auto alarm_kind_names =
    std::to_array<std::string_view>({"limits", "silence", "interlock", "overflow", "cop1"});

void add_sample(Value& json, const std::string& prefix, const AlarmSample& sample) {
    json.member(prefix + "state") = sample.state;
    json.member(prefix + "severity") = name_of(sample.severity);
    json.member(prefix + "limits_state") = name_of(sample.limits_state);
    json.member(prefix + "value") = sample.value;
    json.member(prefix + "time") = seconds_of(sample.time);
}

AlarmSample sample_in(const Value& json, const std::string& prefix) {
    return {.state = std::string(json[prefix + "state"].text()),
            .severity = targets::alarm_level_named(json[prefix + "severity"].text()),
            .limits_state = targets::limits_state_named(json[prefix + "limits_state"].text()),
            .value = json[prefix + "value"],
            .time = time_in(json[prefix + "time"])};
}

}  // namespace

std::string_view name_of(AlarmName::Kind kind) {
    return alarm_kind_names[static_cast<std::size_t>(kind)];
}

Value Alarm::to_json() const {
    Value json = accessors::Object{{"target_name", name.subject.target},
                                   {"packet_name", name.subject.packet},
                                   {"item_name", name.subject.item},
                                   {"kind", name_of(name.kind)},
                                   {"units", units},
                                   {"first_time", seconds_of(first_time)},
                                   {"times", times}};
    add_sample(json, "worst_", worst);
    add_sample(json, "present_", present);
    json.member("acknowledged_by") = acknowledgement ? Value(acknowledgement->user) : Value();
    json.member("acknowledged_time") = acknowledgement ? Value(seconds_of(acknowledgement->time)) : Value();
    json.member("note") = acknowledgement ? acknowledgement->note : "";
    json.member("shelved_by") = shelf ? Value(shelf->user) : Value();
    json.member("shelved_time") = shelf ? Value(seconds_of(shelf->since)) : Value();
    json.member("shelved_until") = shelf ? Value(seconds_of(shelf->until)) : Value();
    return json;
}

Alarm Alarm::from_json(const Value& json, Now now) {
    const auto text = [&json](std::string_view key) { return std::string(json[key].text()); };
    const auto* kind = std::ranges::find(alarm_kind_names, json["kind"].text());
    Alarm alarm;
    alarm.name.subject = {text("target_name"), text("packet_name"), text("item_name")};
    alarm.name.kind =
        static_cast<AlarmName::Kind>(kind != alarm_kind_names.end() ? kind - alarm_kind_names.begin() : 0);
    alarm.units = text("units");
    alarm.first_time = time_in(json["first_time"]);
    alarm.times = static_cast<std::uint64_t>(json["times"].integer());
    alarm.worst = sample_in(json, "worst_");
    alarm.present = sample_in(json, "present_");
    if (!json["acknowledged_by"].is_null()) {
        alarm.acknowledgement = {text("acknowledged_by"), text("note"), time_in(json["acknowledged_time"])};
    }
    if (!json["shelved_by"].is_null()) {
        // Only the wall clock spans two runs, and it may have been set back.
        const accessors::Time since = time_in(json["shelved_time"]);
        const accessors::Time until = time_in(json["shelved_until"]);
        const Duration left(until.nanoseconds - std::max(now.wall.nanoseconds, since.nanoseconds));
        alarm.shelf = {text("shelved_by"), since, until, now.steady + left};
    }
    return alarm;
}

}  // namespace groundgate::gateway
