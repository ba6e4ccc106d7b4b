#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>

#include "gateway/cosmos/progress.hpp"

namespace groundgate::gateway {

/// Reads the journal for a pipeline's targets, and makes batches of transactions: one for each target in a batch.
///
/// A batch is whatever has arrived. Under a backlog it grows with the number of its targets, since each transaction
/// costs Redis about as much as another packet does. It is built a slice at a time, so it never holds up the loop.
///
/// Housekeeping must not wait behind a flood. So under a backlog, the targets that are flooding move to a second lane,
/// which has a cursor of its own. The first lane then passes over their records, and stays at the journal's end. The
/// two become one again when the second catches up.
class Batcher {
public:
    Batcher(Journal& journal, Progress& progress, std::span<TargetProgress* const> targets)
        : journal_(journal), progress_(progress), targets_(targets) {}

    /// How much to build, and to send, at a time. It is less while housekeeping is overtaking a flood, since its
    /// current values have to wait for what Redis has been sent of the flood.
    std::size_t slice_bytes() const;

    /// Goes on from the first record that is in no transaction.
    void start();
    /// Gives up the transactions that have not been taken, with each target's in order.
    std::deque<Transaction> stop();

    /// Builds a slice in each lane that wants one. Without `has_room`, it begins a batch only if that will take long.
    /// Throws if the journal cannot be read, or memory runs out.
    void build(bool has_room);
    /// After build() has thrown: what it has built must not wait for the rest.
    void complete_batches();
    /// Whether build() would now do anything.
    bool can_build(bool has_room) const;
    /// The next to send, if a batch is complete.
    std::optional<Transaction> take();

    /// The first record that is in no transaction that has been taken. It must have been started.
    Position first_untaken() const;
    bool is_behind() const { return first_untaken() < journal_.segments().end(); }

private:
    struct Lane {
        explicit Lane(Journal& journal) : reader(journal) {}

        SettingsCursor reader;
        Position cursor;
        std::deque<Transaction> filling;  ///< The batch that is being built.
        std::size_t filling_bytes = 0;
        std::deque<Transaction> complete;
        std::size_t complete_bytes = 0;
        std::size_t packed_targets = 0;   ///< In the batch of its last slice.
        std::size_t last_long_bytes = 0;  ///< Of the last batch, if it took several slices.
    };

    bool wants_slice(const Lane& lane, Position until, bool has_room) const;
    void build_slice(Lane& lane, Position until);
    void complete_batch(Lane& lane);
    void move_to_flood_lane(TargetProgress& target);
    void merge_lanes();

    Journal& journal_;
    Progress& progress_;
    std::span<TargetProgress* const> targets_;
    Lane main_{journal_};
    Lane flood_{journal_};
    bool has_flood_ = false;
    bool is_started_ = false;
    Instant overtaken_at_ = Instant::min();  ///< When the main lane last had a batch that went ahead of the flood.
    std::weak_ptr<Transaction::Encoding> encoding_;  ///< Of the last large record.
};

}  // namespace groundgate::gateway
