// Records of one type, turned into columns and compressed. docs/journal.md has the layout.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "gateway/journal/segment_reader.hpp"
#include "gateway/journal/time_range.hpp"

namespace groundgate::gateway {

/// What the records of a block have in common.
struct BlockType {
    std::uint64_t definitions = 0;
    std::uint32_t packet_index = 0;
    RecordKind kind = RecordKind::packet;
    std::uint8_t is_automatic = 0;  ///< Stages of a CONNECT_CMD or a PERIODIC_CMD, which most readers pass over.
    std::uint16_t unused = 0;

    auto operator<=>(const BlockType&) const = default;
};

/// One entry of an archive file's index, as it lies there.
struct BlockFacts {
    BlockType type;
    RecordTimes times;
    std::uint64_t first_offset = 0;  ///< In the segment, of its first record; and next, of its last.
    std::uint64_t last_offset = 0;
    std::uint64_t checksum = 0;
    std::uint32_t size = 0;
    std::uint32_t records = 0;
};

inline constexpr std::size_t most_block_records = 8000;
/// A block ends with the record that takes it past this.
inline constexpr std::size_t usual_block_bytes = std::size_t{1} << 20;

/// `is_binary` if the same place in each packet tends to hold the same field.
std::string encode_block(std::span<const Entry> entries, bool is_binary);

struct MalformedBlock : std::runtime_error {
    MalformedBlock() : std::runtime_error("a block of the archive is malformed") {}
};

/// Decompresses only the parts that are asked for. Any member may throw MalformedBlock.
class Block {
public:
    Block(std::string bytes, const BlockFacts& facts, std::uint64_t segment);

    const BlockType& type() const { return type_; }
    std::size_t size() const { return records_; }
    /// Whether any record has an `extra` or an annex.
    bool has_notes() const { return part_sizes_[notes_part] > 0; }
    /// How many bytes from the start of every packet lie in columns.
    std::size_t width() const { return width_; }

    std::span<const std::int64_t> received_times();
    std::span<const std::int64_t> offsets();
    /// The byte at this place in each packet. It must be less than width().
    std::string_view column(std::size_t place);
    /// It is valid until the next call.
    Entry entry(std::size_t row);

private:
    static constexpr std::size_t times_part = 0;
    static constexpr std::size_t heads_part = 1;
    static constexpr std::size_t notes_part = 2;
    static constexpr std::size_t tails_part = 3;
    static constexpr std::size_t first_stripe_part = 4;

    std::string decompress(std::size_t part) const;
    const std::string& stripe(std::size_t index);
    void read_contents();

    std::string bytes_;
    BlockType type_;
    std::uint64_t segment_;
    std::size_t records_;
    std::size_t width_ = 0;
    std::size_t stripe_width_ = 0;
    std::vector<std::size_t> part_sizes_;
    std::vector<std::size_t> part_starts_;

    // Each of these is empty until it is needed.
    std::vector<std::int64_t> received_times_;
    std::vector<std::int64_t> heads_;  ///< One field of all the records, and then the next field.
    std::vector<std::string> stripes_;
    std::string notes_;
    std::string tails_;
    std::vector<std::size_t> note_starts_;
    std::vector<std::size_t> tail_starts_;
    std::string packet_;
};

}  // namespace groundgate::gateway
