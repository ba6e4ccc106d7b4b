#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "gateway/journal/record.hpp"

namespace groundgate::gateway {

/// How far a sink has got through the journal. From the same cursor, it writes the same points again.
struct SinkCursor {
    /// For the last packet of one series: its own time, and the time that its point was written with.
    struct Stamp {
        std::int64_t own = 0;
        std::int64_t given = 0;
    };

    Position position;
    /// The serial number of the next packet, if it is known. A jump in those shows how many packets were deleted before
    /// the sink got to them.
    std::optional<std::uint64_t> serial;
    /// A new sink skips the packets of its first segment that were received before this time.
    std::int64_t received_from = 0;
    std::map<std::string, Stamp> stamps;  ///< By series.

    /// Gives the time for a point. A database keeps one point for each time, but packets that were read together have
    /// the same time. So each of those is put a nanosecond after the one before.
    static std::int64_t next_stamp(Stamp& last, std::int64_t own);

    /// Nothing if there is no such file. Throws std::runtime_error.
    static std::optional<SinkCursor> read(const std::filesystem::path& path);
    void write(const std::filesystem::path& path) const;
};

}  // namespace groundgate::gateway
