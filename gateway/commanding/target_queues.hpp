#pragma once

#include <deque>

#include "gateway/commanding/dispatcher.hpp"
#include "gateway/commanding/queue_entry.hpp"
#include "targets/operations/rules.hpp"

namespace groundgate::gateway {

/// A queue for each target, of commands that are made ready ahead. It is kept in the journal.
///
/// A queue is held until an operator releases it. It then sends one command at a time, and waits for its verification.
/// It is held again at the first setback, when it is empty, and by a restart. A command that was refused stays first,
/// and one that may have gone is never kept for another try.
class TargetQueues {
public:
    static constexpr std::size_t most_entries = 1000;  ///< In each.
    static constexpr std::size_t most_entry_bytes = std::size_t{64} << 10;
    static constexpr std::size_t most_bytes = std::size_t{8} << 20;  ///< In all.

    struct Parts {
        const SharedDefinitions& definitions;  ///< Those in use.
        JournalWriter& journal;
        CommandHistory& history;
        Dispatcher& dispatcher;
        Log& log;
        WakeBy wake_by;
        std::function<Now()> read_clock;
    };

    struct Queue {
        std::deque<QueueEntry> entries;
        bool is_released = false;
        std::string user;             ///< Who released it last.
        std::string why_held;         ///< Empty if it has never been released.
        bool has_failed = false;      ///< It was held by a setback.
        std::uint64_t under_way = 0;  ///< The entry that is being sent or verified.
        std::string under_way_text;
        std::shared_ptr<bool> is_withdrawn;  ///< For that entry's command.
    };

    struct Times {
        std::optional<accessors::Time> not_before;
        std::optional<accessors::Time> expires;
    };

    /// Takes up what the journal has. Follow with CommandHistory::conclude_interrupted(), and then finish_restart().
    explicit TargetQueues(Parts parts);
    TargetQueues(const TargetQueues&) = delete;
    TargetQueues& operator=(const TargetQueues&) = delete;
    ~TargetQueues() { parts_.history.forget(this); }
    void finish_restart(Now now);

    // For operators. These throw std::runtime_error. A change survives a power cut once the journal has been synced.
    /// A command that fails its checks is recorded as refused.
    const QueueEntry& add(const CommandOrder& order, const Times& times, Now now);
    QueueEntry remove(const std::string& target, std::uint64_t id, const std::string& user, Now now);
    void release(const std::string& target, const std::string& user, Now now);
    void hold(const std::string& target, const std::string& user, Now now);

    /// Holds the target's queue if it would go on to send the command that this interlock has just sent.
    void hold_for(const targets::InterlockRule& interlock, Now now);
    void advance(Now now);
    void stop(Now now);

    /// By target.
    const std::map<std::string, Queue>& all() const { return queues_; }

private:
    Safeguards::Objection check_room(const QueueEntry& entry, const targets::BuiltCommand& built) const;
    void take_next(const std::string& target, Queue& queue, Now now);
    void send_first(const std::string& target, const std::string& problem);
    CommandOrder order_for(const Queue& queue, const QueueEntry& entry) const;
    void on_stage(const CommandNote& note, Now now);
    void hold(const std::string& target, Queue& queue, std::string why, bool has_failed, Now now);
    void set_state(QueueEntry& entry, QueueEntry::State state, Now now);
    void drop(Queue& queue, std::uint64_t id, std::string_view why, Now now);
    void save_state(const std::string& target, const Queue& queue, Now now);

    Parts parts_;
    std::map<std::string, Queue> queues_;
    std::uint64_t last_id_ = 0;
    std::size_t bytes_ = 0;
};

}  // namespace groundgate::gateway
