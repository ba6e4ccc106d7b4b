// What the journal holds of a command. docs/architecture.md draws the stages.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "accessors/value.hpp"
#include "gateway/io/stream_id.hpp"

namespace groundgate::gateway {

/// Counts up from 1, through all the runs on one journal.
using CommandId = std::uint64_t;

enum class Stage : std::uint8_t {
    admitted,        ///< It has passed its checks, and waits for its link.
    released,        ///< It has passed them again, and is framed. From here on it may be on the wire.
    awaiting_reply,  ///< It is a query, and has been written.
    // These five are outcomes. `uncertain` can follow another, when the peer never acknowledges what was written.
    written,
    answered,
    unanswered,
    refused,
    uncertain,
    acknowledged,  ///< Under COP-1: the spacecraft has taken its frames. That does not say that it has obeyed.
    // The rest are what its verifiers have found in the telemetry since.
    accepted,
    completed,
    failed,
    timed_out,
    no_failure,  ///< The time in which it could be seen to fail is over.
    unknown,     ///< The gateway stopped, or the evidence could be another command's.
};

enum class Refusal : std::uint8_t {
    none,
    unstated,   ///< In a journal of format 1, or an ack.
    malformed,  ///< The request could not be read.
    invalid,    ///< It does not fit the definitions.
    redefined,
    disabled,
    restricted,
    hazardous,
    needs_approval,
    commands_off,
    raw_not_allowed,
    rival,
    no_claim,
    settings_unknown,
    no_interface,
    target_disabled,
    inhibited,
    not_connected,
    ambiguous,
    too_old,
    queue_full,
    cannot_frame,
    cannot_journal,
    stopped,  ///< The gateway, or its reading of requests.
    precondition,
    withdrawn,  ///< Its queue was held.
    expired,
    overtaken,  ///< An interlock sent the same command with other values.
    cop1,       ///< COP-1 has stopped, or the link has none.
};

std::string_view name_of(Stage stage);
std::string_view name_of(Refusal refusal);
/// `uncertain` for what is not the name of one.
Stage stage_named(std::string_view name);
/// `unstated` for what is not the name of one.
Refusal refusal_named(std::string_view name);

/// Where a command has got to, and why.
struct Outcome {
    Stage stage = Stage::written;
    Refusal refusal = Refusal::none;
    std::string reason;  ///< For people. For a hazardous command it is the hazard, and for a verifier the evidence.

    static Outcome refused(Refusal refusal, std::string reason) { return {Stage::refused, refusal, std::move(reason)}; }
    static Outcome uncertain(std::string reason) { return {.stage = Stage::uncertain, .reason = std::move(reason)}; }
    static Outcome unanswered(std::string reason) { return {.stage = Stage::unanswered, .reason = std::move(reason)}; }

    bool is_final() const { return stage >= Stage::written; }
    /// It went out, and any reply that it needs has come. That does not say that the instrument accepted it.
    bool is_written() const { return stage == Stage::written || stage == Stage::answered; }
    bool is_verification() const { return stage >= Stage::acknowledged; }
    /// Telemetry has shown that it arrived.
    bool is_evidence() const { return is_verification() && stage <= Stage::failed; }
    /// Whether it is `wanted`, or a later one of acknowledged, accepted and completed.
    bool has_reached(Stage wanted) const { return stage >= wanted && stage <= Stage::completed; }
    /// It was not sent, or did not get as far as it should, or may not have.
    bool is_setback() const {
        return is_final() && !is_written() && stage != Stage::acknowledged && stage != Stage::accepted &&
               stage != Stage::completed && stage != Stage::no_failure;
    }
};

/// An entry of a request stream.
struct RequestName {
    std::string stream;
    StreamId id;

    auto operator<=>(const RequestName&) const = default;
};

struct SequenceCount {
    std::uint16_t apid;
    std::uint64_t count;  ///< Before it is cut to the field's 14 bits.
};

/// One stage in the history of a command.
struct CommandNote {
    CommandId id = 0;     ///< 0 in a journal of format 1.
    RequestName request;  ///< Empty for one that did not come through Redis.
    std::string target;   ///< Or the interface, for a directive.
    std::string user;
    std::string text;
    std::string nonce;                  ///< The console's own name for it, by which it finds one whose reply was lost.
    bool is_automatic = false;          ///< It is a CONNECT_CMD or a PERIODIC_CMD.
    std::string verified_command;       ///< Its name, if it has verifiers or goes under COP-1.
    std::uint64_t queue_entry = 0;      ///< If it is from its target's queue.
    std::string interlock;              ///< The name of the one that sent it, if any did.
    std::string interface;              ///< Once one is chosen.
    std::string waived;                 ///< The preconditions that did not hold at its release.
    bool is_verifying = false;          ///< Its verifiers have more to say.
    bool awaits_clcw = false;           ///< It is released under COP-1, and not yet known to have arrived.
    bool is_bypass = false;             ///< It is released to go past COP-1.
    std::vector<SequenceCount> counts;  ///< Those that it took at its release.
    Outcome outcome;
    /// From `request` to `interlock`, as they were first journaled. Every later stage repeats them.
    mutable std::string origin_json;

    /// No stage will follow, unless it turns out to be uncertain.
    bool is_over() const { return outcome.is_final() && !is_verifying && !awaits_clcw; }

    static CommandNote from_json(const accessors::Value& json);
    /// From the bytes of its record.
    static CommandNote parse(std::string_view text);
    void append_json(std::string& out) const;
};

}  // namespace groundgate::gateway
