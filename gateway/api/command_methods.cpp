#include <algorithm>
#include <array>
#include <cmath>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/cosmos/ack_words.hpp"
#include "targets/commands/command_text.hpp"

namespace groundgate::gateway::api {
namespace {

/// As one text, or as two names and perhaps the parameters.
targets::CommandRequest read_request(Call& call, bool is_for_sending) {
    if (call.params().size() == 1 && call.params()[0].get_if<std::string>() != nullptr) {
        return read_command_text(call, call.params()[0].text(), is_for_sending);
    }
    const std::vector<std::string> names = call.names(2);
    const Value& parameters = call.next("cmd_params");
    if (call.has_more() || (!parameters.is_null() && parameters.get_if<Object>() == nullptr)) {
        throw invalid_params();
    }
    targets::CommandRequest request = read_command_text(call, accessors::join(names, " "), is_for_sending);
    request.parameters = parameters.members();
    return request;
}

/// Refuses unknown keywords. One may have been meant as a parameter, and the command would then go with that
/// parameter's default.
void check_keywords(const Call& call) {
    constexpr auto known =
        std::to_array<std::string_view>({"timeout", "log_message", "validate", "queue", "scope", "manual", "token"});
    for (const auto& [name, value] : call["keyword_params"].members()) {
        if (std::ranges::count(known, name) == 0) {
            throw Failure(fmt::format("Not sent: {} takes no keyword '{}'", call.method, accessors::printable(name)),
                          -32602);
        }
    }
    // Someone who names a queue means the command to wait there.
    if (const Value& queue = call.keyword("queue"); queue.is_true() || !queue.text().empty()) {
        throw Failure("Not sent: a script cannot queue a command; use `groundgate queue add`");
    }
}

Duration timeout_of(const Call& call) {
    constexpr double longest = 86400;
    const Value& given = call.keyword("timeout");
    if (!given.is_null() && (!given.is_number() || std::isnan(*given.to_double()))) {
        throw Failure("Invalid timeout parameter: it must be a number");
    }
    return from_seconds(std::clamp(given.to_double().value_or(30), 0.0, longest));
}

Value echo_of(const CommandOrder& order, const Packet& definition, const std::string& text) {
    const targets::CommandRequest& request = order.request;
    const auto flag = [](bool value) { return value ? "true" : "false"; };
    Array secrets;
    for (const Item& item : definition.items) {
        if (item.obfuscate) {
            secrets.emplace_back(item.name);
        }
    }
    Object parameters = request.parameters;
    for (accessors::Member& parameter : parameters) {
        parameter.key = accessors::to_upper(parameter.key);
    }
    return Object{{"target_name", request.target_name},
                  {"cmd_name", request.command_name},
                  {"cmd_params", std::move(parameters)},
                  {"range_check", flag(request.range_check)},
                  {"hazardous_check", flag(order.hazardous_check)},
                  {"raw", flag(request.raw)},
                  {"cmd_string", text},
                  {"username", order.username},
                  {"validate", flag(order.waivers.empty())},
                  {"manual", flag(order.is_manual)},
                  {"log_message", flag(order.log_message)},
                  {"obfuscated_items", accessors::to_json(secrets)}};
}

Failure failure_of(const Outcome& outcome, const Value& echo, bool can_confirm) {
    const bool is_hazard = outcome.refusal == Refusal::hazardous;
    std::string result = is_hazard ? outcome.reason : describe_outcome(outcome);
    std::ranges::replace(result, '\n', ' ');
    if (outcome.refusal == Refusal::needs_approval) {
        return Failure(result, -32503, 428);
    }
    if (is_hazard && !can_confirm) {
        return Failure(
            fmt::format("Not sent: it is hazardous ({}), and the gateway runs with --no-hazardous-rpc", result), -32501,
            403);
    }
    Failure failure = is_hazard
                          ? Failure(fmt::format("{} is hazardous: {}", echo["cmd_string"].text(), result), -32502, 409)
                          : Failure(result);
    if (is_hazard || outcome.refusal == Refusal::disabled) {
        failure.class_name = is_hazard ? "HazardousError" : "DisabledError";
        failure.variables = {{"@target_name", echo["target_name"]}, {"@cmd_name", echo["cmd_name"]}};
    }
    if (is_hazard) {
        failure.variables.insert(failure.variables.end(), {{"@cmd_params", echo["cmd_params"]},
                                                           {"@hazardous_description", result},
                                                           {"@formatted", echo["cmd_string"]}});
    }
    return failure;
}

/// A refusal by the checks comes before admit() returns, so even a caller that does not wait hears of it.
Value wait_for_outcome(Call& call, Duration timeout, Value result) {
    if (timeout > Duration::zero()) {
        call.answer->await(
            timeout,
            fmt::format("Timeout of {}s waiting for cmd ack: its outcome is not known yet, and it may still be written",
                        to_seconds(timeout)));
    }
    return result;
}

Value send(Call& call) {
    const auto has = [&call](std::string_view part) { return call.method.find(part) != std::string_view::npos; };
    const bool can_confirm = !call.parts.refuses_hazardous_rpc;
    const Duration timeout = timeout_of(call);
    check_keywords(call);
    const bool is_logged = call.keyword_flag("log_message", true);
    const bool is_manual = call.keyword("manual").is_true();
    CommandOrder order{.request = read_request(call, true),
                       .is_manual = is_manual,
                       .log_message = is_logged,
                       .username = call.user,
                       .reached_at = call.reached_at};
    if (call.keyword("validate") == Value(false)) {
        order.waivers.emplace_back(validator_waiver);
    }
    order.request.raw = has("_raw");
    order.request.range_check = !has("no_range_check") && !has("no_checks");
    order.hazardous_check = !can_confirm || (!has("no_hazardous_check") && !has("no_checks"));
    const auto echo = std::make_shared<Value>(
        echo_of(order, find_command(call.parts.catalog(), order.request.target_name, order.request.command_name),
                call.parts.dispatcher.note_of(order).text));
    call.parts.dispatcher.admit(order, Now::read(), [answer = call.answer, echo, can_confirm](const CommandNote& note) {
        echo->member("cmd_string") = note.text;
        note.outcome.is_written() ? answer->give(*echo) : answer->fail(failure_of(note.outcome, *echo, can_confirm));
    });
    return wait_for_outcome(call, timeout, *echo);
}

Value send_raw(Call& call) {
    const std::string name = call.names(1).front();
    const auto bytes = call.next("data").to_bytes();
    if (!bytes || call.parts.interfaces.find_interface(name) == nullptr) {
        throw bytes ? Failure(fmt::format("Interface '{}' does not exist", name)) : invalid_params();
    }
    if (call.parts.refuses_hazardous_rpc) {
        throw Failure("Not sent: raw bytes could be hazardous, and the gateway runs with --no-hazardous-rpc", -32501,
                      403);
    }
    const Duration timeout = timeout_of(call);
    const CommandOrder order{.buffer = accessors::Bytes(*bytes),
                             .is_raw_write = true,
                             .interface_name = name,
                             .username = call.user,
                             .reached_at = call.reached_at};
    call.parts.dispatcher.admit(order, Now::read(), [answer = call.answer](const CommandNote& note) {
        note.outcome.is_written() ? answer->give({}) : answer->fail(Failure(describe_outcome(note.outcome)));
    });
    return wait_for_outcome(call, timeout, {});
}

Value build(Call& call) {
    targets::CommandRequest request = read_request(call, false);
    request.raw = call.keyword_flag("raw", false);
    request.range_check = call.keyword_flag("range_check", true);
    const std::string now = std::to_string(wall_time().nanoseconds);
    return Object{{"target_name", request.target_name},
                  {"packet_name", request.command_name},
                  {"time", now},
                  {"received_time", now},
                  {"received_count", "0"},
                  {"result", "SUCCESS"},
                  {"buffer", accessors::Blob{build_command(call.parts.catalog(), request).bytes}}};
}

Value is_hazardous(Call& call) {
    targets::CommandRequest request = read_request(call, false);
    const Packet& definition = find_command(call.parts.catalog(), request.target_name, request.command_name);
    request.range_check = false;
    // A script may ask without giving the required parameters, so those get their defaults.
    for (const Item& item : definition.items) {
        const auto is_this = [&item](const accessors::Member& given) {
            return accessors::equal_ignoring_case(given.key, item.name);
        };
        if (item.required && std::ranges::none_of(request.parameters, is_this)) {
            request.parameters.push_back({item.name, item.default_value});
        }
    }
    return definition.hazard || build_command(call.parts.catalog(), request).hazard;
}

Value set_enabled(Call& call) {
    const Packet& packet = call.packet(PacketKind::command);
    if (packet.disabled) {
        throw Failure(fmt::format("Command '{}' is DISABLED in its file", packet.full_name()));
    }
    if (call.parts.cosmos.has_installed_target(packet.target_name)) {
        throw Failure("Not changed: these definitions are COSMOS's, so change them there");
    }
    return call.change({{{SettingKind::command_disabled, {packet.target_name, packet.name}},
                         call.method == "disable_cmd" ? Value(true) : Value()}});
}

Value last_buffer(Call& call) {
    const Packet& packet = call.packet(PacketKind::command);
    return call.read_last_entry(
        packet, call.parts.keys.raw_stream(PacketKind::command, packet.target_name, packet.name), [](Reply fields) {
            Value result;
            for (std::size_t index = 0; index < fields.size(); index += 2) {
                const std::string_view text = fields[index + 1].text();
                result.member(fields[index].text()) =
                    fields[index].text() == "buffer" ? Value(accessors::Blob{std::string(text)}) : Value(text);
            }
            return result;
        });
}

targets::ItemValues item_in(std::string_view json_data, const std::string& name) {
    const Value json = accessors::parse_json(json_data).value_or(Value());
    const auto member = [&json](const std::string& key) {
        const bool is_there = std::ranges::count(json.members(), key, &accessors::Member::key) > 0;
        return is_there ? std::optional(json[key]) : std::nullopt;
    };
    return {json[name], member(name + "__C"), member(name + "__F")};
}

Value last_value(Call& call) {
    const ItemPlace place = call.item(PacketKind::command);
    const Packet& packet = place.packet;
    const std::string type = checked_type(call.next("type").text(), "CONVERTED");
    return call.read_last_entry(packet,
                                call.parts.keys.decoded_stream(PacketKind::command, packet.target_name, packet.name),
                                [name = place.name, type](Reply fields) {
                                    return value_of_type(item_in(fields.field("json_data").text(), name), type);
                                });
}

/// Of one command, of a target's, or of all.
Value last_time(Call& call) {
    const std::string_view given = call.next("target_name").text();
    const std::string target = given.empty() ? "" : find_target(call.parts, given).name;
    const std::string name = accessors::to_upper(call.next("command_name").text());
    const Packet* latest = name.empty() ? nullptr : &find_packet(call.parts, PacketKind::command, target, name);
    std::int64_t time = 0;
    for (const Packet* packet : call.parts.catalog().packets()) {
        if (packet->kind == PacketKind::command && (target.empty() || packet->target_name == target) &&
            (name.empty() || packet->name == name)) {
            const Record* record = current_record(call.parts, *packet);
            const std::int64_t own = record != nullptr ? record->time.nanoseconds : 0;
            latest = own > time ? packet : latest;
            time = std::max(time, own);
        }
    }
    return Array{latest != nullptr ? Value(latest->target_name) : Value(),
                 latest != nullptr ? Value(latest->name) : Value(), time / 1'000'000'000, time / 1000 % 1'000'000};
}

constexpr auto command_table = std::to_array<Method>({
    {"cmd cmd_no_range_check cmd_no_hazardous_check cmd_no_checks", true, send},
    {"cmd_raw cmd_raw_no_range_check cmd_raw_no_hazardous_check cmd_raw_no_checks", true, send},
    {"send_raw", true, send_raw},
    {"build_cmd build_command", false, build},
    {"get_cmd_hazardous", false, is_hazardous},
    {"enable_cmd disable_cmd", true, set_enabled},
    {"get_cmd_buffer", false, last_buffer},
    {"get_cmd_value", false, last_value},
    {"get_cmd_time", false, last_time},
});

}  // namespace

targets::CommandRequest read_command_text(const Call& call, std::string_view text, bool is_for_sending) {
    constexpr std::size_t longest_names = 1000;
    std::vector<std::string> names =
        accessors::split_words(accessors::to_upper(accessors::trim(text).substr(0, longest_names)));
    names.resize(2);
    const Packet* definition = nullptr;
    try {
        if (names[1].empty()) {
            throw targets::CommandError("The command's name is missing; write TARGET COMMAND with NAME VALUE");
        }
        definition = &find_command(call.parts.catalog(), names[0], names[1]);
        return targets::CommandText(text).to_request(*definition);
    } catch (const targets::CommandError& error) {
        if (is_for_sending) {
            // The error quotes the command's text, so it is not recorded if that could hold a secret.
            const bool could_show_secret = definition != nullptr && definition->has_secrets();
            const CommandOrder order{
                .request = targets::CommandRequest{.target_name = names[0], .command_name = names[1]},
                .username = call.user};
            call.parts.dispatcher.refuse(
                order,
                could_show_secret
                    ? Outcome::refused(Refusal::malformed, "Malformed request: its parameters cannot be read")
                    : Outcome::refused(Refusal::invalid, error.what()),
                Now::read());
        }
        throw;
    }
}

std::span<const Method> command_methods() {
    return command_table;
}

}  // namespace groundgate::gateway::api
