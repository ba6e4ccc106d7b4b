// Reading a SegmentStore's records back: from memory, from a raw file or from the archive.

#include <algorithm>
#include <system_error>

#include "gateway/journal/segment_store.hpp"

namespace groundgate::gateway {

namespace fs = std::filesystem;

std::deque<SegmentStore::Segment>::const_iterator SegmentStore::at_or_after(std::uint64_t id) const {
    return id == segments_.back().id ? std::prev(segments_.end())
                                     : std::ranges::lower_bound(segments_, id, {}, &Segment::id);
}

std::optional<Entry> SegmentStore::read(Position& position) {
    for (auto segment = at_or_after(position.segment); segment != segments_.end(); ++segment) {
        position = std::max(position, {segment->id, segment_header_bytes});
        std::optional<Entry> entry;
        if (large_record_ && position == large_position_) {
            entry = Entry{position, large_record_->get()};
        } else if (segment->is_archived) {
            entry = position.offset < segment->size ? archived_.read(position) : std::nullopt;
            const std::uint64_t intact_from = entry ? entry->position.offset : segment->size;
            count_damage(position, intact_from - std::min(position.offset, intact_from));
            position.offset = intact_from;
        } else if (position.offset < segment->memory_start) {
            entry = read_disk(*segment, position.offset);
            const std::uint64_t intact_from = entry ? entry->position.offset : segment->memory_start;
            report_damage(position, intact_from - position.offset);
            position.offset = intact_from;
        }
        if (!entry && position.offset < segment->size) {
            const auto record = parse_record(
                std::string_view(segment->memory).substr(position.offset - segment->memory_start), position);
            entry = record ? std::optional(Entry{position, *record}) : std::nullopt;
            position.offset = segment->size;
        }
        if (entry) {
            position = entry->end();
            return entry;
        }
    }
    return std::nullopt;
}

std::optional<Entry> SegmentStore::read_disk(const Segment& segment, std::uint64_t offset) {
    if (!reader_ || reader_->id() != segment.id) {
        std::error_code error;
        if (!fs::exists(segment_path(folder_, segment.id), error) && !error) {
            return std::nullopt;
        }
        reader_.emplace(folder_, segment.id);
    }
    return reader_->find(offset, segment.memory_start);
}

bool SegmentStore::count_damage(Position start, std::uint64_t size) {
    constexpr std::size_t most_remembered = 10'000;
    if (size == 0 || reported_damage_.contains(start)) {
        return false;
    }
    if (reported_damage_.size() < most_remembered) {
        reported_damage_.insert(start);
    }
    health_.damaged_bytes += size;
    return true;
}

void SegmentStore::report_damage(Position start, std::uint64_t size) {
    if (count_damage(start, size)) {
        log_.warn(damage_messages_, "journal: {} damaged bytes at offset {} of {} are passed over", size, start.offset,
                  segment_path(folder_, start.segment).string());
    }
}

void SegmentStore::close_reader(std::uint64_t id) {
    if (reader_ && reader_->id() == id) {
        reader_.reset();
    }
}

bool SegmentStore::holds(Position position) const {
    const auto segment = at_or_after(position.segment);
    return position < begin() ||
           (segment != segments_.end() && segment->id == position.segment && position.offset <= segment->size);
}

Position SegmentStore::window_start(accessors::Time time, std::uint64_t bytes) const {
    const auto first = std::ranges::find_if(segments_, [&](const Segment& segment) {
        return segment.last_append.nanoseconds >= time.nanoseconds && end_total_ - segment.base - segment.size <= bytes;
    });
    return first != segments_.end() ? Position{first->id, 0} : end();
}

std::uint64_t SegmentStore::bytes_after(Position position) const {
    const auto segment = at_or_after(position.segment);
    if (segment == segments_.end()) {
        return 0;
    }
    return end_total_ - segment->base -
           (segment->id == position.segment ? std::min(position.offset, segment->size) : 0);
}

}  // namespace groundgate::gateway
