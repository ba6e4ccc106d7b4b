#include "gateway/service/link_status.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Array;
using accessors::Object;
using accessors::Value;

Value describe_link(const Link& link) {
    const LinkCounters& counters = link.counters();
    Object discarded;
    for (std::size_t reason = 0; reason < counters.drops.size(); ++reason) {
        Value drops = Object{{"times", counters.drops[reason].times}, {"bytes", counters.drops[reason].bytes}};
        if (counters.drops[reason].times > 0) {
            drops.member("meaning") = meaning_of(static_cast<protocols::DropReason>(reason));
        }
        discarded.push_back({std::string(protocols::drop_reason_names[reason]), std::move(drops)});
    }
    const Instant now = Clock::now();
    return Object{{"name", link.config().name()},
                  {"address", link.config().address()},
                  {"state", name_of(link.state())},
                  {"activity", name_of(link.activity(now))},
                  {"quiet_s", counters.reads.last() ? Value(to_seconds(now - *counters.reads.last())) : Value()},
                  {"problem", link.problem()},
                  {"paused", link.is_paused()},
                  {"connections", counters.connections},
                  {"packets_in", counters.packets_in},
                  {"bytes_in", counters.bytes_in},
                  {"packets_per_s", counters.packet_rate.per_second(counters.packets_in, now)},
                  {"bytes_per_s", counters.byte_rate.per_second(counters.bytes_in, now)},
                  {"commands_out", link.packets_out()},
                  {"bytes_out", counters.bytes_out},
                  {"commands_queued", link.queued_frames()},
                  {"discarded", std::move(discarded)},
                  {"bad_crc", counters.bad_crc},
                  {"clients", link.transport_counters().clients},
                  {"slow_clients", link.transport_counters().slow_clients},
                  {"overruns", link.transport_counters().overruns},
                  {"retained", link.transport_counters().retained},
                  {"not_forwarded", counters.not_forwarded},
                  {"unanswered", link.session_counters().unanswered},
                  {"late_replies", link.session_counters().late_replies}};
}

Value describe_link(const Link& link, const Intake& intake) {
    Array sequences;
    for (const auto& [apid, counts] : intake.sequences().by_apid()) {
        sequences.emplace_back(Object{
            {"apid", apid}, {"gaps", counts.gaps}, {"missing", counts.missing}, {"backsteps", counts.backsteps}});
    }
    Value result = describe_link(link);
    result.member("sequences") = std::move(sequences);
    result.member("unknown") = intake.unknown().count();
    result.member("unknown_samples") = intake.unknown().describe_reasons();
    result.member("wrong_length") = intake.counters().wrong_length;
    result.member("not_json") = intake.counters().not_json;
    result.member("malformed") = intake.counters().malformed;
    result.member("no_memory") = intake.counters().no_memory;
    result.member("target_disabled") = intake.counters().target_disabled;
    return result;
}

}  // namespace

Value describe_interface(const Interface& interface, bool is_inhibited) {
    if (interface.is_router()) {
        Value result = describe_link(interface.link());
        result.member("not_commands") = interface.router_intake()->not_commands();
        return result;
    }
    Value result = describe_link(interface.link(), *interface.intake());
    result.member("inhibited") = is_inhibited;
    result.member("stored") = interface.config().carries_stored_telemetry;
    if (const auto& downlink = interface.link().counters().downlink) {
        Value& frames = result.member("frames") = downlink->describe();
        // A lock is as old as the last bytes.
        if (downlink->is_locked && interface.link().activity(Clock::now()) != LinkActivity::receiving) {
            frames.member("locked") = false;
        }
    }
    if (const Cop1Supervisor* cop1 = interface.cop1()) {
        result.member("cop1") = cop1->describe(Now::read());
    }
    return result;
}

}  // namespace groundgate::gateway
