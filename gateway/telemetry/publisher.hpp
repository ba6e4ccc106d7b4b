#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "gateway/journal/journal.hpp"
#include "gateway/store/store.hpp"
#include "gateway/store/table_writer.hpp"
#include "gateway/telemetry/entry_encoder.hpp"
#include "gateway/telemetry/transaction.hpp"

namespace groundgate::gateway {

/// Follows the journal and puts each record into its streams exactly once, in order.
///
/// A target's entries and its journal position are committed in one MULTI. A transaction is sent while the one before
/// it runs, but its EXEC waits until that one is confirmed, so none can overtake a failure. After a fault, the position
/// that Redis holds says which of the unconfirmed transactions to send again.
class Publisher {
public:
    struct Parts {
        Store& store;
        const targets::Catalog& catalog;
        Journal& journal;
        Retention& retention;
        TableWriter& tables;
        Connection& tables_connection;  ///< Used if the tables are on a server of their own.
    };

    /// `on_room` is called when the journal stops being full.
    Publisher(const Parts& parts, Callback on_room);

    void open() { connection_.open(); }
    /// There is something new in the journal or in the tables.
    void wake() { pump_.schedule(); }
    /// Deletes the positions from Redis. For when the journal is at its end, and has been confirmed.
    void forget_positions(Outbox& outbox) const;

    bool is_connected() const { return connection_.is_ready() && positions_awaited_ == 0; }
    std::uint64_t records_confirmed() const { return confirmed_; }
    std::uint64_t records_waiting() const { return journal_.records_appended() - confirmed_; }
    /// Entries that Redis would not take though it took the rest, as for a key of another type.
    std::uint64_t entries_refused() const { return refused_; }
    /// When the oldest record that is waiting was received.
    std::optional<accessors::Time> oldest_waiting() const;

private:
    struct TargetState {
        std::string position_key;
        Transaction* filling = nullptr;  ///< While a batch is being built.
        bool has_published = false;
    };

    void resume();
    void resume_target(const std::string* position_key, std::string_view stored_position);
    void pump();
    /// False if an EXEC has to wait.
    bool send_built();
    void build_batch();
    void send_body(const Transaction& transaction);
    void confirm(Reply exec);
    void retire(const std::deque<Transaction>::iterator& transaction);
    Position first_unconfirmed() const;

    Store& store_;
    Journal& journal_;
    Retention& retention_;
    TableWriter& tables_;
    Connection connection_;
    Connection& tables_connection_;
    EntryEncoder encoder_;
    Callback on_room_;
    Callback wake_;
    Deferred pump_;
    Retention::Stream& events_stream_;

    std::deque<TargetState> targets_;
    std::vector<TargetState*> target_of_packet_;
    Position cursor_ = 0;
    std::deque<Transaction> unconfirmed_;
    std::vector<std::string> spare_buffers_;
    std::size_t unconfirmed_bytes_ = 0;
    std::size_t executing_ = 0;  ///< How many of the unconfirmed have had their EXEC sent.
    bool in_multi_ = false;      ///< The next has had its body sent.
    std::size_t positions_awaited_ = 0;
    std::uint64_t confirmed_ = 0;
    std::uint64_t refused_ = 0;
    Throttle refusals_;
};

}  // namespace groundgate::gateway
