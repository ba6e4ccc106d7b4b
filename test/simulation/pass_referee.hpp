#pragma once

#include "gateway/commanding/operations.hpp"
#include "test/simulation/referee.hpp"

namespace groundgate::test {

/// Holds the journal's account of verification, queues, alarms and interlocks against what really happened, and throws
/// BrokenPromise. It shares no logic with the gateway.
class PassReferee {
public:
    PassReferee(const FakeDisk& disk, const gateway::Instant& now) : disk_(disk), now_(now) {}

    // What the vehicle has done. A command is known here by an index, since a power cut can make an ID be used again.
    std::size_t note_arrival(const WireCommand& command);
    void note_effect(std::size_t command, gateway::Stage stage) { commands_[command].effects.insert(stage); }
    /// Before the gateway gets it.
    void note_live(const Status& status);

    // What operators have done, and been told is stored.
    void note_queued(std::uint64_t entry, bool is_stored);
    void note_removed(std::uint64_t entry) { queued_[entry].may_be_gone = true; }
    void note_released(bool is_released);
    void note_acknowledged();
    /// After the disk has been cut back, and before the next run starts.
    void note_restart(bool may_have_lost_records);

    /// After each step.
    void check(const gateway::Operations& operations);
    /// Once every command has had time to end.
    void check_end();
    void count_endings(std::map<std::string, int>& counts) const;

private:
    struct Command {
        std::size_t episode = 0;  ///< For an interlock's: which time in the red it is for.
        std::set<gateway::Stage> effects;
        gateway::CommandNote last;
        bool may_be_forgotten = false;
    };

    struct Queued {
        bool may_be_gone = false;
    };

    /// What an alarm should be like.
    struct Expected {
        std::uint8_t worst = 0;
        bool is_normal = false;
        bool is_acknowledged = false;
        bool is_red = false;
    };

    void read_journal();
    void read_stage(const gateway::CommandNote& note);
    void read_release(const gateway::CommandNote& note, Command& command);
    void check_queue(const gateway::TargetQueues& queues) const;
    void check_alarm(const gateway::Alarms& alarms);

    const FakeDisk& disk_;
    const gateway::Instant& now_;
    std::size_t records_read_ = 0;
    std::vector<Command> commands_;
    std::map<gateway::CommandId, std::size_t> by_id_;
    std::map<std::uint16_t, std::size_t> by_sequence_count_;
    std::set<std::uint32_t> numbers_arrived_;
    std::optional<std::pair<Status, gateway::Instant>> last_live_;

    std::map<std::uint64_t, Queued> queued_;
    bool is_released_ = false;
    std::uint64_t last_entry_released_ = 0;
    std::optional<std::size_t> last_from_queue_;

    std::optional<Expected> alarm_;
    bool is_alarm_exact_ = true;  ///< A kill loses the changes that were waiting to be merged.
    bool is_alarm_known_ = true;

    std::size_t episodes_ = 0;
    std::set<std::size_t> episodes_arrived_;
    /// The episode that has had neither a command on the wire nor an alarm. 0 if there is none.
    std::size_t unanswered_episode_ = 0;
    gateway::Instant unanswered_since_;
    /// The packets that ended the last episode may be lost, so the next looks like more of it.
    bool may_seem_red_ = false;
};

}  // namespace groundgate::test
