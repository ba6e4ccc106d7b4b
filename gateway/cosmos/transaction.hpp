#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "accessors/text_buffer.hpp"
#include "gateway/cosmos/packed_entry.hpp"
#include "gateway/cosmos/retention.hpp"
#include "gateway/io/flood_meter.hpp"
#include "gateway/io/socket.hpp"
#include "gateway/journal/record.hpp"
#include "gateway/redis/resp.hpp"

namespace groundgate::gateway {

struct TargetProgress;

/// One target's share of a batch, as requests that are ready to send, and to send again.
struct Transaction {
    /// What it adds to one stream.
    struct Addition {
        Retention::Stream* stream;
        std::uint64_t bytes = 0;
        std::size_t count = 0;
        std::size_t last_entry = 0;  ///< Among all the entries.
    };

    /// One that a server may refuse for its size. It is always the last of its addition, since a batch ends there.
    struct LargeEntry {
        std::size_t offset;  ///< In `entries`.
        std::size_t size;
        std::uint64_t cost;
        std::size_t addition;
        std::size_t entry_before;  ///< The addition's last entry without this one.
    };
    struct Encoding;
    /// Before it is sent again, a small write shows whether Redis takes any at all.
    enum class Probe { unneeded, due, sent, passed };

    TargetProgress* target = nullptr;
    Position start;  ///< Of its first record.
    Position end;    ///< Of its last.
    std::size_t records = 0;
    Instant made_at = Clock::now();

    /// Limits events. Their stream is not the target's, so they go before the MULTI.
    std::string events;
    std::size_t event_count = 0;
    std::shared_ptr<std::size_t> unanswered_events;  ///< On a cluster, once they are in the outbox.
    accessors::TextBuffer entries;
    std::size_t entry_count = 0;
    std::vector<Addition> additions;
    /// These grow while the batch is built, and go into `entries` before it is first sent.
    std::vector<PackedEntry> packed;
    std::size_t packed_bytes = 0;
    bool is_quiet = false;  ///< It was last sent with the replies turned off.

    std::shared_ptr<Encoding> encoding;  ///< While its one record is decoded off the loop.

    std::vector<LargeEntry> large_entries;
    Probe probe = Probe::unneeded;
    int probes_passed = 0;

    std::size_t size() const { return events.size() + entries.view().size() + packed_bytes; }
    /// Accounts for the entry that `entries` ends with, which starts at `offset` and has values of `value_bytes`.
    void note_entry(std::size_t addition, std::size_t offset, std::size_t value_bytes);
    /// Among the large ones, or 0.
    std::size_t largest_entry_size() const;
    /// Returns the key of its stream.
    std::string drop_largest_entry();
};

struct Transaction::Encoding {
    Transaction result;  ///< The worker's, until it is done.
    bool is_done = false;
};

/// The newest packet that a packet type's streams hold.
struct HeldEntry {
    std::uint64_t received_count = 0;
    accessors::Time received_time;
    bool is_in_backlog = false;  ///< The journal has this very record, and did not know it to be published.
};
using HeldEntries = std::map<std::string, HeldEntry>;  ///< By type_name().

/// How far one target's records have got.
struct TargetProgress {
    /// Its slot is being moved.
    struct Move {
        Endpoint from;
        std::optional<Endpoint> to;  ///< Once its position is there.
    };

    std::string name;
    std::string position_key;
    bool has_started = false;    ///< Redis has been asked for its position.
    bool has_committed = false;  ///< This run has sent an EXEC.
    Position confirmed;          ///< Redis has those before this.
    Position built;              ///< Those before this are confirmed, or in a transaction.
    Position furthest;           ///< The most that `built` was before it last went back.
    Position events_from;        ///< The events of earlier records are on another node, which has not lost them.
    /// Records before this position were published once. They are restored only if received after that time.
    Position restoring_until;
    accessors::Time restoring_since;
    /// Redis had lost the position, but not these streams, so they say where to go on from.
    HeldEntries held_at_rewind;
    HeldEntries held;  ///< Those of them that it has yet to reach.

    const void* lane = nullptr;  ///< The one of a Batcher that takes its records.
    FloodMeter inflow;
    std::optional<Move> move;
    std::deque<Transaction> parked;  ///< The unconfirmed, while it has no connection.
    Transaction* filling = nullptr;  ///< While a batch is being built.
    bool needs_replies = false;      ///< Its last transaction failed without them, so the reason is not known.
    bool is_executing = false;       ///< An EXEC of its own is unanswered.
};

}  // namespace groundgate::gateway
