#pragma once

#include <deque>
#include <functional>

#include "gateway/commanding/command.hpp"
#include "gateway/io/histogram.hpp"
#include "gateway/io/log.hpp"
#include "gateway/telemetry/packet_recorder.hpp"

namespace groundgate::gateway {

/// Gives commands their IDs, and records each stage that they reach: in the journal, the log and the counters.
class CommandHistory {
public:
    struct Counters {
        std::uint64_t written = 0;
        std::uint64_t refused = 0;
        std::uint64_t uncertain = 0;
        std::uint64_t unrecorded_refusals = 0;    ///< Among those refused: the journal had no room for them.
        std::map<Stage, std::uint64_t> verified;  ///< By the stage that their verifiers have found.
    };

    struct Conclusion {
        std::uint64_t number;  ///< Among those of this run.
        accessors::Time time;
        CommandNote note;
    };

    CommandHistory(JournalWriter& journal, PacketRecorder& recorder, Log& log)
        : journal_(journal), recorder_(recorder), log_(log) {}

    /// Gives an outcome to each command that an earlier run left without one, and ends its verification. None of
    /// them is ever sent.
    void conclude_interrupted(Now now);

    /// The command gets its ID with its first stage. An outcome is flushed at once, and any other stage by commit().
    void record(CommandNote& note, Outcome outcome, Now now);
    /// The same for one of several commands that have just been written. It is flushed by the first announce_written().
    void record_written(CommandNote& note, Now now);
    void announce_written(const CommandNote& note, Now now);
    /// As record(), for an outcome that someone waits for.
    void conclude(CommandNote note, Outcome outcome, Now now, const CommandDone& done);
    /// Journals the bytes of a command that has been written. `link` is its index among the definitions' links.
    void record_bytes(const Command& command, std::uint16_t link, Instant admitted_at, Now now);
    /// Why nothing can be journaled just now, or nothing.
    std::string obstacle();
    /// Writes what was recorded. Returns why that failed, or nothing.
    std::string commit();

    /// That the next command on this interface is to have.
    std::uint64_t next_sequence_count(const std::string& interface, std::uint16_t apid) const;

    const Counters& counters() const { return counters_; }
    const Histogram& durations() const { return durations_; }
    /// The last 200, oldest first.
    const std::deque<Conclusion>& recent() const { return recent_; }
    /// It gets each outcome, and each later stage. It must not record any itself. It replaces the owner's earlier one.
    void listen(const void* owner, std::function<void(const Conclusion&)> listener) {
        listeners_[owner] = std::move(listener);
    }
    void forget(const void* owner) { listeners_.erase(owner); }

private:
    void announce(const CommandNote& note, bool is_recorded, Now now);
    void log_setback(const CommandNote& note, bool is_recorded, Now now);

    JournalWriter& journal_;
    PacketRecorder& recorder_;
    Log& log_;
    targets::PacketBytes bytes_;
    std::string extra_;
    Throttle unrecorded_messages_;
    Counters counters_;
    Histogram durations_;
    std::deque<Conclusion> recent_;
    std::map<const void*, std::function<void(const Conclusion&)>> listeners_;
};

}  // namespace groundgate::gateway
