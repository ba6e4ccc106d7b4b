#pragma once

#include <deque>

#include "gateway/journal/archive_file.hpp"
#include "gateway/journal/stored_segments.hpp"

namespace groundgate::gateway {

/// Reads one archived segment. Its records have the order and the positions that they had before.
class ArchiveReader {
public:
    using BlockFilter = std::function<bool(const BlockFacts&)>;

    /// It reads only the blocks that `wants` takes, or all if that is null. Throws as ArchiveFile does.
    ArchiveReader(const std::filesystem::path& folder, const StoredSegment& segment, const LossHandler& on_loss,
                  const BlockFilter& wants = nullptr);
    /// The same for files that do not have their names yet.
    ArchiveReader(std::span<const std::filesystem::path> files, std::uint64_t id, const LossHandler& on_loss,
                  const BlockFilter& wants = nullptr);

    std::uint64_t id() const { return id_; }
    /// The first record at or after `offset`. It is valid until the next call.
    std::optional<Entry> find(std::uint64_t offset);
    /// Visits whole blocks. Merging them back into the segment's order is most of the work of find(), and this skips
    /// it.
    void for_each_block(const std::function<void(Block&)>& visit);

private:
    static constexpr std::uint64_t no_offset = std::numeric_limits<std::uint64_t>::max();

    struct Slot {
        const ArchiveFile* file;
        std::size_t number;
        std::unique_ptr<Block> block;
        std::size_t row = 0;
        bool is_lost = false;

        const BlockFacts& facts() const { return file->index()[number]; }
    };
    /// An offset, and the index of a slot. None of that slot's unread records lies before the offset.
    using Turn = std::pair<std::uint64_t, std::size_t>;

    void rewind();
    /// Moves to the first record at or after `offset`, and gives its offset, or no_offset.
    static std::uint64_t advance(Slot& slot, std::uint64_t offset);

    std::uint64_t id_;
    std::deque<ArchiveFile> files_;
    std::vector<Slot> slots_;
    std::vector<Turn> turns_;  ///< A heap, with the earliest on top.
    std::uint64_t last_asked_ = 0;
};

}  // namespace groundgate::gateway
