#pragma once

#include "gateway/journal/definitions.hpp"
#include "gateway/settings/settings.hpp"

namespace groundgate::gateway {

/// Where a packet comes in an answer. By time of receipt, that is the journal's order, and `time` is 0.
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
