// What a journal's folder holds, by the names of its files alone.
#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "gateway/journal/time_range.hpp"

namespace groundgate::gateway {

/// An archive file's name says when its records are from, so a query opens only the files that it needs. Unlike a
/// separate index, a name cannot fall out of step with its file.
struct ArchiveName {
    std::uint64_t segment = 0;
    std::uint64_t segment_bytes = 0;  ///< Before it was compacted.
    RecordTimes times;                ///< The name rounds them outward, to seconds.
    bool is_operations = false;       ///< It has commands, alarms and settings, and not telemetry.

    static std::optional<ArchiveName> parse(std::string_view name);
    /// `folder` is the journal's.
    std::filesystem::path path_in(const std::filesystem::path& folder) const;
};

/// The files that one segment has. While its raw file exists, any that it has in the archive are ignored.
struct StoredSegment {
    std::uint64_t id = 0;
    bool is_raw = false;
    std::optional<ArchiveName> telemetry;
    std::optional<ArchiveName> operations;

    bool is_whole() const { return is_raw || telemetry; }
    /// Those that it has in the archive.
    std::vector<ArchiveName> files() const;
    /// The size that it had when it was compacted, or 0.
    std::uint64_t original_bytes() const {
        return telemetry.value_or(operations.value_or(ArchiveName())).segment_bytes;
    }
    /// Of its files in the archive.
    RecordTimes times() const;
};

std::filesystem::path archive_folder(const std::filesystem::path& folder);
/// Oldest first. One that is compacted meanwhile is listed in one form or the other.
std::vector<StoredSegment> list_stored_segments(const std::filesystem::path& folder);

}  // namespace groundgate::gateway
