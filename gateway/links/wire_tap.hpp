#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <optional>
#include <string>

#include "accessors/value.hpp"
#include "gateway/io/file.hpp"
#include "gateway/io/log.hpp"

namespace groundgate::gateway {

/// A link's bytes before framing: in files for LOG_STREAM, and in memory while someone watches.
class WireTap {
public:
    enum class Direction { read, write };

    /// With no `folder`, nothing is written.
    WireTap(Log& log, std::optional<std::filesystem::path> folder);

    /// Each connection has its own files, so that each file starts with a frame.
    void start_connection();
    void record(Direction direction, accessors::ByteView bytes) {
        if ((folder_ || watched_until_) && !bytes.empty()) {
            keep(direction, bytes);
        }
    }

    /// What has passed from the piece numbered `next` on, or from now. Each call keeps the watch going for a few
    /// seconds.
    accessors::Value watch(std::optional<std::uint64_t> next);

private:
    struct Piece {
        Direction direction;
        accessors::Time time;
        accessors::Bytes bytes;
    };

    struct Output {
        std::optional<File> file;
        std::uint64_t size = 0;
    };

    void keep(Direction direction, accessors::ByteView bytes);
    void write(Direction direction, accessors::ByteView bytes);
    void delete_oldest_files() const;

    Log& log_;
    std::optional<std::filesystem::path> folder_;
    std::array<Output, 2> outputs_;
    bool has_failed_ = false;
    Throttle failures_;
    std::optional<Instant> watched_until_;
    std::deque<Piece> pieces_;
    std::size_t piece_bytes_ = 0;
    std::uint64_t next_number_ = 0;
};

}  // namespace groundgate::gateway
