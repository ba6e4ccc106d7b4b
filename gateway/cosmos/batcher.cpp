#include "gateway/cosmos/batcher.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace groundgate::gateway {
namespace {

/// Building this much holds up our event loop, and running it holds up Redis, so it bounds a command's wait.
constexpr std::size_t usual_slice_bytes = std::size_t{256} << 10;
// Each is about 30 small packets.
constexpr std::size_t batch_bytes_per_target = std::size_t{32} << 10;
constexpr std::size_t packed_bytes_per_target = std::size_t{8} << 10;
constexpr std::size_t most_batch_bytes = std::size_t{8} << 20;
/// Of the journal. Redis takes about 15 ms for this much of small packets.
constexpr std::uint64_t least_backlog_to_overtake = std::uint64_t{256} << 10;

}  // namespace

std::size_t Batcher::slice_bytes() const {
    const bool is_overtaken = has_flood_ && overtaken_at_ > Clock::now() - std::chrono::seconds(2);
    // Between two slices, the loop reads every link that has data. Packed entries are limited by the loop and not by
    // Redis, so with many links their slices have to be longer, or reading would outrun publishing.
    const std::size_t packed_targets = std::max(main_.packed_targets, has_flood_ ? flood_.packed_targets : 0);
    return usual_slice_bytes * std::min<std::size_t>(1 + packed_targets / 48, 5) / (is_overtaken ? 4 : 1);
}

void Batcher::start() {
    for (TargetProgress* target : targets_) {
        target->lane = &main_;
    }
    main_.cursor = progress_.first_unbuilt(targets_);
    is_started_ = true;
}

std::deque<Transaction> Batcher::stop() {
    const bool was_started = std::exchange(is_started_, false);
    for (TargetProgress* target : was_started ? targets_ : targets_.first(0)) {
        target->built = std::max(target->built, (target->lane == &flood_ ? flood_ : main_).cursor);
        target->filling = nullptr;
        target->lane = nullptr;
    }
    std::deque<Transaction> untaken;
    for (Lane* lane : {&main_, &flood_}) {
        std::ranges::move(std::exchange(lane->complete, {}), std::back_inserter(untaken));
        std::ranges::move(std::exchange(lane->filling, {}), std::back_inserter(untaken));
        lane->filling_bytes = lane->complete_bytes = lane->last_long_bytes = 0;
    }
    has_flood_ = false;
    return untaken;
}

bool Batcher::wants_slice(const Lane& lane, Position until, bool has_room) const {
    // Its type's decoder is in use until then.
    if (const auto encoding = encoding_.lock(); encoding && !encoding->is_done) {
        return false;
    }
    // Redis would be idle while a long batch was built, unless that is done while the one before it is sent.
    const bool may_begin = (has_room && lane.complete.empty()) ||
                           (lane.last_long_bytes > 0 && lane.complete_bytes <= lane.last_long_bytes);
    return !lane.filling.empty() || (lane.cursor < until && may_begin);
}

bool Batcher::can_build(bool has_room) const {
    return is_started_ && (wants_slice(main_, journal_.segments().end(), has_room) ||
                           (has_flood_ && wants_slice(flood_, main_.cursor, has_room)));
}

void Batcher::build(bool has_room) {
    if (wants_slice(main_, journal_.segments().end(), has_room)) {
        build_slice(main_, journal_.segments().end());
    }
    if (has_flood_ && wants_slice(flood_, main_.cursor, has_room)) {
        build_slice(flood_, main_.cursor);
    }
    if (has_flood_ && flood_.cursor >= main_.cursor && flood_.filling.empty() &&
        main_.cursor >= journal_.segments().end()) {
        merge_lanes();
    }
}

void Batcher::build_slice(Lane& lane, Position until) {
    const std::size_t bytes = slice_bytes();
    const Progress::Slice slice = progress_.build(&lane, lane.reader, lane.cursor, until, bytes, lane.filling);
    lane.filling_bytes += slice.bytes;
    const auto is_packed = [](const Transaction& transaction) { return !transaction.packed.empty(); };
    lane.packed_targets = std::ranges::count_if(lane.filling, is_packed);
    // Passing over a flood adds no bytes, and what has been found meanwhile must not wait for more.
    const bool is_full =
        lane.filling_bytes >=
        std::min(most_batch_bytes,
                 (lane.packed_targets > 0 ? packed_bytes_per_target : batch_bytes_per_target) * lane.filling.size());
    if (slice.ends_batch || is_full || lane.cursor >= until || slice.bytes < bytes / 2) {
        const bool is_long = !slice.ends_batch && is_full && lane.filling_bytes > slice.bytes;
        complete_batch(lane);
        lane.last_long_bytes = is_long ? lane.last_long_bytes : 0;
    }
}

void Batcher::complete_batches() {
    complete_batch(main_);
    complete_batch(flood_);
}

void Batcher::complete_batch(Lane& lane) {
    const bool has_backlog =
        &lane == &main_ && journal_.segments().bytes_after(lane.cursor) > least_backlog_to_overtake;
    lane.last_long_bytes = lane.filling_bytes = 0;
    for (; !lane.filling.empty(); lane.filling.pop_front()) {
        const Transaction& transaction = lane.complete.emplace_back(std::move(lane.filling.front()));
        lane.complete_bytes += transaction.size();
        lane.last_long_bytes += transaction.size();
        encoding_ = transaction.encoding ? transaction.encoding : encoding_;
        transaction.target->filling = nullptr;
        if (has_backlog && transaction.target->inflow.is_flooding()) {
            move_to_flood_lane(*transaction.target);
        } else if (has_flood_ && &lane == &main_) {
            overtaken_at_ = Clock::now();
        }
    }
}

void Batcher::move_to_flood_lane(TargetProgress& target) {
    if (!std::exchange(has_flood_, true)) {
        flood_.cursor = main_.cursor;
    }
    target.built = std::max(target.built, main_.cursor);
    target.lane = &flood_;
}

void Batcher::merge_lanes() {
    std::ranges::move(std::exchange(flood_.complete, {}), std::back_inserter(main_.complete));
    main_.complete_bytes += std::exchange(flood_.complete_bytes, 0);
    flood_.last_long_bytes = 0;
    has_flood_ = false;
    for (TargetProgress* target : targets_) {
        target->lane = &main_;
    }
}

std::optional<Transaction> Batcher::take() {
    // A target's transactions in the main lane are all older than any that it has in the other.
    Lane& lane = main_.complete.empty() ? flood_ : main_;
    if (lane.complete.empty()) {
        return std::nullopt;
    }
    std::optional<Transaction> next(std::move(lane.complete.front()));
    lane.complete.pop_front();
    lane.complete_bytes -= next->size();
    return next;
}

Position Batcher::first_untaken() const {
    Position first = has_flood_ ? flood_.cursor : main_.cursor;
    for (const Lane* lane : {&main_, &flood_}) {
        first = lane->filling.empty() ? first : std::min(first, lane->filling.front().start);
        for (const Transaction& transaction : lane->complete) {
            first = std::min(first, transaction.start);
        }
    }
    return first;
}

}  // namespace groundgate::gateway
