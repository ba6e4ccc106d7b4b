#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "gateway/journal/command_note.hpp"
#include "gateway/journal/record.hpp"

namespace groundgate::gateway {

/// A question about the outcomes of commands in a journal.
struct OutcomeSearch {
    Position after;                  ///< Only those that lie after this.
    Position last;                   ///< And no later than this.
    std::vector<std::string> words;  ///< In upper case. Each must be in the text, the user, the link or the outcome.
    bool with_automatic = false;
    static constexpr std::size_t most_found = 100;
    /// Once a search has read this much, it begins no further segment.
    static constexpr std::uint64_t most_bytes = std::uint64_t{128} << 20;
};

struct FoundOutcomes {
    struct Found {
        Position position;
        accessors::Time time;
        CommandNote note;
    };

    std::vector<Found> found;      ///< Newest first.
    Position newest_read;          ///< The `after` of a search for what has come since.
    std::optional<Position> rest;  ///< The `last` of a search for older ones, unless there can be none.
};

/// Reads the files alone, from the newest back, so any thread may do it beside a running gateway.
FoundOutcomes search_outcomes(const std::filesystem::path& folder, const OutcomeSearch& search);

}  // namespace groundgate::gateway
