#pragma once

#include "gateway/journal/definitions.hpp"
#include "gateway/settings/settings.hpp"

namespace groundgate::gateway {

/// The key by which an answer's packets are sorted. An answer by time of receipt is in the journal's order, and `time`
/// is then 0.
struct AnswerPlace {
    std::int64_t time = 0;
    Position position;

    auto operator<=>(const AnswerPlace&) const = default;
};

/// A packet from the past. It is valid for the one call that it is given to.
struct FoundPacket {
    const SharedDefinitions& definitions;
    const Record& record;
    AnswerPlace place;
    const Settings& settings;  ///< Those under which it came, if they were asked for.

    const targets::Packet& packet() const { return definitions->packet(record); }
};

}  // namespace groundgate::gateway
