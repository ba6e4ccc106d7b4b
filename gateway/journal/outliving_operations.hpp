#pragma once

#include <map>

#include "gateway/io/log.hpp"
#include "gateway/io/worker.hpp"
#include "gateway/journal/compaction.hpp"

namespace groundgate::gateway {

/// The commands, alarms and settings of segments whose telemetry has been deleted. They have a budget of their own, so
/// a flood of telemetry cannot push them out.
class OutlivingOperations {
public:
    OutlivingOperations(EventLoop& loop, Log& log, Disk& disk, std::filesystem::path folder)
        : log_(log), disk_(disk), folder_(std::move(folder)), worker_(loop) {}

    /// Registers a file of operations that is already in the archive.
    void add(const ArchiveName& name);
    /// Copies a raw segment's commands, alarms and settings into the archive, and deletes the segment. `at_hand` are
    /// definitions that are already loaded, and need not be read again. `at_once` does it on the event loop, which that
    /// holds up, so it is only for a disk that is full.
    void take_from_raw(std::uint64_t id, std::uint64_t size, const SharedDefinitions& at_hand, bool at_once);
    /// Deletes the oldest, until the rest fit in `budget` and are all of segments after `expired`.
    void trim(std::uint64_t budget, std::uint64_t expired);

    std::uint64_t bytes() const { return bytes_; }
    /// Of the raw segments that have yet to be deleted.
    std::uint64_t leaving_bytes() const { return leaving_bytes_; }
    /// The oldest segment whose operations may still be kept. The largest number there is, if there is none.
    std::uint64_t oldest() const;

private:
    struct Kept {
        std::optional<ArchiveName> name;  ///< Nothing while the worker is making it.
        std::uint64_t bytes = 0;
    };

    Log& log_;
    Disk& disk_;
    std::filesystem::path folder_;
    std::map<std::uint64_t, Kept> by_segment_;
    std::uint64_t bytes_ = 0;
    std::uint64_t leaving_bytes_ = 0;
    Throttle messages_;
    Worker worker_;  ///< Not the journal's, whose syncs must not wait for this.
};

}  // namespace groundgate::gateway
