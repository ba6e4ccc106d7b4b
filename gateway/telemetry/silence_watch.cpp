#include "gateway/telemetry/silence_watch.hpp"

namespace groundgate::gateway {

void SilenceWatch::use(std::span<const targets::SilenceRule> rules, Now now) {
    const std::set<Expectation*> earlier(watched_.begin(), watched_.end());
    for (Expectation* expectation : std::exchange(watched_, {})) {
        expectation->patience.reset();
    }
    for (const targets::SilenceRule& rule : rules) {
        Expectation& own = packets_.all()[telemetry_type(rule.packet.target, rule.packet.packet)];
        own.name = {{rule.packet.target, rule.packet.packet, "RECEIVED_COUNT"}, AlarmName::Kind::silence};
        own.patience = from_seconds(rule.seconds);
        own.heard_at = earlier.contains(&own) ? own.heard_at : now.steady;
        const auto alarm = alarms_.all().find(own.name);
        own.is_silent = alarm != alarms_.all().end() && !alarm->second.is_normal();
        watched_.push_back(&own);
    }
    std::vector<AlarmName> unwatched;
    for (const auto& [name, alarm] : alarms_.all()) {
        if (name.kind == AlarmName::Kind::silence &&
            !packets_.all()[telemetry_type(name.subject.target, name.subject.packet)].patience) {
            unwatched.push_back(name);
        }
    }
    for (const AlarmName& name : unwatched) {
        alarms_.report(name, {.state = "NOT_WATCHED", .time = now.wall}, now);
    }
    advance(now);
}

void SilenceWatch::observe(const ReceivedPacket& received) {
    Expectation* own = watched_.empty() ? nullptr : &entry_for(packets_, received);
    if (own == nullptr || !own->patience || !received.is_live()) {
        return;
    }
    own->heard_at = received.reception.time;
    if (std::exchange(own->is_silent, false)) {
        alarms_.report(own->name, {.state = "RECEIVING", .time = received.record.time}, received.now());
        wake_by_(own->heard_at + *own->patience);
    }
}

void SilenceWatch::advance(Now now) {
    for (Expectation* own : watched_) {
        if (own->is_silent) {
            continue;
        }
        if (const Instant due = own->heard_at + *own->patience; now.steady < due) {
            wake_by_(due);
            continue;
        }
        own->is_silent = true;
        alarms_.report(own->name,
                       {.state = "SILENT",
                        .severity = targets::AlarmLevel::critical,
                        .value = fmt::format("no packet for {} s", to_seconds(*own->patience)),
                        .time = now.wall},
                       now);
    }
}

}  // namespace groundgate::gateway
