#pragma once

#include "gateway/commanding/command.hpp"

namespace groundgate::gateway {

/// A command in a target's queue. It gets a command's ID only when the queue tries to send it, and a new one for each
/// try, so that every ID has one history.
struct QueueEntry {
    enum class State : std::uint8_t {
        waiting,
        sending,   ///< It is on its way to its link.
        in_doubt,  ///< It was `sending` when a run ended, and the journal does not tell whether it went.
    };

    std::uint64_t id = 0;
    State state = State::waiting;
    targets::CommandRequest request;
    std::string text;
    std::string user;
    accessors::Time added;
    std::optional<accessors::Time> not_before;
    std::optional<accessors::Time> expires;
    bool is_confirmed = false;  ///< Its sender has confirmed that it is hazardous.
    std::vector<std::string> waivers;
    // Its definition and its bytes when it was queued. If both differ when its turn comes, it is no longer the command
    // that its sender saw.
    std::string definition_hash;
    std::string bytes_hash;

    void note_build(const targets::BuiltCommand& built);
    bool is_same_build(const targets::BuiltCommand& built) const;
    bool has_expired(accessors::Time now) const { return expires && now.nanoseconds > expires->nanoseconds; }

    /// For users.
    accessors::Value describe() const;
    /// For the journal.
    accessors::Value to_json() const;
    static QueueEntry from_json(const accessors::Value& json);
};

}  // namespace groundgate::gateway
