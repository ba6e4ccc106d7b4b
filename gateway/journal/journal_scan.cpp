#include "gateway/journal/journal_scan.hpp"

#include <algorithm>
#include <system_error>

#include <fmt/core.h>

#include "accessors/json_document.hpp"

namespace groundgate::gateway {

namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t records_per_report = 16;

StoredSegment list_again(const fs::path& folder, std::uint64_t id) {
    const std::vector<StoredSegment> all = list_stored_segments(folder);
    const auto found = std::ranges::find(all, id, &StoredSegment::id);
    return found != all.end() ? *found : StoredSegment{.id = id};
}

}  // namespace

JournalScan::JournalScan(fs::path folder) : folder_(std::move(folder)), starts_{0} {
    if (!fs::is_directory(folder_)) {
        throw std::runtime_error(
            fmt::format("there is no journal in {}; give the gateway's --data-dir", folder_.string()));
    }
    segments_ = list_stored_segments(folder_);
    for (StoredSegment& segment : segments_) {
        std::error_code gone;
        std::uint64_t size = segment.is_raw ? fs::file_size(segment_path(folder_, segment.id), gone) : 0;
        segment = gone ? list_again(folder_, segment.id) : segment;
        size = gone || !segment.is_raw ? segment.original_bytes() : size;
        sizes_.push_back(size);
        starts_.push_back(starts_.back() + size);
    }
}

void JournalScan::run(const Visitor& visitor) const {
    for (std::size_t index = 0; index < segments_.size() && read(index, visitor);) {
        ++index;
    }
}

/// A raw segment has no index, but the checkpoint after it says when its records were received.
RecordTimes JournalScan::times_of(std::size_t index) const {
    if (!segments_[index].is_raw) {
        return segments_[index].times();
    }
    RecordTimes times = RecordTimes::all();
    try {
        if (index + 1 < segments_.size() && segments_[index + 1].is_raw) {
            SegmentReader next(folder_, segments_[index + 1].id);
            const auto first = next.find(segment_header_bytes, sizes_[index + 1]);
            const bool is_checkpoint = first && first->record.kind == RecordKind::checkpoint;
            const auto facts =
                accessors::parse_json(is_checkpoint ? first->record.bytes : "").value_or(accessors::Value());
            if (const accessors::Value& earlier = facts["earlier_segment"]; earlier["segment"] == segments_[index].id) {
                times.received = {earlier["first"].integer(), earlier["last"].integer()};
            }
        }
    } catch (const std::system_error&) {
        return RecordTimes::all();
    }
    return times;
}

bool JournalScan::read(std::size_t index, const Visitor& visitor) const {
    StoredSegment segment = segments_[index];
    if (segment.id < visitor.start.segment || (visitor.wants_segment && !visitor.wants_segment(times_of(index)))) {
        return true;
    }
    report_progress(index, 0, visitor);
    std::optional<SegmentReader> raw;
    std::optional<ArchiveReader> archived;
    const bool was_whole = segment.is_whole();
    // Since it was listed, a running gateway may have compacted it, deleted its telemetry, and deleted the rest. Each
    // of those steps removes a file, and costs one attempt.
    for (int attempts_left = 3; !raw && !archived; --attempts_left) {
        try {
            if (segment.is_raw) {
                raw.emplace(folder_, segment.id);
            } else {
                archived.emplace(folder_, segment, visitor.on_loss, visitor.wants_block);
            }
        } catch (const std::system_error& error) {
            if (error.code().value() != ENOENT || attempts_left == 0) {
                visitor.on_loss({error.what(), Loss::Kind::unopened});
                return true;
            }
            segment = list_again(folder_, segment.id);
        }
    }
    if (was_whole && !segment.is_whole()) {
        visitor.on_loss({fmt::format("the segment {} was deleted before it could be read", segment.id)});
    }
    return raw ? read_raw(index, *raw, visitor) : read_archived(index, *archived, visitor);
}

void JournalScan::report_progress(std::size_t index, std::uint64_t offset, const Visitor& visitor) const {
    visitor.on_progress(static_cast<double>(starts_[index] + offset) / static_cast<double>(starts_.back() + 1));
}

bool JournalScan::read_raw(std::size_t index, SegmentReader& reader, const Visitor& visitor) const {
    const std::uint64_t end = sizes_[index];
    const fs::path path = segment_path(folder_, reader.id());
    const auto report_damage = [&](std::uint64_t from, std::uint64_t to) {
        if (to > from) {
            visitor.on_loss(
                {fmt::format("{}: {} damaged bytes at offset {} are passed over", path.string(), to - from, from)});
        }
    };
    std::uint64_t offset = std::min<std::uint64_t>(segment_header_bytes, end);
    report_damage(0, reader.has_intact_header() || end < segment_header_bytes ? 0 : offset);
    offset = std::max(offset, reader.id() == visitor.start.segment ? visitor.start.offset : 0);
    for (std::uint64_t records = 1; const auto entry = reader.find(offset, end); ++records) {
        report_damage(offset, entry->position.offset);
        if (!visitor.on_record(*entry)) {
            return false;
        }
        offset = entry->end().offset;
        if (records % records_per_report == 0) {
            report_progress(index, offset, visitor);
        }
    }
    // The very end may be a write that is still under way.
    if (std::error_code gone; index + 1 < segments_.size() || fs::file_size(path, gone) == end) {
        report_damage(offset, end);
    }
    return true;
}

bool JournalScan::read_archived(std::size_t index, ArchiveReader& reader, const Visitor& visitor) const {
    if (visitor.on_block) {
        reader.for_each_block([&](Block& block) {
            visitor.on_block(block);
            report_progress(index, 0, visitor);
        });
        return true;
    }
    std::uint64_t offset = reader.id() == visitor.start.segment ? visitor.start.offset : 0;
    // A segment that was still growing when it was listed may have more by now.
    for (std::uint64_t records = 1; const auto entry = reader.find(offset); ++records) {
        if (entry->position.offset >= sizes_[index]) {
            break;
        }
        if (!visitor.on_record(*entry)) {
            return false;
        }
        offset = entry->position.offset + 1;
        if (records % records_per_report == 0) {
            report_progress(index, offset, visitor);
        }
    }
    return true;
}

}  // namespace groundgate::gateway
