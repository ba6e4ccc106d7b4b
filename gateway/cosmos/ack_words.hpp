// The `result` of an ack, both ways. COSMOS's senders know two forms, and take any other text for an error.
#pragma once

#include <string>
#include <string_view>

#include "gateway/journal/command_note.hpp"

namespace groundgate::gateway {

/// `text` is the command's, which the ack of a hazardous one repeats.
std::string ack_result(const Outcome& outcome, std::string_view text);

/// For a sender, which gets nothing but these words. A refusal's kind is lost, unless it is a hazard.
Outcome outcome_of_ack(std::string_view result);

/// `written`, `refused`, `uncertain` or `unanswered`: the four outcomes that an ack tells apart. A later stage,
/// which no ack has, keeps its own name.
inline std::string_view ack_kind(const Outcome& outcome) {
    return name_of(outcome.is_written() ? Stage::written : outcome.stage);
}

}  // namespace groundgate::gateway
