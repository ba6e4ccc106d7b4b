#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "gateway/io/histogram.hpp"
#include "gateway/journal/journal.hpp"
#include "gateway/store/store.hpp"
#include "gateway/store/table_writer.hpp"
#include "gateway/telemetry/current_values.hpp"
#include "gateway/telemetry/entry_encoder.hpp"
#include "gateway/telemetry/transaction.hpp"

namespace groundgate::gateway {

/// Follows the journal and puts each record into its streams exactly once, in order.
///
/// A target's entries and its journal position are committed in one MULTI. A transaction is sent while the one before
/// it runs, but its EXEC waits until that one is confirmed, so none can overtake a failure. After a fault, the position
/// that Redis holds says where to go on from, even if that is far back.
class Publisher {
public:
    struct Parts {
        Store& store;
        Journal& journal;
        Retention& retention;
        TableWriter& tables;
        CurrentValues& current_values;
        const Adjustments& adjustments;
        Connection& tables_connection;  ///< Used if the tables are on a server of their own.
    };

    struct Counters {
        std::uint64_t published = 0;
        std::uint64_t entries_refused = 0;  ///< By Redis, though it took the rest: as for a key of another type.
        std::uint64_t undefined = 0;        ///< Records whose definitions the journal has lost.
    };

    struct Backlog {
        std::uint64_t packets = 0;
        std::uint64_t bytes = 0;
        Duration lag{};  ///< Since the oldest was received.
    };

    /// `on_room` is called when the journal stops being full.
    Publisher(const Parts& parts, Callback on_room);

    /// Connects, afresh if need be.
    void open() { connection_.open(); }
    /// The definitions under which a record goes to UNKNOWN if its own are lost.
    void set_fallback(SharedDefinitions definitions) { fallback_ = std::move(definitions); }
    /// There is something new in the journal or in the tables.
    void wake() { pump_.schedule(); }

    bool is_connected() const { return connection_.is_ready() && has_resumed_; }
    bool is_caught_up() const { return unconfirmed_.empty() && cursor_ >= journal_.segments().end(); }
    const Counters& counters() const { return counters_; }
    const Histogram& durations() const { return durations_; }
    Backlog backlog();

private:
    TargetProgress& progress_of(const std::string& target);
    void ask_positions();
    Position vouch(const std::string& target, Position stored);
    void resume();
    void rewind();

    void pump();
    void flush_tables();
    /// False if an EXEC has to wait.
    bool send_built();
    void build_batch();
    void add_to_batch(const Entry& entry, std::size_t& batch_size);
    void send_body(Transaction& transaction);
    void confirm(Reply exec);
    void retire(const std::deque<Transaction>::iterator& transaction);
    void release();
    Position first_unconfirmed() const { return unconfirmed_.empty() ? cursor_ : unconfirmed_.front().start; }

    Store& store_;
    Journal& journal_;
    Retention& retention_;
    TableWriter& tables_;
    CurrentValues& current_values_;
    Connection connection_;
    Connection& tables_connection_;
    EntryEncoder encoder_;
    Callback on_room_;
    Callback wake_;
    Deferred pump_;
    Timer retry_timer_;
    Retention::Stream& events_stream_;
    SharedDefinitions fallback_;

    std::map<std::string, TargetProgress> targets_;
    ByPacketType<TargetProgress*> target_of_packet_;
    Position cursor_;
    bool has_started_ = false;
    bool has_resumed_ = false;
    /// Records before this position were published once. They are restored only if received after that time.
    Position restoring_until_;
    accessors::Time restoring_since_;

    std::deque<Transaction> unconfirmed_;
    std::vector<std::string> spare_buffers_;
    std::size_t unconfirmed_bytes_ = 0;
    std::size_t executing_ = 0;  ///< How many of the unconfirmed have had their EXEC sent.
    bool in_multi_ = false;      ///< The next has had its body sent.
    bool was_full_ = false;
    Counters counters_;
    Histogram durations_;
    Throttle complaints_;
};

}  // namespace groundgate::gateway
