#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accessors/value.hpp"

namespace groundgate::gateway {

/// A place in a journal, in bytes from its start.
using Position = std::uint64_t;

/// A packet that was received, or a command that was written.
struct Record {
    std::uint32_t packet_index = 0;  ///< In the catalog.
    accessors::Time time;
    std::uint64_t count = 0;  ///< Its `received_count`. The journal assigns it.
    accessors::ByteView bytes;
    std::string_view extra;        ///< A JSON object, or nothing.
    std::string_view unconverted;  ///< For a command: a JSON object of values before their write conversions.
};

/// Every packet and command in order, from when it is accepted until Redis has confirmed it. It is held in memory.
class Journal {
public:
    /// Links stop reading while this much is held, which slows their instruments through TCP.
    static constexpr std::size_t default_capacity = std::size_t{64} << 20;

    Journal(std::string id, std::size_t packet_types, std::size_t capacity = default_capacity);

    /// Tells this journal's positions from another's.
    const std::string& id() const { return id_; }

    /// Makes a packet type's counts carry on from an earlier run's.
    void resume_count(std::uint32_t packet_index, std::uint64_t count);
    /// Takes a record even when full.
    void append(const Record& record);

    /// The record at `position`, which moves on to the next. The record is valid until the journal changes.
    std::optional<Record> read(Position& position) const;
    /// Frees what lies before `position`.
    void release(Position position);

    Position end() const { return end_; }
    std::uint64_t records_appended() const { return appended_; }
    std::size_t bytes_held() const { return end_ - released_; }
    std::size_t capacity() const { return capacity_; }
    bool is_full() const { return bytes_held() >= capacity_; }

private:
    struct Chunk {
        Position start;
        std::string bytes;
    };

    std::string id_;
    std::size_t capacity_;
    std::vector<std::uint64_t> counts_;
    std::deque<Chunk> chunks_;
    std::string spare_;  ///< A freed chunk's storage, so that a steady flow allocates nothing.
    Position released_ = 0;
    Position end_ = 0;
    std::uint64_t appended_ = 0;
};

}  // namespace groundgate::gateway
