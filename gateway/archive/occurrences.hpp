// The commands and alarms of a range of time, each put together from its records.
#pragma once

#include "gateway/archive/history.hpp"
#include "gateway/journal/command_note.hpp"
#include "gateway/telemetry/alarm.hpp"

namespace groundgate::gateway {

/// What to report of a command: its last stage of verification, or else its outcome. A command whose outcome is
/// uncertain stays so, unless telemetry has shown that it arrived.
inline Outcome fate_of(const Outcome& outcome, const std::optional<Outcome>& verification) {
    return verification && (outcome.is_written() || verification->is_evidence()) ? *verification : outcome;
}

struct PastCommand {
    accessors::Time time;  ///< Of its release, or else of its first stage.
    CommandNote note;      ///< Its last stage before any verification.
    std::optional<Outcome> verification;

    Outcome fate() const { return fate_of(note.outcome, verification); }
};

struct PastAlarm {
    Alarm alarm;  ///< As it last was.
    std::optional<accessors::Time> ended;
    std::vector<Alarm::Acknowledgement> acknowledgements;  ///< An alarm that comes back needs a new one.
    std::vector<AlarmSample> onsets;                       ///< Within the range, when it left normal or got graver.
};

struct Occurrences {
    struct Limits {
        std::size_t most;  ///< Of commands, of alarms, and of one alarm's onsets.
        /// How far before and after the range to read, for alarms that were open already, and for what became of each.
        Duration margin = Duration::max();
    };

    std::vector<PastCommand> commands;  ///< Without CONNECT_CMD and PERIODIC_CMD.
    std::vector<PastAlarm> alarms;
    std::uint64_t commands_left_out = 0;
    std::uint64_t alarms_left_out = 0;
};

/// Of the selection, only the times of receipt and the target count.
Occurrences find_occurrences(History& history, const Selection& selection, const Occurrences::Limits& limits);

}  // namespace groundgate::gateway
