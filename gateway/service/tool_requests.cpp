#include "gateway/service/tool_requests.hpp"

#include <stdexcept>

#include "accessors/text.hpp"
#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::printable;
using accessors::Value;

namespace {

/// A tool gives up after a while. If we were stalled until then, its user believes that nothing was sent.
void refuse_if_late(const Value& question) {
    if (const auto latest = question["void_after"].to_double(); latest && seconds_of(wall_time()) > *latest) {
        throw std::runtime_error("the request came too late, by the gateway's clock");
    }
}

/// For when_stored(): a change that could not be stored is answered with the reason.
auto reply_or_error(const Answer& reply, const Value& result) {
    return
        [reply, result](const std::string& problem) { reply(problem.empty() ? result : Object{{"error", problem}}); };
}

}  // namespace

void ToolRequests::answer(const Value& question, const Answer& reply) {
    const std::string_view ask = question["ask"].text();
    try {
        if (ask == "reload") {
            parts_.reloader.reload(reply);
        } else if (ask == "link") {
            control_link(question, reply);
        } else if (ask == "alarms" || ask == "queue") {
            operate(question, reply);
        } else if (ask == "ingest") {
            require_running();
            parts_.ingest.answer(question, reply);
        } else if (ask == "users") {
            read_users_again();
            reply(Object{});
        } else if (ask == "status") {
            reply(parts_.status.everything());
        } else if (ask == "targets") {
            reply(parts_.status.targets());
        } else if (ask == "quality") {
            reply(describe_quality(question));
        } else if (ask == "refused") {
            record_refusals(question);
            reply(Object{});
        } else {
            throw std::runtime_error(fmt::format("this gateway does not know the question '{}'", printable(ask)));
        }
    } catch (const std::exception& error) {
        reply(Object{{"error", reason_of(error)}});
    }
}

void ToolRequests::require_running() const {
    if (parts_.lifecycle.is_stopping()) {
        throw std::runtime_error("the gateway is stopping");
    }
}

Interface& ToolRequests::find_link(const std::string& name) const {
    Interface* router = parts_.interfaces.find_router(name);
    if (Interface* found = router != nullptr ? router : parts_.interfaces.find_interface(name)) {
        return *found;
    }
    std::vector<std::string_view> names;
    for (const auto& interface : parts_.interfaces.interfaces()) {
        names.emplace_back(interface->name());
    }
    throw std::runtime_error(fmt::format("there is no interface '{}'{}", name, targets::did_you_mean(name, names)));
}

void ToolRequests::control_link(const Value& question, const Answer& reply) {
    Interface& interface = find_link(accessors::to_upper(question["name"].text()));
    const std::string_view action = question["action"].text();
    const std::string user(question["user"].is_null() ? "groundgate link" : question["user"].text());
    if (action == "watch") {
        const Value& next = question["next"];
        reply(interface.tap().watch(next.is_null() ? std::nullopt : std::optional<std::uint64_t>(next.integer())));
        return;
    }
    require_running();
    if (action == "cop1") {
        refuse_if_late(question);
        const Value result = Object{
            {"name", interface.name()},
            {"cop1", Interfaces::direct_cop1(interface, question["directive"].text(), question["value"].text(), user)}};
        parts_.operations.when_stored(reply_or_error(reply, result));
        return;
    }
    if (action == "connect") {
        parts_.interfaces.connect(interface, user);
    } else if (action == "disconnect") {
        parts_.interfaces.disconnect(interface, user);
    } else if (action != "inhibit" && action != "allow") {
        throw std::runtime_error(fmt::format("there is no action '{}'", printable(action)));
    } else if (interface.is_router()) {
        throw std::runtime_error(
            fmt::format("the router {} cannot be inhibited; inhibit the interface", interface.name()));
    } else {
        parts_.interfaces.inhibit(interface, action == "inhibit", user);
    }
    const Value result = Object{{"name", interface.name()},
                                {"state", name_of(interface.link().state())},
                                {"inhibited", parts_.interfaces.is_inhibited(interface)}};
    parts_.settings.when_stored(reply_or_error(reply, result));
}

void ToolRequests::operate(const Value& question, const Answer& reply) {
    OperationsRequests& operations = parts_.operations;
    const bool is_about_alarms = question["ask"].text() == "alarms";
    const Now now = Now::read();
    if (question["action"].is_null()) {
        reply(Object{{"list", is_about_alarms ? operations.list_alarms(now) : operations.list_queues(now)}});
        return;
    }
    require_running();
    refuse_if_late(question);
    const std::string user = printable(question["user"].text());
    const Value result =
        is_about_alarms ? operations.change_alarms(question, user, now) : operations.change_queue(question, user, now);
    operations.when_stored(reply_or_error(reply, result));
}

void ToolRequests::read_users_again() const {
    if (parts_.http) {
        parts_.http->set_users(read_users(parts_.directory.path()).value_or(std::vector<User>()));
    }
}

/// `groundgate tlm` has its values from Redis, so it is also told which packet this is about, to see if it has that
/// one.
Value ToolRequests::describe_quality(const Value& question) const {
    const Now now = Now::read();
    Object packets;
    for (const Value& name : question["packets"].elements()) {
        if (const targets::Packet* packet = labelled_packet(
                *parts_.definitions->catalog, {.target = question["target"].text(), .packet = name.text()},
                targets::PacketKind::telemetry)) {
            Value quality = parts_.qualities.describe(*packet, nullptr, now);
            const CurrentPacket* current = parts_.current_values.find(*packet);
            if (const Record* record = current != nullptr ? current->record() : nullptr) {
                quality.member("received_count") = record->count;
                quality.member("received_time") = seconds_of(record->received_time());
            }
            packets.push_back({packet->name, std::move(quality)});
        }
    }
    return Object{{"packets", std::move(packets)}};
}

/// `groundgate cmd` checks commands itself, and makes no request for one that fails. Those belong in the record too.
void ToolRequests::record_refusals(const Value& question) {
    constexpr std::size_t most_refusals = 100;
    constexpr std::size_t longest_text = 4000;
    const accessors::Array& commands = question["commands"].elements();
    for (const Value& command : std::span(commands).first(std::min(commands.size(), most_refusals))) {
        if (command["gateway"].text() == parts_.directory.gateway_id()) {
            CommandNote note;
            note.target = printable(command["target"].text());
            note.user = printable(question["user"].text());
            note.text = printable(command["text"].text(), longest_text);
            parts_.history.record(note,
                                  Outcome::refused(refusal_named(command["refusal"].text()),
                                                   printable(command["reason"].text(), longest_text)),
                                  Now::read());
        }
    }
}

}  // namespace groundgate::gateway
