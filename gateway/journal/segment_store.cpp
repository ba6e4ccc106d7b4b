// Appending to a SegmentStore, and getting that onto a disk that may fail.

#include "gateway/journal/segment_store.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <system_error>

#include "accessors/text_buffer.hpp"
#include "gateway/journal/recovery.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

/// Of what is on disk, this much is also kept for a publisher that is keeping up.
constexpr std::size_t cached_bytes = std::size_t{1} << 20;

bool is_out_of_space(const std::system_error& error) {
    return error.code().value() == ENOSPC || error.code().value() == EDQUOT;
}

}  // namespace

SegmentStore::SegmentStore(EventLoop& loop, Log& log, Disk& disk, fs::path folder, JournalLimits limits,
                           const accessors::Value& ages, std::uint64_t last_checkpointed)
    : log_(log),
      disk_(disk),
      folder_(std::move(folder)),
      folder_file_(std::make_shared<const File>(folder_, O_RDONLY)),
      limits_(limits),
      last_checkpointed_(last_checkpointed),
      retry_timer_(loop,
                   [this] {
                       if (flush() && on_recovery_) {
                           on_recovery_();
                       }
                   }),
      room_timer_(loop,
                  [this] {
                      fit_cap_to_disk();
                      if (on_recovery_) {
                          on_recovery_();
                      }
                  }),
      worker_(loop),
      outliving_(loop, log, disk, folder_),
      syncer_(loop, disk, worker_,
              {.on_failure = std::bind_front(&SegmentStore::raise_alarm, this),
               .on_repair = std::bind_front(&SegmentStore::check_repaired, this)}) {
    ages_.restore(ages, Clock::now(), boot_id());
    remove_unfinished_compactions(folder_);
    for (const StoredSegment& stored : list_stored_segments(folder_)) {
        stored.is_whole() ? take_over(stored) : outliving_.add(*stored.operations);
    }
    // A run that was killed may have left its last second unsynced.
    if (!segments_.empty() && !segments_.back().is_archived) {
        syncer_.sync_later(std::make_shared<const File>(segment_path(folder_, segments_.back().id), O_RDONLY));
    }
}

void SegmentStore::take_over(const StoredSegment& stored) {
    struct stat facts{};
    ::stat((stored.is_raw ? segment_path(folder_, stored.id) : stored.telemetry->path_in(folder_)).c_str(), &facts);
    const auto size = stored.is_raw ? static_cast<std::uint64_t>(facts.st_size) : stored.original_bytes();
    // A file's time comes from a coarse clock, so it is rounded up.
    segments_.push_back({.id = stored.id,
                         .base = end_total_,
                         .last_append = {(facts.st_mtim.tv_sec + 2) * 1'000'000'000},
                         .size = size,
                         .written = size,
                         .memory_start = size,
                         .is_archived = !stored.is_raw});
    end_total_ += size;
    if (!stored.is_raw) {
        archived_.add(stored);
    }
}

accessors::Value SegmentStore::last_segment_times() const {
    if (segments_.empty() || !segments_.back().received) {
        return {};
    }
    const Segment& last = segments_.back();
    return accessors::Object{{"segment", last.id}, {"first", last.received->first}, {"last", last.received->last}};
}

void SegmentStore::start_segment(const Record& checkpoint) {
    const auto now = static_cast<std::uint64_t>(std::max<std::int64_t>(checkpoint.time.nanoseconds / 1000, 1));
    const std::string header = segment_header();
    segments_.push_back({.id = std::max(now, segments_.empty() ? 0 : segments_.back().id + 1),
                         .base = end_total_,
                         .size = header.size(),
                         .memory = header,
                         .may_have_operations = false,
                         .received = TimeRange()});
    end_total_ += header.size();
    unwritten_bytes_ += header.size();
    append(checkpoint);
    segments_.back().payload_start = segments_.back().size;
    segment_started_at_ = Clock::now();
    has_lost_pages_ = false;
    fit_cap_to_disk();
}

Position SegmentStore::append(const Record& record) {
    const bool is_written = record.shared_bytes && write_in_place(record);
    Segment& last = segments_.back();
    const Position position = end();
    if (!is_written) {
        append_record(last.memory, record, position);
        last.unwritten_records += record.kind != RecordKind::checkpoint ? 1 : 0;
        unwritten_bytes_ += record.size();
    }
    last.size += record.size();
    last.last_append.nanoseconds = std::max(last.last_append.nanoseconds, record.time.nanoseconds);
    last.may_have_operations = last.may_have_operations || is_about_operations(record);
    if (record.kind != RecordKind::checkpoint) {
        last.received->include(record.received_time());
    }
    end_total_ += record.size();
    return position;
}

/// Puts a large record at the end of the file, with no copy in memory. If that fails, the usual way finds out why.
bool SegmentStore::write_in_place(const Record& record) {
    if (!flush()) {
        return false;
    }
    Segment& last = segments_.back();
    const std::string head = record_head(record, end());
    large_record_.emplace(record);
    large_position_ = end();
    std::uint64_t offset = last.size;
    try {
        for (const std::string_view part : {std::string_view(head), record.bytes, record.extra, record.annex}) {
            disk_.write(*last.file, offset, part);
            offset += part.size();
        }
    } catch (const std::system_error&) {
        large_record_.reset();
        return false;
    }
    rate_.sample(end_total_, Clock::now());
    syncer_.sync_later(last.file);
    last.memory.clear();
    last.memory_start = last.written = offset;
    return true;
}

void SegmentStore::add_file(fs::path path, std::string content) {
    unwritten_files_.emplace_back(std::move(path), std::move(content));
}

bool SegmentStore::flush() {
    if (unwritten_bytes_ == 0 && unwritten_files_.empty()) {
        return true;
    }
    if (retry_timer_.is_running()) {
        return false;
    }
    rate_.sample(end_total_ - unwritten_bytes_, Clock::now());
    const std::uint64_t checkpointed_before = last_checkpointed_;
    for (bool is_written = false; !is_written;) {
        try {
            write_all();
            is_written = true;
        } catch (const std::system_error& error) {
            if (!is_out_of_space(error) || !can_delete_oldest()) {
                if (is_out_of_space(error)) {
                    fit_cap_to_disk();
                }
                raise_alarm(error.what());
                retry_timer_.start(1s);
                return false;
            }
            log_.warn(cap_messages_, "journal: the disk is full, so the oldest published records make room");
            delete_oldest(true);
            fit_cap_to_disk();
        }
    }
    if (!syncer_.has_failed()) {
        clear_alarm();
    }
    if (last_checkpointed_ != checkpointed_before) {
        delete_expired();
        announce_compactable();
    }
    // Others may free some of the disk while we wait for Redis.
    if (cap_ < limits_.bytes && is_nearly_full() && !room_timer_.is_running()) {
        room_timer_.start(1s);
    }
    return true;
}

void SegmentStore::write_all() {
    for (; !unwritten_files_.empty(); unwritten_files_.pop_front()) {
        const auto file = disk_.create(unwritten_files_.front().first);
        disk_.write(*file, 0, unwritten_files_.front().second);
        syncer_.sync_later(file);
        syncer_.sync_later(folder_file_);
    }
    // Segments are written in order, so those with anything left to write are the last ones.
    auto segment = std::prev(segments_.end());
    while (segment != segments_.begin() && (std::prev(segment)->file || !std::prev(segment)->memory.empty())) {
        --segment;
    }
    for (; segment != segments_.end(); ++segment) {
        write(*segment);
    }
}

void SegmentStore::write(Segment& segment) {
    if (segment.written < segment.size) {
        if (!segment.file) {
            segment.file = disk_.create(segment_path(folder_, segment.id));
            syncer_.sync_later(folder_file_);
        }
        disk_.write(*segment.file, segment.written,
                    std::string_view(segment.memory).substr(segment.written - segment.memory_start));
        syncer_.sync_later(segment.file);
        unwritten_bytes_ -= segment.size - std::exchange(segment.written, segment.size);
        segment.unwritten_records = 0;
        last_checkpointed_ = segment.id;
    }
    if (&segment != &segments_.back()) {
        segment.file.reset();
        std::string().swap(segment.memory);
    } else if (segment.memory.size() > cached_bytes) {
        segment.memory.clear();
        accessors::shrink_if_large(segment.memory);
    }
    segment.memory_start = segment.size - segment.memory.size();
}

void SegmentStore::raise_alarm(const std::string& problem) {
    ++health_.faults;
    health_.problem = problem;
    if (alarms_.admit()) {
        log_.write({.level = Level::error,
                    .message = fmt::format("journal: {}. Telemetry still goes to Redis, but is not safe on disk{}",
                                           problem, alarms_.note()),
                    .type = "alert"});
    }
}

void SegmentStore::clear_alarm() {
    if (!health_.problem.empty()) {
        health_.problem.clear();
        fit_cap_to_disk();
        log_.info("journal: the disk is taking writes again");
        announce_compactable();
    }
}

void SegmentStore::check_repaired(const Syncer::Files& files) {
    const std::uint64_t damaged_before = health_.damaged_bytes;
    for (const Segment& segment : segments_) {
        const fs::path path = segment_path(folder_, segment.id);
        try {
            if (std::ranges::any_of(files, [&path](const auto& file) { return file->path() == path; })) {
                const std::uint64_t intact =
                    SegmentReader(folder_, segment.id)
                        .for_each(
                            segment.written, [](const Entry&) {}, std::bind_front(&SegmentStore::report_damage, this));
                report_damage({segment.id, intact}, segment.written - intact);
            }
        } catch (const std::runtime_error&) {
            report_damage({segment.id, 0}, segment.written);
        }
    }
    has_lost_pages_ = has_lost_pages_ || health_.damaged_bytes > damaged_before;
    if (!retry_timer_.is_running()) {
        clear_alarm();
    }
}

/// Makes room in memory, while the disk is failing, at the cost of records that Redis already has. A segment that is
/// larger than the disk's room goes at once, since it would keep all the later ones from being written.
void SegmentStore::give_up_unwritten() {
    for (auto segment = segments_.begin(); segment->id < released_.segment; ++segment) {
        const std::uint64_t unwritten = segment->size - segment->written;
        if (unwritten == 0 || (unwritten <= cap_ && unwritten_bytes_ < most_unwritten_bytes / 2)) {
            continue;
        }
        log_.warn(damage_messages_, "journal: {} records are in Redis, but will never be on disk",
                  segment->unwritten_records);
        health_.unrecorded += std::exchange(segment->unwritten_records, 0);
        unwritten_bytes_ -= segment->size - segment->written;
        segment->size = segment->memory_start = segment->written;
        std::string().swap(segment->memory);
        if (std::exchange(segment->file, nullptr)) {
            std::error_code ignored;
            fs::resize_file(segment_path(folder_, segment->id), segment->size, ignored);
        }
    }
    std::erase_if(segments_, [this](const Segment& segment) {
        std::error_code ignored;
        return segment.size == 0 && (fs::remove(segment_path(folder_, segment.id), ignored) || !ignored);
    });
}

void SegmentStore::sync_now(std::function<void(const std::string& problem)> done) {
    if (!flush()) {
        done(health_.problem);
        return;
    }
    syncer_.sync_now(std::move(done));
}

void SegmentStore::close() {
    retry_timer_.cancel();
    if (!flush()) {
        for (Segment& segment : segments_) {
            health_.unrecorded += std::exchange(segment.unwritten_records, 0);
        }
    }
    syncer_.finish();
    if (health_.unrecorded > 0) {
        log_.error("journal: {} records never reached the disk", health_.unrecorded);
    }
}

}  // namespace groundgate::gateway
