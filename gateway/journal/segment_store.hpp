#pragma once

#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gateway/io/log.hpp"
#include "gateway/io/rate_meter.hpp"
#include "gateway/io/worker.hpp"
#include "gateway/journal/archived_segments.hpp"
#include "gateway/journal/disk.hpp"
#include "gateway/journal/outliving_operations.hpp"
#include "gateway/journal/segment_ages.hpp"
#include "gateway/journal/segment_reader.hpp"
#include "gateway/journal/syncer.hpp"

namespace groundgate::gateway {

struct JournalLimits {
    std::uint64_t bytes = 4'000'000'000;
    std::optional<Duration> age;

    /// Ages are followed even with no limit, for a later run that has one.
    Duration followed_age() const { return age.value_or(std::chrono::hours(7 * 24)); }
};

/// A journal's bytes: appends them, writes and syncs them, reads them back, raw or from the archive, and deletes the
/// oldest.
///
/// What the disk does not take stays in memory, where it can be read all the same, and is offered again each second.
class SegmentStore {
public:
    struct Health {
        std::string problem;  ///< Why the disk is failing, while it is.
        std::uint64_t faults = 0;
        std::uint64_t unrecorded = 0;  ///< Records that never reached the disk.
        std::uint64_t damaged_bytes = 0;
    };

    /// Takes over the segments that are in `folder`, with the `ages` of their last checkpoint. Follow with
    /// start_segment().
    SegmentStore(EventLoop& loop, Log& log, Disk& disk, std::filesystem::path folder, JournalLimits limits,
                 const accessors::Value& ages, std::uint64_t last_checkpointed);
    SegmentStore(const SegmentStore&) = delete;
    SegmentStore& operator=(const SegmentStore&) = delete;

    /// `checkpoint` is its first record.
    void start_segment(const Record& checkpoint);
    // Either means that another is due.
    bool is_segment_full() const { return has_lost_pages_ || payload_bytes() >= segment_bytes_; }
    bool is_segment_old() const;
    accessors::Value ages_for_checkpoint(bool starts_segment);
    Position append(const Record& record);
    /// Has a file written beside the segments, before any record that is appended after this.
    void add_file(std::filesystem::path path, std::string content);
    /// After a file was renamed there.
    void sync_folder() { syncer_.sync_later(folder_file_); }

    /// Writes what was appended. False if the disk did not take it all.
    bool flush();
    /// Writes and syncs without delay. `done` gets the reason if the disk did not take it all, perhaps at once.
    void sync_now(std::function<void(const std::string& problem)> done);
    /// Writes and syncs for the last time, and says what is lost.
    void close();
    /// Called when the disk has taken what it had refused, or has room again.
    void on_recovery(Callback callback) { on_recovery_ = std::move(callback); }

    /// The first record at or after `position`, which moves past it. The record is valid until the next call of any
    /// member. Throws std::system_error if a segment is there but cannot be opened.
    std::optional<Entry> read(Position& position);
    void report_damage(Position start, std::uint64_t size);

    /// What lies before `position` has been published, and may be deleted.
    void release(Position position);
    void delete_expired();

    /// The oldest raw segment after `id` that is sealed, published and on the disk. 0 if there is none.
    std::uint64_t next_to_compact(std::uint64_t id) const;
    /// Called when there may be another.
    void on_compactable(Callback callback) { on_compactable_ = std::move(callback); }
    /// Puts these files in the place of their raw segment, unless that has been deleted meanwhile. Throws
    /// std::runtime_error.
    void adopt(const CompactedSegment& compacted);
    /// It spares reading these definitions from their file.
    void keep_at_hand(SharedDefinitions definitions) { at_hand_ = std::move(definitions); }
    /// What the last segment's records were received within, for the checkpoint after it. Null if that is not known.
    accessors::Value last_segment_times() const;

    Position begin() const { return {segments_.front().id, 0}; }
    Position end() const { return {segments_.back().id, segments_.back().size}; }
    Position released() const { return released_; }
    /// The oldest of which anything is left.
    std::uint64_t oldest_segment() const { return std::min(segments_.front().id, outliving_.oldest()); }
    std::uint64_t disk_bytes() const { return disk_bytes_before_last() + segments_.back().size; }
    const ArchivedSegments::Size& archive_size() const { return archived_.size(); }
    const OutlivingOperations& outliving() const { return outliving_; }
    /// Whether `position` is in a segment that is here, or is older than them all.
    bool holds(Position position) const;
    /// The start of the oldest segment that has anything since `time` and lies within `bytes` of the end.
    Position window_start(accessors::Time time, std::uint64_t bytes) const;
    std::uint64_t bytes_after(Position position) const;
    std::uint64_t unpublished_bytes() const { return end_total_ - released_total_; }
    /// The limit, or what the disk has room for if that is less.
    std::uint64_t cap() const { return cap_; }
    /// Taking more would exceed the cap with records that are not yet published. While the disk fails, they wait in
    /// memory, so its room is of no account.
    bool is_full() const { return has_filled_eighths(8); }
    bool is_nearly_full() const { return has_filled_eighths(7); }
    double bytes_per_second() const { return rate_.per_second(end_total_, Clock::now()); }
    Worker& worker() { return worker_; }
    const Health& health() const { return health_; }
    const JournalLimits& limits() const { return limits_; }

private:
    static constexpr std::uint64_t most_unwritten_bytes = std::uint64_t{48} << 20;

    /// Its bytes before `written` are on disk, and those from `memory_start` on are in `memory`.
    struct Segment {
        std::uint64_t id;
        std::uint64_t base;  ///< The sum of the sizes before it.
        accessors::Time last_append;
        std::uint64_t size = 0;
        std::uint64_t written = 0;
        std::uint64_t memory_start = 0;
        std::uint64_t payload_start = 0;
        std::uint64_t unwritten_records = 0;
        std::string memory;
        std::shared_ptr<const File> file;
        bool is_archived = false;
        bool may_have_operations = true;
        std::optional<TimeRange> received;  ///< Known only for those of this run.
    };

    bool has_filled_eighths(std::uint64_t eighths) const {
        const std::uint64_t limit = health_.problem.empty() ? cap_ : limits_.bytes;
        return 8 * (unpublished_bytes() + outliving_.bytes() + segment_bytes_) >= eighths * limit ||
               8 * unwritten_bytes_ >= eighths * most_unwritten_bytes;
    }
    std::deque<Segment>::const_iterator at_or_after(std::uint64_t id) const;
    std::optional<Entry> read_disk(const Segment& segment, std::uint64_t offset);
    void take_over(const StoredSegment& stored);
    std::uint64_t disk_bytes_before_last() const;
    void announce_compactable() const;
    bool write_in_place(const Record& record);
    void write_all();
    void write(Segment& segment);
    void give_up_unwritten();
    void raise_alarm(const std::string& problem);
    void clear_alarm();
    void check_repaired(const Syncer::Files& files);
    std::uint64_t payload_bytes() const { return segments_.back().size - segments_.back().payload_start; }
    void fit_cap_to_disk();
    /// No record will be added to it, and none is waiting for Redis.
    bool is_finished(const Segment& segment) const;
    bool can_delete_oldest() const { return is_finished(segments_.front()); }
    /// The space of a file is not free while it is open.
    void close_reader(std::uint64_t id);
    /// False if it has been counted before.
    bool count_damage(Position start, std::uint64_t size);
    void delete_oldest(bool is_disk_full);

    Log& log_;
    Disk& disk_;
    std::filesystem::path folder_;
    std::shared_ptr<const File> folder_file_;
    JournalLimits limits_;
    std::uint64_t cap_ = limits_.bytes;
    std::uint64_t segment_bytes_ = 0;
    SegmentAges ages_{limits_.followed_age()};
    Instant segment_started_at_;
    /// The newest segment whose checkpoint is on disk. The next run starts from that, so it is never deleted.
    std::uint64_t last_checkpointed_;
    RateMeter rate_;
    std::deque<Segment> segments_;
    std::deque<std::pair<std::filesystem::path, std::string>> unwritten_files_;
    std::uint64_t unwritten_bytes_ = 0;
    std::uint64_t end_total_ = 0;
    Position released_;
    std::uint64_t released_total_ = 0;
    std::optional<SegmentReader> reader_;
    SharedDefinitions at_hand_;
    Callback on_compactable_;
    /// The last that was written in place, until it is published. That spares reading it back.
    std::optional<OwnedRecord> large_record_;
    Position large_position_;
    std::set<Position> reported_damage_;
    Health health_;
    Callback on_recovery_;
    bool has_lost_pages_ = false;  ///< In a failed sync. Settings may be among them, so a checkpoint is due.
    Throttle alarms_;
    Throttle cap_messages_{1};
    Throttle damage_messages_{20};
    Timer retry_timer_;
    Timer room_timer_;
    Worker worker_;
    ArchivedSegments archived_{log_, disk_, worker_, folder_};
    OutlivingOperations outliving_;
    Syncer syncer_;
};

}  // namespace groundgate::gateway
