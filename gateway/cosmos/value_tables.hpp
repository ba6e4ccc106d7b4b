#pragma once

#include <deque>
#include <vector>

#include "gateway/cosmos/keys.hpp"
#include "gateway/cosmos/memory_watch.hpp"
#include "gateway/cosmos/table_writer.hpp"
#include "gateway/telemetry/current_values.hpp"
#include "gateway/telemetry/decode_worker.hpp"

namespace groundgate::gateway {

/// Shows the current values, limits states and counts in COSMOS's tables.
///
/// Large packets are decoded off the loop and written one at a time, and their text is not kept.
class ValueTables {
public:
    /// `wake` asks for another render().
    ValueTables(const Keys& keys, TableWriter& tables, const MemoryWatch& memory, CurrentValues& current_values,
                DecodeWorker& worker, Callback wake)
        : keys_(keys),
          tables_(tables),
          memory_(memory),
          current_values_(current_values),
          worker_(worker),
          wake_(std::move(wake)) {}

    /// Puts what has changed into the tables. Only the newest packet of each type is decoded in full.
    /// A type for which `is_due` is false waits for a later call.
    void render(const std::function<bool(const CurrentPacket&)>& is_due = nullptr);
    /// How many packet types have changed.
    std::size_t changes() const { return current_values_.changes(); }
    bool is_idle() const { return changes() == 0 && !is_decoding_ && waiting_.empty(); }

private:
    struct Cells {
        CurrentPacket* packet = nullptr;
        TableWriter::Cell* count = nullptr;
        TableWriter::Cell* values = nullptr;
        std::uint64_t version = 0;  ///< Of the packet whose values were last put there.
        bool is_waiting = false;
        Instant small_until;  ///< Redis has refused its large values.

        bool is_kept_small() const { return small_until != Instant() && Clock::now() < small_until; }
        bool needs_worker() const { return packet->is_large() || (packet->record() != nullptr && is_kept_small()); }
    };

    void render_packet(CurrentPacket& packet);
    void render_values(Cells& cells);
    void decode_next();

    const Keys& keys_;
    TableWriter& tables_;
    const MemoryWatch& memory_;
    CurrentValues& current_values_;
    DecodeWorker& worker_;
    Callback wake_;
    std::deque<Cells> cells_;     ///< By CurrentPacket::number.
    std::deque<Cells*> waiting_;  ///< Those with a large packet that has yet to be decoded.
    bool is_decoding_ = false;
};

}  // namespace groundgate::gateway
