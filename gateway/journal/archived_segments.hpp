#pragma once

#include <list>
#include <map>

#include "gateway/io/log.hpp"
#include "gateway/io/worker.hpp"
#include "gateway/journal/archive_reader.hpp"
#include "gateway/journal/compaction.hpp"

namespace groundgate::gateway {

/// Those of a store's segments that are compacted, and still have their telemetry.
class ArchivedSegments {
public:
    struct Size {
        std::uint64_t segments = 0;
        std::uint64_t bytes = 0;
        std::uint64_t original_bytes = 0;
    };

    ArchivedSegments(Log& log, Disk& disk, Worker& worker, std::filesystem::path folder)
        : log_(log), disk_(disk), worker_(worker), folder_(std::move(folder)) {}

    /// Registers a segment that an earlier run compacted.
    void add(const StoredSegment& stored);
    /// Renames the draft files into place, and has the worker delete the raw segment. Throws std::system_error.
    void adopt(const CompactedSegment& compacted);
    /// Its files are then the caller's to delete. Nothing if it is not here.
    std::optional<StoredSegment> take(std::uint64_t id);

    bool contains(std::uint64_t id) const { return segments_.contains(id); }
    const Size& size() const { return size_; }

    /// The first record of that segment at or after `position`. It is valid until the next call of any member. Damage
    /// is logged. Throws std::system_error if a file is there but cannot be opened.
    std::optional<Entry> read(Position position);
    /// Gives back the memory that reading has taken.
    void close_readers() { readers_.clear(); }

private:
    void keep(const CompactedSegment& compacted);

    Log& log_;
    Disk& disk_;
    Worker& worker_;
    std::filesystem::path folder_;
    std::map<std::uint64_t, CompactedSegment> segments_;
    Size size_;
    /// The readers that were used last, the newest first. There are several because each node of a Redis cluster may be
    /// being restored from a different segment.
    std::list<ArchiveReader> readers_;
    Throttle messages_{20};
};

}  // namespace groundgate::gateway
