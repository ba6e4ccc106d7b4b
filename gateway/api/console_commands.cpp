// The console's calls about commands: their forms, sending them, and their history.

#include <algorithm>
#include <array>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/api/call.hpp"
#include "gateway/api/repeats.hpp"
#include "gateway/cosmos/ack_words.hpp"
#include "gateway/journal/outcome_search.hpp"
#include "targets/commands/command_text.hpp"

namespace groundgate::gateway::api {
namespace {

constexpr std::string_view outdated_form = "its definition has changed since the form was made";

const Packet& named_command(const Call& call) {
    return find_packet(call.parts, PacketKind::command, call["target_name"].text(), call["packet_name"].text());
}

Value describe_field(const FormField& field) {
    const Item& parameter = *field.parameter;
    const accessors::Field& place = parameter.field;
    Array states;
    bool takes_other_values = parameter.states.empty();
    for (const targets::State& state : parameter.states) {
        takes_other_values = takes_other_values || state.value.is_null() || !state.last_value.is_null();
        if (!state.value.is_null()) {
            states.emplace_back(
                Object{{"name", state.name}, {"value", state.value}, {"hazardous", state.hazard.has_value()}});
        }
    }
    const bool has_size = parameter.accessor == targets::Accessor::binary && !parameter.variable_size;
    const bool has_length = has_size && place.array_bits > 0 && place.bit_size > 0;
    return Object{{"name", parameter.name},
                  {"description", parameter.description},
                  {"kind", name_of(field.kind)},
                  {"data_type", name_of(place.type)},
                  {"bit_size", place.bit_size > 0 && (has_size || place.array_bits) ? Value(place.bit_size) : Value()},
                  {"is_array", place.array_bits.has_value()},
                  {"length", has_length ? Value(*place.array_bits / place.bit_size) : Value()},
                  {"default", field.initial},
                  {"minimum", parameter.minimum},
                  {"maximum", parameter.maximum},
                  {"units", parameter.units ? parameter.units->symbol : ""},
                  {"states", std::move(states)},
                  {"takes_other_values", takes_other_values},
                  {"obfuscate", parameter.obfuscate}};
}

Value give_form(Call& call) {
    const Packet& command = named_command(call);
    const CommandForm form = call.parts.dispatcher.form_for(command, Now::read());
    Array fields;
    std::ranges::transform(form.fields(), std::back_inserter(fields), describe_field);
    return Object{{"form_id", form.id()},
                  {"target_name", command.target_name},
                  {"packet_name", command.name},
                  {"description", command.description},
                  {"hazardous", command.hazard.has_value()},
                  {"fields", std::move(fields)}};
}

Value describe_read_back(const ReadBack& read) {
    constexpr std::size_t longest_value = 4000;
    const Item& parameter = *read.parameter;
    const std::string_view otherwise = read.is_filled_by_link ? "link" : "definition";
    const bool has_length = parameter.field.array_bits && !parameter.obfuscate;
    return Object{
        {"name", parameter.name},
        {"text", spelling_of(parameter, read.value, longest_value)},
        {"raw", read.raw.is_null() || parameter.obfuscate ? "" : spelling_of(parameter, read.raw, longest_value)},
        {"length", has_length ? Value(read.value.elements().size()) : Value()},
        {"notice", read.difference.empty() ? "" : fmt::format("{} {}", parameter.name, read.difference)},
        {"set_by", read.is_open ? "form" : otherwise}};
}

Array describe_unmet(const Call& call, const targets::BuiltCommand& built) {
    Array described;
    for (const UnmetPrecondition& unmet : call.parts.dispatcher.unmet_preconditions(built, Now::read())) {
        described.emplace_back(Object{{"text", unmet.text}, {"why", unmet.why}, {"can_be_waived", unmet.number > 0}});
    }
    return described;
}

Value preview_form(Call& call) {
    constexpr std::size_t most_shown_bytes = 4096;
    const Packet& command = named_command(call);
    const CommandForm form = call.parts.dispatcher.form_for(command, Now::read());
    if (call["form_id"].text() != form.id()) {
        throw Failure(fmt::format("Command '{}': {}", command.full_name(), outdated_form), -1, 409);
    }
    const FilledForm filled = form.fill(call["values"]);
    Value result = Object{{"faults", Object{}}};
    for (const auto& [name, fault] : filled.faults) {
        result.member("faults").member(name) = fault;
    }
    if (filled.faults.empty()) {
        Array values;
        std::ranges::transform(filled.values, std::back_inserter(values), describe_read_back);
        result.member("values") = std::move(values);
        result.member("text") = filled.text();
        result.member("hex") = accessors::to_hex(filled.shown->packet.substr(0, most_shown_bytes));
        result.member("frame_hex") = accessors::to_hex(filled.shown->frame.substr(0, most_shown_bytes));
        result.member("frame_size") = filled.shown->frame.size();
        result.member("frame_known") = filled.shown->is_frame_known;
        result.member("cop1") = filled.shown->is_under_cop1;
        result.member("masked") = command.has_secrets();
        result.member("hazard") = filled.built.hazard ? Value(*filled.built.hazard) : Value();
        result.member("obstacle") = call.parts.dispatcher.obstacle_to_manual(filled.built, Now::read());
        result.member("unmet") = describe_unmet(call, filled.built);
    }
    return result;
}

Value preview(Call& call) {
    if (call["command"].is_null()) {
        return preview_form(call);
    }
    const targets::CommandRequest request = read_command_text(call, call["command"].text(), false);
    const targets::BuiltCommand command = build_command(call.parts.catalog(), request);
    return Object{{"hex", accessors::to_hex(obfuscated(*command.definition, command.bytes))},
                  {"hazard", command.hazard ? Value(*command.hazard) : Value()},
                  {"obstacle", call.parts.dispatcher.obstacle_to_manual(command, Now::read())},
                  {"unmet", describe_unmet(call, command)}};
}

/// Gives the order its request and its text, or else gives the refusal.
std::optional<Outcome> read_form(const Call& call, CommandOrder& order, Now now) {
    order.request.target_name = accessors::to_upper(call["target_name"].text());
    order.request.command_name = accessors::to_upper(call["packet_name"].text());
    const Packet* command = labelled_packet(call.parts.catalog(),
                                            {.target = order.request.target_name, .packet = order.request.command_name},
                                            PacketKind::command);
    const auto form = command != nullptr ? std::optional(call.parts.dispatcher.form_for(*command, now)) : std::nullopt;
    if (!form || call["form_id"].text() != form->id()) {
        return Outcome::refused(Refusal::redefined, fmt::format("Not sent: {}", outdated_form));
    }
    const FilledForm filled = form->fill(call["values"]);
    if (!filled.faults.empty()) {
        return Outcome::refused(Refusal::invalid, filled.faults.begin()->second);
    }
    order.request = filled.request;
    order.text = as_script_call(filled.text(), filled.request);
    order.is_text_read_back = true;
    return std::nullopt;
}

Value send_from_console(Call& call) {
    const Now now = Now::read();
    CommandOrder order{.is_manual = true,
                       .hazardous_check = !call["confirmed"].is_true(),
                       .username = call.user,
                       .nonce = accessors::printable(call["nonce"].text(), Repeats::longest_nonce),
                       .reached_at = start_of_age(call, now),
                       .waivers = waivers_in(call["waive"]),
                       .cop1 = call["bypass"].is_true() ? Cop1Use::bypass : Cop1Use::if_there};
    std::optional<Outcome> refusal;
    if (call["command"].is_null()) {
        refusal = read_form(call, order, now);
    } else {
        order.request = read_command_text(call, call["command"].text(), true);
    }
    const auto done = [answer = call.answer](const CommandNote& note) {
        answer->give(Object{{"outcome", ack_kind(note.outcome)},
                            {"result", ack_result(note.outcome, note.text)},
                            {"command_id", note.id},
                            {"verifying", !note.is_over()},
                            {"bypass", note.is_bypass}});
    };
    refusal ? call.parts.dispatcher.refuse(order, *refusal, now, done)
            : call.parts.dispatcher.admit(order, Now::read(), done);
    call.answer->await(std::chrono::hours(24), "Its outcome is not known yet, and it may still be written");
    return {};
}

Value queue_from_form(Call& call) {
    const Now now = Now::read();
    CommandOrder order{.is_manual = true,
                       .hazardous_check = !call["confirmed"].is_true(),
                       .username = call.user,
                       .waivers = waivers_in(call["waive"])};
    if (const std::optional<Outcome> refusal = read_form(call, order, now)) {
        throw Failure(refusal->reason);
    }
    return call.give_when_stored(call.parts.operations_requests.add_to_queue(order, call.arguments(), now));
}

Value give_commands(Call& call) {
    Array result;
    std::ranges::transform(call.parts.history.recent(), std::back_inserter(result), describe_conclusion);
    std::ranges::reverse(result);
    return Object{{"commands", std::move(result)}};
}

Object describe_note(const CommandNote& note, accessors::Time time) {
    return {{"time", seconds_of(time)},
            {"target_name", note.target},
            {"user", note.user},
            {"text", note.text},
            {"outcome", ack_kind(note.outcome)},
            {"result", ack_result(note.outcome, note.text)},
            {"command_id", note.id},
            {"verifying", !note.is_over()},
            {"bypass", note.is_bypass},
            {"waived", note.waived}};
}

Value describe_found(const FoundOutcomes& outcomes) {
    Array commands;
    for (const auto& [position, time, note] : outcomes.found) {
        Value& command = commands.emplace_back(describe_note(note, time));
        command.member("position") = position.text();
        command.member("automatic") = note.is_automatic;
        command.member("nonce") = note.nonce;
    }
    return Object{{"commands", std::move(commands)},
                  {"newest", outcomes.newest_read.text()},
                  {"older", outcomes.rest ? Value(outcomes.rest->text()) : Value()}};
}

Value search_history(Call& call) {
    constexpr std::size_t longest_search = 200;
    OutcomeSearch search{
        .after = Position::parse(call["after"].text()),
        .words = accessors::split_words(accessors::to_upper(call["search"].text().substr(0, longest_search))),
        .with_automatic = call["automatic"].is_true()};
    search.last = call.parts.journal.state().last_outcomes.of(search.with_automatic);
    if (!call["until"].is_null()) {
        search.last = std::min(search.last, Position::parse(call["until"].text()));
    }
    if (search.last <= search.after) {
        return describe_found({.newest_read = search.after});
    }
    return call.write_answer(true, [search, folder = call.parts.journal.folder()](std::string& out) {
        accessors::append_json(out, describe_found(search_outcomes(folder, search)));
    });
}

constexpr auto console_command_table = std::to_array<Method>({
    {"form", false, give_form},
    {"preview", false, preview},
    {"send", true, send_from_console},
    {"queue", true, queue_from_form},
    {"commands", false, give_commands},
    {"command_history", false, search_history},
});

}  // namespace

Value describe_conclusion(const CommandHistory::Conclusion& conclusion) {
    Object message{{"type", "command"}, {"id", conclusion.number}};
    std::ranges::move(describe_note(conclusion.note, conclusion.time), std::back_inserter(message));
    return message;
}

std::span<const Method> console_command_methods() {
    return console_command_table;
}

}  // namespace groundgate::gateway::api
