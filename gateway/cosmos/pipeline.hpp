#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "gateway/cosmos/batcher.hpp"
#include "gateway/cosmos/memory_watch.hpp"
#include "gateway/cosmos/outbox.hpp"
#include "gateway/cosmos/redis_server.hpp"
#include "gateway/redis/connection.hpp"

namespace groundgate::gateway {

/// Follows the journal for the targets of one node, and puts each record into its streams exactly once, in order.
///
/// A target's entries and its journal position are committed in one MULTI. A transaction is sent while the one before
/// it runs, but its EXEC waits until that one is confirmed, so none can overtake a failure. After a fault, the position
/// that Redis holds says where to go on from, even if that is far back.
///
/// Replies cost Redis an eighth of its time, so a long transaction is sent under CLIENT REPLY OFF. To learn whether it
/// ran, we read back the position that it stored, and the newest entry of each stream.
///
/// A server does not say what its limits are, and just closes the connection on an entry that is over them. So if a
/// large entry fails again and again, each time just after a small write has gone well, it is counted and passed over.
class Pipeline {
public:
    struct Parts {
        Log& log;
        const Keys& keys;
        RedisServer& server;
        Journal& journal;
        Retention& retention;
        const MemoryWatch& memory;
        Outbox& outbox;
        Progress& progress;
        Callback wake;
        Callback on_connected;
        /// It has stopped for good, because this target's keys are elsewhere. An ASK is about the target's position.
        std::function<void(TargetProgress&, const Redirect&)> on_redirect;
    };
    struct Route {
        Endpoint node;
        std::string moving_target;  ///< While its slot moves, a target has a pipeline to itself, and holds up no other.
        bool asks = false;          ///< The node is the one that the slot moves to.
        auto operator<=>(const Route&) const = default;
    };

    /// Connects.
    Pipeline(const Parts& parts, Route route, std::vector<TargetProgress*> targets);
    Pipeline(const Pipeline&) = delete;
    Pipeline& operator=(const Pipeline&) = delete;
    /// Leaves what is unconfirmed with the targets.
    ~Pipeline();

    /// Sends what is built. False if an EXEC has to wait, or there is no connection.
    bool send_built();
    /// After send_built(): builds another slice, if Redis is not too far behind.
    void build_more();
    /// After that: sends as much more as Redis has room for.
    void send_more();
    void flush() { connection_.flush(); }

    const std::vector<TargetProgress*>& targets() const { return targets_; }
    Connection& connection() { return connection_; }
    bool is_connected() const { return has_resumed_; }
    bool has_stopped() const { return has_stopped_; }
    Position first_unconfirmed() const;
    /// Whether it has records that it has not yet begun to send.
    bool is_behind() const { return has_resumed_ && batcher_.is_behind(); }

private:
    Connection::Options connection_options();
    void ask_positions();
    void ask_streams(TargetProgress& target);
    void take_position(TargetProgress& target, Position stored, const HeldEntries& held = {});
    void resume();
    void park();
    void suspend();
    void stop(TargetProgress& target, const Redirect& redirect);
    /// For more transactions, in bytes.
    std::size_t room() const;
    /// False if it failed, and is to be tried again later.
    bool attempt(const Callback& work);
    bool is_fit_to_send(Transaction& transaction);
    void pass_over_largest_entry(Transaction& transaction);
    void send_events(Transaction& transaction);
    bool awaits_events(const Transaction& transaction);
    void send_body(Transaction& transaction);
    void send_asking();
    void send_exec(Transaction& transaction);
    void check_exec(Reply exec);
    void check_position(Reply position);
    void check_stream(const Transaction::Addition& addition, Reply newest);
    void confirm();
    void fail(TargetProgress& target, Reply error, bool is_about_position = false);

    const Parts& parts_;
    Route route_;
    std::vector<TargetProgress*> targets_;
    Connection connection_;
    Timer retry_timer_;
    Timer events_timer_;
    Retention::Stream& events_stream_;
    Batcher batcher_{parts_.journal, parts_.progress, targets_};
    Position suspended_at_;  ///< The first record that is unconfirmed, while it has no connection.
    bool has_resumed_ = false;
    bool has_stopped_ = false;
    bool has_lost_entries_ = false;
    std::size_t unknown_positions_ = 0;
    bool may_fault_pass_ = false;  ///< The last was a lack of memory, or silence.
    /// The node would not take an entry of this size, and has taken none as large since. If that happens again, it is
    /// not offered another for a while.
    std::size_t refused_size_ = 0;
    Instant refused_until_;
    bool can_be_quiet_ = false;
    bool has_new_exec_ = false;
    std::deque<Transaction> unconfirmed_;
    std::size_t executing_ = 0;  ///< How many of the unconfirmed have had their EXEC sent.
    bool in_multi_ = false;      ///< The next has had its body sent.
};

}  // namespace groundgate::gateway
