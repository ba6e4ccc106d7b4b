#include "gateway/api/operations_requests.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "targets/commands/command_text.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Array;
using accessors::Object;
using accessors::printable;
using accessors::Value;

Value describe_queue_state(const std::string& target, const TargetQueues::Queue& queue) {
    return Object{{"target_name", target},
                  {"released", queue.is_released},
                  {"why_held", queue.why_held},
                  {"has_failed", queue.has_failed},
                  {"commands", queue.entries.size()},
                  {"under_way", queue.under_way != 0 ? Value(queue.under_way_text) : Value()}};
}

std::optional<accessors::Time> optional_time(const Value& request, std::string_view key) {
    if (!request[key].is_null() && !request[key].is_number()) {
        throw std::runtime_error(fmt::format("'{}' must be a number of seconds since 1970", key));
    }
    return request[key].is_null() ? std::nullopt : std::optional(time_in(request[key]));
}

bool is_meant(const Alarm& alarm, const Value& request) {
    const auto fits = [&request](std::string_view key, std::string_view own) {
        return accessors::equal_ignoring_case(request[key].text(), own);
    };
    const targets::ItemName& subject = alarm.name.subject;
    return request["all"].is_true() ||
           (fits("target_name", subject.target) && fits("packet_name", subject.packet) &&
            fits("item_name", subject.item) && (request["kind"].is_null() || fits("kind", name_of(alarm.name.kind))));
}

}  // namespace

Array OperationsRequests::list_alarms(Now now) const {
    std::vector<const Alarm*> alarms;
    for (const auto& [name, alarm] : operations_.alarms.all()) {
        alarms.push_back(&alarm);
    }
    std::ranges::sort(alarms, {}, [](const Alarm* alarm) {
        return std::tuple(!alarm->needs_attention(), -static_cast<int>(alarm->worst.severity),
                          alarm->first_time.nanoseconds, std::cref(alarm->name).get());
    });
    Array described;
    for (const Alarm* alarm : alarms) {
        const targets::ItemName& subject = alarm->name.subject;
        const targets::Packet* packet =
            labelled_packet(*definitions_->catalog, {.target = subject.target, .packet = subject.packet},
                            targets::PacketKind::telemetry);
        // The present state is that of the last packet, which may be long ago.
        described.emplace_back(alarm->to_json()).member("is_stale") =
            alarm->name.kind == AlarmName::Kind::limits &&
            (packet == nullptr || qualities_.of(*packet, now).quality != Quality::live);
    }
    return described;
}

Value OperationsRequests::change_alarms(const Value& request, const std::string& user, Now now) {
    const std::string_view action = request["action"].text();
    std::vector<AlarmName> names;
    for (const auto& [name, alarm] : operations_.alarms.all()) {
        if (!is_meant(alarm, request)) {
            continue;
        }
        // An operator must not acknowledge a worse state than the one that they saw.
        if (!request["worst_state"].is_null() && request["worst_state"].text() != alarm.worst.state) {
            throw std::runtime_error(fmt::format("the alarm has become {} meanwhile", alarm.worst.state));
        }
        if (!request["all"].is_true() || action != "ack" || !alarm.acknowledgement) {
            names.push_back(name);
        }
    }
    if (names.empty() && !request["all"].is_true()) {
        throw std::runtime_error(fmt::format("there is no alarm for {} {} {}", printable(request["target_name"].text()),
                                             printable(request["packet_name"].text()),
                                             printable(request["item_name"].text())));
    }
    const double seconds = action == "shelve" ? request["seconds"].to_double().value_or(0) : 0;
    if (action != "ack" && action != "unshelve" && !(seconds > 0)) {
        throw std::runtime_error("the action must be ack, unshelve, or shelve with some seconds");
    }
    for (const AlarmName& name : names) {
        action == "ack" ? operations_.alarms.acknowledge(name, user, request["note"].text(), now)
                        : operations_.alarms.shelve(name, from_seconds(std::min(seconds, 1e9)), user, now);
    }
    const auto is_open = [this](const AlarmName& name) { return operations_.alarms.all().contains(name); };
    return Object{{"changed", names.size()}, {"still_open", std::ranges::count_if(names, is_open)}};
}

Array OperationsRequests::list_queues(Now now) const {
    Array described;
    for (const auto& [target, queue] : operations_.queues.all()) {
        Array entries;
        for (const QueueEntry& entry : queue.entries) {
            entries.emplace_back(entry.describe()).member("has_expired") = entry.has_expired(now.wall);
        }
        described.emplace_back(describe_queue_state(target, queue)).member("entries") = std::move(entries);
    }
    return described;
}

CommandOrder OperationsRequests::order_in(const Value& request, const std::string& user) const {
    const targets::CommandText text(request["command"].text());
    CommandOrder order;
    order.request = text.to_request(find_command(*definitions_->catalog, text.target_name(), text.command_name()));
    order.request.raw = request["raw"].is_true();
    order.request.range_check = !request["no_range_check"].is_true();
    order.is_manual = true;
    order.hazardous_check = !request["confirmed"].is_true();
    order.username = user;
    order.waivers = waivers_in(request["waive"]);
    return order;
}

Value OperationsRequests::add_to_queue(const CommandOrder& order, const Value& request, Now now) {
    const TargetQueues::Times times{optional_time(request, "not_before"), optional_time(request, "expires")};
    Value entry = operations_.queues.add(order, times, now).describe();
    entry.member("released") = operations_.queues.all().at(order.request.target_name).is_released;
    return entry;
}

Value OperationsRequests::change_queue(const Value& request, const std::string& user, Now now) {
    const std::string_view action = request["action"].text();
    if (action == "add") {
        return add_to_queue(order_in(request, user), request, now);
    }
    TargetQueues& queues = operations_.queues;
    const std::string target = accessors::to_upper(request["target_name"].text());
    if (!queues.all().contains(target) && definitions_->catalog->find(target) == nullptr) {
        throw std::runtime_error(fmt::format("there is no target '{}'{}", printable(target),
                                             did_you_mean_one_of(target, definitions_->catalog->targets())));
    }
    if (action == "remove") {
        return queues.remove(target, static_cast<std::uint64_t>(request["id"].integer()), user, now).describe();
    }
    if (action != "release" && action != "hold") {
        throw std::runtime_error("the action must be add, remove, release or hold");
    }
    action == "release" ? queues.release(target, user, now) : queues.hold(target, user, now);
    const auto queue = queues.all().find(target);
    return describe_queue_state(target, queue != queues.all().end() ? queue->second : TargetQueues::Queue());
}

Array OperationsRequests::list_events(std::uint64_t after) const {
    const std::deque<Value>& recent = operations_.events.recent();
    const std::uint64_t newer = operations_.events.count() - std::min(after, operations_.events.count());
    return {recent.end() - static_cast<std::ptrdiff_t>(std::min<std::uint64_t>(newer, recent.size())), recent.end()};
}

void OperationsRequests::when_stored(std::function<void(const std::string& problem)> done) {
    journal_.sync([done = std::move(done)](const std::string& problem) {
        done(problem.empty() ? "" : "It is done, but a restart would undo it until the disk works: " + problem);
    });
}

void OperationsRequests::summarise(Value& status) const {
    std::size_t unacknowledged = 0;
    std::size_t shelved = 0;
    targets::AlarmLevel worst = targets::AlarmLevel::none;
    for (const auto& [name, alarm] : operations_.alarms.all()) {
        unacknowledged += alarm.needs_attention() ? 1 : 0;
        shelved += alarm.shelf ? 1 : 0;
        worst = alarm.needs_attention() ? std::max(worst, alarm.worst.severity) : worst;
    }
    status.member("alarms") = Object{{"open", operations_.alarms.all().size()},
                                     {"unacknowledged", unacknowledged},
                                     {"shelved", shelved},
                                     {"worst_severity", name_of(worst)}};
    Array queues;
    for (const auto& [target, queue] : operations_.queues.all()) {
        queues.push_back(describe_queue_state(target, queue));
    }
    status.member("queues") = std::move(queues);
    status.member("events") = operations_.events.count();
    status.member("interlocks") = operations_.interlocks.count();
    status.member("interlocks_tripped") = operations_.interlocks.count_tripped();
    status.member("interlocks_fired") = operations_.interlocks.times_fired();
}

}  // namespace groundgate::gateway
