// ONLY_IF, and XTCE's transmission constraints.
#pragma once

#include "gateway/commanding/command.hpp"
#include "gateway/telemetry/latest_values.hpp"

namespace groundgate::gateway {

/// A precondition that does not hold.
struct UnmetPrecondition {
    /// Its number among the command's own, from 1. It is 0 if it belongs to another command, which the instrument could
    /// take these bytes for.
    std::size_t number;
    std::string text;
    std::string why;

    std::string describe() const;
};

std::vector<UnmetPrecondition> unmet_preconditions(const targets::BuiltCommand& built, const targets::Catalog& catalog,
                                                   const LatestValues& values, Now now);

/// The texts in a JSON list.
std::vector<std::string> waivers_in(const accessors::Value& list);

/// A waiver is a precondition's number, its text, `validator` or `all`. This gives the texts, which still mean the same
/// after a reload. Throws CommandError for one that names none.
std::vector<std::string> waived_preconditions(const targets::Packet& command, std::span<const std::string> waivers);

/// Gives the refusal, or else notes in the command what its waivers were needed for.
std::optional<Outcome> check_preconditions(Command& command, const LatestValues& values, Now now);

}  // namespace groundgate::gateway
