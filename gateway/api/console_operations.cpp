// The console's calls about alarms, events, queues and COP-1.

#include "accessors/text.hpp"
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

/// For a call that causes a transmission. It may have been delayed on its way here, so it has the same limit on its age
/// as a command.
void refuse_if_old(Call& call, Now now) {
    if (const auto too_old = call.parts.dispatcher.safeguards().check_age(start_of_age(call, now), now.steady)) {
        throw Failure(too_old->reason);
    }
}

Value direct_cop1(Call& call) {
    Interface* interface = call.parts.interfaces.find_interface(call["name"].text());
    if (interface == nullptr) {
        throw Failure(fmt::format("Interface '{}' does not exist", accessors::printable(call["name"].text())));
    }
    refuse_if_old(call, Now::read());
    return call.give_when_stored(
        Interfaces::direct_cop1(*interface, call["directive"].text(), call["value"].text(), call.user));
}

Value change_queue(Call& call) {
    const Now now = Now::read();
    if (call["action"].text() == "release") {
        refuse_if_old(call, now);
    }
    return call.give_when_stored(call.parts.operations_requests.change_queue(call.arguments(), call.user, now));
}

constexpr auto console_operations_table = std::to_array<Method>({
    {"alarms", false, give_alarms},
    {"events", false, give_events},
    {"queues", false, give_queues},
    {"change_alarms", true, change_alarms},
    {"change_queue", true, change_queue},
    {"direct_cop1", true, direct_cop1},
});

}  // namespace

std::span<const Method> console_operations_methods() {
    return console_operations_table;
}

}  // namespace groundgate::gateway::api
