#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "gateway/journal/record.hpp"

namespace groundgate::gateway {

/// How far a sink has got through the journal. From the same cursor, it writes the same points again.
struct SinkCursor {
    /// The time of the last packet of one type, and what its point got.
    struct Stamp {
        std::int64_t own = 0;
        std::int64_t given = 0;
    };

    Position position;
    /// Of the next packet, if that is known. A jump in these shows what was deleted before the sink got to it.
    std::optional<std::uint64_t> serial;
    /// Where a new sink starts within its first segment.
    std::int64_t received_from = 0;
    std::map<std::string, Stamp> stamps;  ///< By series.

    /// A database keeps one point for each time, but packets that were read together have the same. So each of those is
    /// put a nanosecond after the one before.
    static std::int64_t next_stamp(Stamp& last, std::int64_t own);

    /// Nothing if there is no such file. Throws std::runtime_error.
    static std::optional<SinkCursor> read(const std::filesystem::path& path);
    void write(const std::filesystem::path& path) const;
};

}  // namespace groundgate::gateway
