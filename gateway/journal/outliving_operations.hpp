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
    /// `worker` does the deletions.
    OutlivingOperations(Log& log, Disk& disk, Worker& worker, std::filesystem::path folder)
        : log_(log), disk_(disk), worker_(worker), folder_(std::move(folder)) {}

    /// Takes over a file of the archive.
    void add(const ArchiveName& name);
    /// Deletes a raw segment's file, and takes over what it has of these. `at_hand` spares reading those definitions.
    void take_from_raw(std::uint64_t id, const SharedDefinitions& at_hand, bool at_once);
    /// Deletes the oldest, until the rest fit in `budget` and are all of segments after `expired`.
    void trim(std::uint64_t budget, std::uint64_t expired);

    std::uint64_t bytes() const { return bytes_; }
    /// The oldest segment that may still have any. The most that there is if none does.
    std::uint64_t oldest() const;

private:
    struct Kept {
        std::optional<ArchiveName> name;  ///< Nothing while the worker is making it.
        std::uint64_t bytes = 0;
    };

    Log& log_;
    Disk& disk_;
    Worker& worker_;
    std::filesystem::path folder_;
    std::map<std::uint64_t, Kept> by_segment_;
    std::uint64_t bytes_ = 0;
    Throttle messages_;
};

}  // namespace groundgate::gateway
