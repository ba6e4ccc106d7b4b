// Turning one sealed segment into files of the archive. Any thread may do it: nothing here is shared.
#pragma once

#include <atomic>

#include "gateway/journal/archive_file.hpp"
#include "gateway/journal/definitions.hpp"
#include "gateway/journal/disk.hpp"
#include "gateway/journal/stored_segments.hpp"

namespace groundgate::gateway {

/// Where a packet's own time lies, for the index. It is all of time if that cannot be known.
using PacketTimeFinder = std::function<TimeRange(const targets::Packet&, const Record&)>;

/// A segment's files in the archive, written and synced, but under names that no reader takes up.
struct CompactedSegment {
    StoredSegment names;
    std::uint64_t bytes = 0;

    /// Gives the files their names. Throws std::system_error.
    void commit(Disk& disk, const std::filesystem::path& folder) const;
    void discard(const std::filesystem::path& folder) const;
};

/// Whether the record is about a command, an alarm or a setting, as far as it tells without its definitions.
inline bool is_about_operations(const Record& record) {
    return record.command != 0 || record.kind == RecordKind::request || record.kind == RecordKind::settings ||
           record.kind == RecordKind::standing;
}

/// Writes the drafts, and proves by reading them back that they give the segment byte for byte. A damaged segment is
/// refused, so that what is left of it stays to be examined. Throws std::runtime_error, and then leaves nothing behind.
CompactedSegment compact_segment(Disk& disk, const std::filesystem::path& folder, std::uint64_t id,
                                 DefinitionVersions& versions, const PacketTimeFinder& find_packet_time,
                                 const std::atomic<bool>& is_cancelled);

/// Deletes a segment that there was no time to compact, but archives its commands, alarms and settings first. Returns
/// the name of their file, if there are any. Throws std::runtime_error if they are lost; the segment goes all the same.
std::optional<ArchiveName> keep_only_operations(Disk& disk, const std::filesystem::path& folder, std::uint64_t id,
                                                DefinitionVersions& versions);

/// Removes what a kill has left of compactions that were under way.
void remove_unfinished_compactions(const std::filesystem::path& folder);

}  // namespace groundgate::gateway
