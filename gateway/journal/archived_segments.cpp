#include "gateway/journal/archived_segments.hpp"

#include <algorithm>
#include <system_error>

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

void ArchivedSegments::add(const StoredSegment& stored) {
    CompactedSegment found{.names = stored};
    for (const ArchiveName& name : stored.files()) {
        std::error_code missing;
        const std::uint64_t bytes = std::filesystem::file_size(name.path_in(folder_), missing);
        found.bytes += missing ? 0 : bytes;
    }
    keep(found);
}

void ArchivedSegments::keep(const CompactedSegment& compacted) {
    segments_[compacted.names.id] = compacted;
    ++size_.segments;
    size_.bytes += compacted.bytes;
    size_.original_bytes += compacted.names.original_bytes();
}

void ArchivedSegments::adopt(const CompactedSegment& compacted) {
    compacted.commit(disk_, folder_);
    keep(compacted);
    // The raw file may go only once the new names are on the disk. If that fails, the next run compacts it again.
    worker_.run([&disk = disk_, folder = folder_, id = compacted.names.id] {
        failure_from([&] {
            disk.sync(File(archive_folder(folder), O_RDONLY));
            disk.remove(segment_path(folder, id));
        });
    });
}

std::optional<StoredSegment> ArchivedSegments::take(std::uint64_t id) {
    const auto taken = segments_.extract(id);
    if (!taken) {
        return std::nullopt;
    }
    --size_.segments;
    size_.bytes -= taken.mapped().bytes;
    size_.original_bytes -= taken.mapped().names.original_bytes();
    readers_.remove_if([id](const ArchiveReader& reader) { return reader.id() == id; });
    return taken.mapped().names;
}

std::optional<Entry> ArchivedSegments::read(Position position) {
    constexpr std::size_t most_readers = 4;
    if (const auto known = std::ranges::find(readers_, position.segment, &ArchiveReader::id); known != readers_.end()) {
        readers_.splice(readers_.begin(), readers_, known);
        return known->find(position.offset);
    }
    const auto on_loss = [this](const Loss& loss) { log_.warn(messages_, "journal: {}", loss.message); };
    try {
        readers_.emplace_front(folder_, segments_.at(position.segment).names, on_loss);
    } catch (const std::system_error& error) {
        if (error.code().value() != ENOENT) {
            throw;
        }
        on_loss({error.what()});
        return std::nullopt;
    }
    if (readers_.size() > most_readers) {
        readers_.pop_back();
    }
    return readers_.front().find(position.offset);
}

}  // namespace groundgate::gateway
