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
    // The rest are outcomes. Only `uncertain` can follow one, when the peer never acknowledges what was written.
    written,
    answered,
    unanswered,
    refused,
    uncertain,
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
};

std::string_view name_of(Stage stage);
std::string_view name_of(Refusal refusal);
/// `unstated` for what is not the name of one.
Refusal refusal_named(std::string_view name);

/// Where a command has got to, and why.
struct Outcome {
    Stage stage = Stage::written;
    Refusal refusal = Refusal::none;
    std::string reason;  ///< For people. For a hazardous command, it is the hazard.

    static Outcome refused(Refusal refusal, std::string reason) { return {Stage::refused, refusal, std::move(reason)}; }
    static Outcome uncertain(std::string reason) { return {.stage = Stage::uncertain, .reason = std::move(reason)}; }
    static Outcome unanswered(std::string reason) { return {.stage = Stage::unanswered, .reason = std::move(reason)}; }

    bool is_final() const { return stage >= Stage::written; }
    /// It went out, and any reply that it needs has come. That does not say that the instrument accepted it.
    bool is_written() const { return stage == Stage::written || stage == Stage::answered; }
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
    std::string interface;              ///< Once one is chosen.
    std::vector<SequenceCount> counts;  ///< Those that it took at its release.
    Outcome outcome;
    /// From `request` to `is_automatic`, as they were first journaled. Every later stage repeats them.
    mutable std::string origin_json;

    static CommandNote from_json(const accessors::Value& json);
    void append_json(std::string& out) const;
};

}  // namespace groundgate::gateway
