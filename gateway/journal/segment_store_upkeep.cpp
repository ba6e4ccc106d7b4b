// Keeping a SegmentStore within its caps: what is published is compacted, and the oldest is deleted.

#include <algorithm>
#include <limits>

#include "gateway/journal/segment_store.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// The caps hold to within one segment, so a segment is a small part of them.
constexpr int segments_per_limit = 8;
constexpr int operations_share_of_cap = 8;
constexpr std::uint64_t largest_segment_bytes = std::uint64_t{16} << 20;

}  // namespace

std::uint64_t SegmentStore::next_to_compact(std::uint64_t id) const {
    for (auto segment = at_or_after(id + 1); segment != segments_.end() && is_finished(*segment); ++segment) {
        if (!segment->is_archived && health_.problem.empty()) {
            return segment->id;
        }
    }
    return 0;
}

void SegmentStore::announce_compactable() const {
    if (on_compactable_) {
        on_compactable_();
    }
}

void SegmentStore::adopt(const CompactedSegment& compacted) {
    const auto segment = std::ranges::lower_bound(segments_, compacted.names.id, {}, &Segment::id);
    if (segment == segments_.end() || segment->id != compacted.names.id) {
        worker_.run([compacted, folder = folder_] { compacted.discard(folder); });
        return;
    }
    archived_.adopt(compacted);
    segment->is_archived = true;
    close_reader(segment->id);
}

bool SegmentStore::is_segment_old() const {
    return payload_bytes() > 0 && Clock::now() - segment_started_at_ >= limits_.followed_age() / segments_per_limit;
}

accessors::Value SegmentStore::ages_for_checkpoint(bool starts_segment) {
    if (starts_segment && !segments_.empty()) {
        ages_.seal(segments_.back().id, Clock::now());
    }
    return ages_.to_json(Clock::now(), boot_id());
}

/// A tenth of the room is left for commands while telemetry waits, and for the other files of the disk.
void SegmentStore::fit_cap_to_disk() {
    constexpr std::uint64_t most_left_free = 256'000'000;
    constexpr std::uint64_t smallest_cap = 1'000'000;
    std::uint64_t room = std::min(disk_.free_bytes(folder_), limits_.bytes + most_left_free) + archived_.size().bytes +
                         outliving_.bytes() + outliving_.leaving_bytes();
    for (const Segment& segment : segments_) {
        room += segment.is_archived ? 0 : segment.written;
    }
    const std::uint64_t cap =
        std::min(limits_.bytes, std::max(room - std::min(room / 10, most_left_free), smallest_cap));
    if (std::exchange(cap_, cap) == limits_.bytes && cap < limits_.bytes) {
        log_.warn(cap_messages_, "journal: the disk has room for {} MB of it, not the {} MB of --journal-mb",
                  cap / 1'000'000, limits_.bytes / 1'000'000);
    }
    segment_bytes_ = std::min(largest_segment_bytes, cap_ / segments_per_limit);
    outliving_.trim(cap_ / operations_share_of_cap, 0);
    if (cap_ < limits_.bytes && is_nearly_full()) {
        room_timer_.start(1s);
    }
}

void SegmentStore::release(Position position) {
    const bool leaves_segment = position.segment > released_.segment;
    released_ = std::max(released_, std::min(position, end()));
    released_total_ = end_total_ - bytes_after(released_);
    if (Segment& last = segments_.back(); released_ == end() && last.written == last.size) {
        last.memory.clear();
        last.memory_start = last.size;
        reader_.reset();  // It may hold a large record.
    }
    // During a restore, `position` lies behind what was released before, and the readers are still in use.
    if (position >= end()) {
        archived_.close_readers();
    }
    if (released_ > large_position_) {
        large_record_.reset();
    }
    if (!health_.problem.empty()) {
        give_up_unwritten();
    }
    if (leaves_segment) {
        delete_expired();
        announce_compactable();
    }
}

bool SegmentStore::is_finished(const Segment& segment) const {
    return segment.id < last_checkpointed_ && Position{segment.id, segment.size} <= released_;
}

void SegmentStore::delete_oldest(bool is_disk_full) {
    const Segment oldest = std::move(segments_.front());
    segments_.pop_front();
    close_reader(oldest.id);
    syncer_.forget(segment_path(folder_, oldest.id));
    if (!oldest.is_archived && oldest.may_have_operations) {
        outliving_.take_from_raw(oldest.id, oldest.written, at_hand_, is_disk_full);
        return;
    }
    // An archived segment's raw file is still there if its removal has failed.
    std::vector<fs::path> paths{segment_path(folder_, oldest.id)};
    if (const std::optional<StoredSegment> archived = archived_.take(oldest.id)) {
        paths.push_back(archived->telemetry->path_in(folder_));
        if (archived->operations) {
            outliving_.add(*archived->operations);
        }
    }
    const Callback remove = [paths] { std::ranges::for_each(paths, remove_quietly); };
    // While the disk is the cap, its free space has to be right when it is next looked at.
    is_disk_full || cap_ < limits_.bytes ? remove() : worker_.run(remove);
}

std::uint64_t SegmentStore::disk_bytes_before_last() const {
    return segments_.back().base - segments_.front().base - archived_.size().original_bytes + archived_.size().bytes +
           outliving_.bytes();
}

void SegmentStore::delete_expired() {
    const std::uint64_t expired = limits_.age ? ages_.newest_expired(Clock::now()) : 0;
    // The last segment has yet to grow to its full size.
    while (can_delete_oldest() && disk_bytes_before_last() + segment_bytes_ > cap_) {
        delete_oldest(false);
        outliving_.trim(cap_ / operations_share_of_cap, 0);
    }
    const std::uint64_t bytes_before = disk_bytes();
    while (can_delete_oldest() && segments_.front().id <= expired) {
        segments_.front().may_have_operations = false;
        delete_oldest(false);
    }
    outliving_.trim(std::numeric_limits<std::uint64_t>::max(), expired);
    if (disk_bytes() < bytes_before) {
        log_.info("journal: deleted {} bytes that were older than the {} s of --journal-age",
                  bytes_before - disk_bytes(), to_seconds(limits_.followed_age()));
    }
    outliving_.trim(cap_ / operations_share_of_cap, 0);
}

}  // namespace groundgate::gateway
