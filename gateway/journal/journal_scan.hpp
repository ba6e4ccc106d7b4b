#pragma once

#include "gateway/journal/archive_reader.hpp"

namespace groundgate::gateway {

/// Reads a journal, raw and archived alike, as it stood when this was made. It changes nothing, so any thread or
/// process may do it beside a running gateway.
class JournalScan {
public:
    /// `start`, `wants_segment` and `wants_block` only save work: records that they rule out may still be visited.
    struct Visitor {
        Position start;
        /// These two filters may accept less as the scan goes on. One that is null accepts everything.
        std::function<bool(const RecordTimes&)> wants_segment;
        ArchiveReader::BlockFilter wants_block;

        /// False ends the scan.
        std::function<bool(const Entry&)> on_record;
        /// If this is set, it gets what is archived, in place of on_record.
        std::function<void(Block&)> on_block;
        LossHandler on_loss = [](const Loss&) {};
        /// It is called often, and may throw to end the scan.
        std::function<void(double share_done)> on_progress = [](double) {};
    };

    /// Throws std::runtime_error if there is no journal.
    explicit JournalScan(std::filesystem::path folder);

    const std::filesystem::path& folder() const { return folder_; }
    const std::vector<StoredSegment>& segments() const { return segments_; }
    /// Throws std::runtime_error for a file of a later format.
    void run(const Visitor& visitor) const;
    /// The same for one of the segments. False if the visitor has ended it.
    bool read(std::size_t index, const Visitor& visitor) const;

private:
    RecordTimes times_of(std::size_t index) const;
    bool read_raw(std::size_t index, SegmentReader& reader, const Visitor& visitor) const;
    bool read_archived(std::size_t index, ArchiveReader& reader, const Visitor& visitor) const;
    void report_progress(std::size_t index, std::uint64_t offset, const Visitor& visitor) const;

    std::filesystem::path folder_;
    std::vector<StoredSegment> segments_;
    std::vector<std::uint64_t> sizes_;  ///< Before compaction.
    /// For each segment, the total size of those before it; and then the total of all.
    std::vector<std::uint64_t> starts_;
};

}  // namespace groundgate::gateway
