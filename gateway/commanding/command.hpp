#pragma once

#include <functional>
#include <optional>
#include <string>

#include "gateway/io/clock.hpp"
#include "gateway/journal/command_note.hpp"
#include "gateway/journal/definitions.hpp"
#include "targets/commands/command_builder.hpp"

namespace groundgate::gateway {

struct Validation;

/// Among a command's waivers: neither check of its VALIDATOR is made.
inline constexpr std::string_view validator_waiver = "validator";

inline Outcome refusal_for_lack_of_memory() {
    return Outcome::refused(Refusal::invalid, "Not sent: the gateway has no memory for a command of this size");
}

/// What a sender asks of COP-1.
enum class Cop1Use {
    if_there,
    required,  ///< The command is refused on a link that has none.
    bypass,
};

/// A command as its source hands it over: what is asked for, by whom, and how.
struct CommandOrder {
    RequestName name;  ///< Empty for one that did not come through Redis.
    targets::CommandRequest request;
    std::optional<accessors::Bytes> buffer;  ///< Ready-made bytes, in place of the parameters.
    bool checks_buffer = false;              ///< Whether the ranges and states of `buffer` are checked.
    bool is_raw_write = false;   ///< `buffer` goes to `interface_name` with no definition, no checks and no framing.
    std::string interface_name;  ///< The one to use, if it is not to be chosen.
    bool goes_first = false;
    bool is_manual = false;     ///< A person sent it by hand, and not a script.
    bool is_automatic = false;  ///< It is a CONNECT_CMD or a PERIODIC_CMD.
    bool hazardous_check = true;
    bool log_message = true;
    std::string text;                ///< The sender's own wording, for the record. May be empty.
    bool is_text_read_back = false;  ///< Rather, it gives what the bytes hold, and no secret.
    std::string username;
    std::string nonce;                  ///< See CommandNote.
    std::optional<Instant> reached_at;  ///< When it reached us, if that was before now. Its age counts from then.
    std::optional<Instant> expires_at;  ///< Besides the limit on its age.
    std::vector<std::string> waivers;   ///< See waived_preconditions().
    std::string interlock;              ///< The name of the one that sends it. It goes ahead of those that wait.
    std::uint64_t queue_entry = 0;
    std::shared_ptr<const bool> is_withdrawn;  ///< Its sender sets this to stop it, if it has not gone.
    Cop1Use cop1 = Cop1Use::if_there;
};

/// Gets a command's first outcome, once that is in the journal.
using CommandDone = std::function<void(const CommandNote&)>;

/// A command that has its ID and its bytes, but no frame and no sequence count.
struct Command {
    CommandNote note;
    std::string target;  ///< Empty for a raw write.
    SharedDefinitions definitions;
    targets::BuiltCommand built;
    Instant reached_at;
    Instant deadline;
    bool is_raw_write = false;
    bool is_manual = false;
    bool hazardous_check = true;
    std::vector<std::string> waivers;  ///< The texts of the preconditions that need not hold.
    std::shared_ptr<const bool> is_withdrawn;
    std::shared_ptr<Validation> validation;  ///< Null unless its VALIDATOR is to run.
    Cop1Use cop1 = Cop1Use::if_there;

    /// It is an interlock's.
    bool is_urgent() const { return !note.interlock.empty(); }
    /// It does not wait until earlier commands have been verified.
    bool takes_no_turn() const { return is_urgent() || cop1 == Cop1Use::bypass; }
};

/// What an operator is told of an outcome. Empty for one that was written.
std::string describe_outcome(const Outcome& outcome);

// How those words start.
inline constexpr std::string_view uncertain_prefix = "Uncertain: ";
inline constexpr std::string_view unanswered_prefix = "Command written, no reply ";

}  // namespace groundgate::gateway
