#include "gateway/journal/command_note.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {

namespace {

using accessors::Value;

constexpr auto stage_names = std::to_array<std::string_view>(
    {"admitted", "released", "awaiting_reply", "written", "answered", "unanswered", "refused", "uncertain",
     "acknowledged", "accepted", "completed", "failed", "timed_out", "no_failure", "unknown"});
static_assert(stage_names.size() == static_cast<std::size_t>(Stage::unknown) + 1);

constexpr auto refusal_names = std::to_array<std::string_view>({"",
                                                                "unstated",
                                                                "malformed",
                                                                "invalid",
                                                                "redefined",
                                                                "disabled",
                                                                "restricted",
                                                                "hazardous",
                                                                "needs_approval",
                                                                "commands_off",
                                                                "raw_not_allowed",
                                                                "rival",
                                                                "no_claim",
                                                                "settings_unknown",
                                                                "no_interface",
                                                                "target_disabled",
                                                                "inhibited",
                                                                "not_connected",
                                                                "ambiguous",
                                                                "too_old",
                                                                "queue_full",
                                                                "cannot_frame",
                                                                "cannot_journal",
                                                                "stopped",
                                                                "precondition",
                                                                "withdrawn",
                                                                "expired",
                                                                "overtaken",
                                                                "cop1"});
static_assert(refusal_names.size() == static_cast<std::size_t>(Refusal::cop1) + 1);

/// Format 1 has no stages, only the text of the ack, which is null until there is an outcome.
Outcome outcome_of_format_1(const Value& result) {
    constexpr std::string_view uncertain = "Uncertain: ";
    constexpr std::string_view unanswered = "Command written, no reply ";
    const std::string text(result.text());
    return result.is_null()               ? Outcome{.stage = Stage::released}
           : text == "SUCCESS"            ? Outcome{.stage = Stage::written}
           : text.starts_with(uncertain)  ? Outcome::uncertain(text.substr(uncertain.size()))
           : text.starts_with(unanswered) ? Outcome::unanswered(text.substr(unanswered.size()))
                                          : Outcome::refused(Refusal::unstated, text);
}

Outcome outcome_in(const Value& json) {
    if (json["stage"].is_null()) {
        return outcome_of_format_1(json["result"]);
    }
    return {.stage = stage_named(json["stage"].text()),
            .refusal = refusal_named(json["refusal"].text()),
            .reason = std::string(json["reason"].text())};
}

}  // namespace

std::string_view name_of(Stage stage) {
    return stage_names[static_cast<std::size_t>(stage)];
}

std::string_view name_of(Refusal refusal) {
    return refusal_names[static_cast<std::size_t>(refusal)];
}

Stage stage_named(std::string_view name) {
    const auto* found = std::ranges::find(stage_names, name);
    return found != stage_names.end() ? static_cast<Stage>(found - stage_names.begin()) : Stage::uncertain;
}

Refusal refusal_named(std::string_view name) {
    const auto* found = std::ranges::find(refusal_names, name);
    return found != refusal_names.end() ? static_cast<Refusal>(found - refusal_names.begin()) : Refusal::unstated;
}

CommandNote CommandNote::from_json(const Value& json) {
    CommandNote note;
    note.id = static_cast<CommandId>(json["command"].integer());
    note.request = {std::string(json["stream"].text()), StreamId::parse(json["id"].text())};
    note.target = json["target"].text();
    note.user = json["user"].text();
    note.text = json["text"].text();
    note.nonce = json["nonce"].text();
    // Format 1 tells them only by their user's name.
    note.is_automatic =
        json["automatic"].is_true() ||
        (json["stage"].is_null() && (note.user.ends_with(" PERIODIC_CMD") || note.user.ends_with(" CONNECT_CMD")));
    note.verified_command = json["verified_command"].text();
    note.queue_entry = static_cast<std::uint64_t>(json["queue_entry"].integer());
    note.interlock = json["interlock"].text();
    note.waived = json["waived"].text();
    note.is_verifying = json["verifying"].is_true();
    note.awaits_clcw = json["awaits_clcw"].is_true();
    note.is_bypass = json["bypass"].is_true();
    note.interface = json["interface"].text();
    for (const Value& count : json["counts"].elements()) {
        note.counts.push_back({static_cast<std::uint16_t>(count["apid"].integer()),
                               static_cast<std::uint64_t>(count["count"].integer())});
    }
    note.outcome = outcome_in(json);
    return note;
}

CommandNote CommandNote::parse(std::string_view text) {
    return from_json(accessors::parse_json(text).value_or(Value()));
}

void CommandNote::append_json(std::string& out) const {
    const auto add = [&out](std::string_view key, std::string_view value) {
        if (!value.empty()) {
            accessors::append_json_text(out += key, value);
        }
    };
    accessors::append_integer(out += R"({"command":)", id);
    add(R"(,"stage":)", name_of(outcome.stage));
    add(R"(,"refusal":)", name_of(outcome.refusal));
    add(R"(,"reason":)", outcome.reason);
    if (origin_json.empty()) {
        const std::size_t start = out.size();
        if (!request.stream.empty()) {
            add(R"(,"stream":)", request.stream);
            add(R"(,"id":)", request.id.text());
        }
        add(R"(,"target":)", target);
        add(R"(,"user":)", user);
        add(R"(,"text":)", text);
        add(R"(,"nonce":)", nonce);
        out += is_automatic ? R"(,"automatic":true)" : "";
        add(R"(,"verified_command":)", verified_command);
        if (queue_entry != 0) {
            accessors::append_integer(out += R"(,"queue_entry":)", queue_entry);
        }
        add(R"(,"interlock":)", interlock);
        origin_json = std::string_view(out).substr(start);
    } else {
        out += origin_json;
    }
    add(R"(,"interface":)", interface);
    add(R"(,"waived":)", waived);
    if (is_verifying) {
        out += R"(,"verifying":true)";
    }
    if (awaits_clcw || is_bypass) {
        out += awaits_clcw ? R"(,"awaits_clcw":true)" : R"(,"bypass":true)";
    }
    for (const SequenceCount& taken : counts) {
        accessors::append_integer(out += &taken == counts.data() ? R"(,"counts":[{"apid":)" : R"(},{"apid":)",
                                  taken.apid);
        accessors::append_integer(out += R"(,"count":)", taken.count);
    }
    out += counts.empty() ? "}" : "}]}";
}

}  // namespace groundgate::gateway
