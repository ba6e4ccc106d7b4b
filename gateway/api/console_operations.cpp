// The console's calls about alarms, events and queues.

#include "gateway/api/call.hpp"

namespace groundgate::gateway::api {
namespace {

Value give_alarms(Call& call) {
    return Object{{"alarms", call.parts.operations_requests.list_alarms(Now::read())}};
}

Value give_events(Call& call) {
    const auto after = static_cast<std::uint64_t>(std::max<std::int64_t>(call["after"].integer(), 0));
    return Object{{"events", call.parts.operations_requests.list_events(after)}};
}

Value give_queues(Call& call) {
    return Object{{"queues", call.parts.operations_requests.list_queues(Now::read())}};
}

Value change_alarms(Call& call) {
    return call.give_when_stored(
        call.parts.operations_requests.change_alarms(call.arguments(), call.user, Now::read()));
}

Value change_queue(Call& call) {
    const Now now = Now::read();
    // A release sends commands, so one that was held up on its way here is as late as a command would be.
    if (call["action"].text() == "release") {
        if (const auto too_old = call.parts.dispatcher.safeguards().check_age(start_of_age(call, now), now.steady)) {
            throw Failure(too_old->reason);
        }
    }
    return call.give_when_stored(call.parts.operations_requests.change_queue(call.arguments(), call.user, now));
}

constexpr auto console_operations_table = std::to_array<Method>({
    {"alarms", false, give_alarms},
    {"events", false, give_events},
    {"queues", false, give_queues},
    {"change_alarms", true, change_alarms},
    {"change_queue", true, change_queue},
});

}  // namespace

std::span<const Method> console_operations_methods() {
    return console_operations_table;
}

}  // namespace groundgate::gateway::api
