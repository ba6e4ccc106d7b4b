#include "gateway/telemetry/limits_watch.hpp"

#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

AlarmSample sample_of(const targets::ItemLimits& limits, accessors::Time time) {
    using targets::AlarmLevel;
    const targets::Item& item = *limits.item;
    const AlarmLevel level = limits.state == limits.sample ? limits.level() : AlarmLevel::none;
    const std::string_view state = level != AlarmLevel::none ? name_of(level) : name_of(limits.state);
    AlarmSample sample{.state = std::string(state.empty() ? "NORMAL" : state),
                       .severity = level != AlarmLevel::none ? level
                                   : is_red(limits.state)    ? AlarmLevel::critical
                                   : is_yellow(limits.state) ? AlarmLevel::warning
                                                             : AlarmLevel::none,
                       .limits_state = limits.state,
                       .time = time};
    const targets::State* named = item.state_of(*limits.value);
    sample.value = named != nullptr            ? accessors::Value(named->name)
                   : limits.value->is_number() ? *limits.value
                                               : accessors::Value(accessors::quote_value(*limits.value));
    return sample;
}

AlarmSample without_limits(accessors::Time time) {
    return {.state = "NO_LIMITS", .time = time};
}

}  // namespace

LimitsWatch::LimitsWatch(Alarms& alarms) : alarms_(alarms) {
    for (const auto& [name, alarm] : alarms_.all()) {
        if (name.kind == AlarmName::Kind::limits && !alarm.is_normal()) {
            out_of_limits_.all()[telemetry_type(name.subject.target, name.subject.packet)][name.subject.item] = name;
            ++count_;
        }
    }
}

void LimitsWatch::use(const targets::Catalog& catalog, Now now) {
    for (auto& [type, names] : out_of_limits_.all()) {
        count_ -= std::erase_if(names, [&](const Names::value_type& entry) {
            const targets::ItemName& subject = entry.second.subject;
            const targets::Target* target = catalog.find(subject.target);
            const targets::Packet* packet = target != nullptr ? target->telemetry.find(subject.packet) : nullptr;
            const bool is_gone = packet == nullptr || !packet->has_item(subject.item);
            if (is_gone) {
                alarms_.report(entry.second, without_limits(now.wall), now);
            }
            return is_gone;
        });
    }
}

void LimitsWatch::compare(const ReceivedPacket& received) {
    // A script may inject a packet to try an alarm, but only the instrument can say that all is well again.
    const bool is_injected = received.reception.origin == Origin::injection && !received.record.stored;
    if (!received.is_live() && !is_injected) {
        return;
    }
    Names& names = entry_for(out_of_limits_, received);
    const Now now = received.now();
    std::size_t still_out = 0;
    for (const targets::ItemLimits& limits :
         received.limits != nullptr ? received.limits->alarms() : std::span<const targets::ItemLimits>()) {
        // While persistence holds a state, the value that goes with it is an earlier one.
        if (!is_alarm(limits.sample)) {
            continue;
        }
        const targets::Item& item = *limits.item;
        auto known = names.find(item.name);
        if (known == names.end()) {
            const AlarmName name{{received.packet.target_name, received.packet.name, item.name}};
            known = names.emplace(item.name, name).first;
            ++count_;
        }
        ++still_out;
        alarms_.report(known->second, sample_of(limits, now.wall), now, item.units ? item.units->symbol : "");
    }
    if (is_injected || still_out == names.size()) {
        return;
    }
    count_ -= std::erase_if(names, [&](const Names::value_type& entry) {
        const targets::ItemLimits limits = received.limits_of(entry.first);
        const bool is_normal =
            limits.item == nullptr || (limits.is_judged() && !is_alarm(limits.state) && !is_alarm(limits.sample));
        if (is_normal) {
            alarms_.report(entry.second,
                           limits.item != nullptr ? sample_of(limits, now.wall) : without_limits(now.wall), now);
        }
        return is_normal;
    });
}

}  // namespace groundgate::gateway
