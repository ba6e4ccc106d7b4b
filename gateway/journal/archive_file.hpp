// A file of the archive: blocks between two copies of their index. docs/journal.md has the layout.
#pragma once

#include <functional>

#include "gateway/journal/archive_block.hpp"

namespace groundgate::gateway {

inline constexpr std::uint8_t archive_format = 1;

/// A part of a journal that cannot be read.
struct Loss {
    enum class Kind : std::uint8_t {
        records,   ///< They are damaged or deleted.
        spare,     ///< A header or one copy of an index is damaged, but no record is lost.
        unopened,  ///< The file is there, and another try may succeed.
    };

    std::string message;
    Kind kind = Kind::records;
};
using LossHandler = std::function<void(const Loss&)>;

/// Makes a file's bytes in memory.
class ArchiveFileBuilder {
public:
    /// `entries` are in the order of their segment.
    void add_block(const BlockType& type, const RecordTimes& times, std::span<const Entry> entries, bool is_binary);

    bool is_empty() const { return index_.empty(); }
    RecordTimes times() const;
    std::string bytes(std::uint64_t segment) const;

private:
    std::vector<BlockFacts> index_;
    std::string blocks_;
};

class ArchiveFile {
public:
    /// Throws std::system_error if it cannot be opened, and std::runtime_error if it has a later format.
    ArchiveFile(const std::filesystem::path& path, std::uint64_t segment, LossHandler on_loss);

    const std::vector<BlockFacts>& index() const { return index_; }
    /// For a block that is damaged, this reports a Loss and gives null.
    std::unique_ptr<Block> read(std::size_t number) const;
    /// For a block whose checksum held, but which has turned out to be malformed.
    void report_lost(std::size_t number) const;

private:
    std::string read_bytes(std::uint64_t offset, std::size_t size) const;
    std::optional<std::vector<BlockFacts>> read_index(bool at_end) const;

    File file_;
    std::uint64_t size_;
    std::uint64_t segment_;
    LossHandler on_loss_;
    std::vector<BlockFacts> index_;
    std::vector<std::uint64_t> places_;
};

}  // namespace groundgate::gateway
