#include "gateway/journal/archive_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view archive_signature{"gg-archive\0", 11};

/// Says how long the index is, and checks it. One comes before the index's first copy, and one after its second, so
/// that each copy can be found from its own end of the file.
struct IndexLabel {
    std::uint64_t blocks;
    std::uint64_t checksum;
};
static_assert(sizeof(BlockFacts) == 80 && std::has_unique_object_representations_v<BlockFacts>);

template <typename Plain>
std::string_view bytes_of_all(std::span<const Plain> values) {
    return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

void ArchiveFileBuilder::add_block(const BlockType& type, const RecordTimes& times, std::span<const Entry> entries,
                                   bool is_binary) {
    const std::string block = encode_block(entries, is_binary);
    index_.push_back({.type = type,
                      .times = times,
                      .first_offset = entries.front().position.offset,
                      .last_offset = entries.back().position.offset,
                      .checksum = content_hash(block),
                      .size = static_cast<std::uint32_t>(block.size()),
                      .records = static_cast<std::uint32_t>(entries.size())});
    blocks_ += block;
}

RecordTimes ArchiveFileBuilder::times() const {
    RecordTimes all;
    for (const BlockFacts& block : index_) {
        all.include(block.times);
    }
    return all;
}

std::string ArchiveFileBuilder::bytes(std::uint64_t segment) const {
    const std::string_view index = bytes_of_all(std::span(index_));
    const IndexLabel facts{index_.size(), content_hash(index, segment)};
    const std::string_view label = bytes_of_all(std::span(&facts, 1));
    return file_header(archive_format, archive_signature)
        .append(label)
        .append(index)
        .append(blocks_)
        .append(index)
        .append(label);
}

ArchiveFile::ArchiveFile(const std::filesystem::path& path, std::uint64_t segment, LossHandler on_loss)
    : file_(path, O_RDONLY),
      size_(std::max<off_t>(::lseek(file_.descriptor(), 0, SEEK_END), 0)),
      segment_(segment),
      on_loss_(std::move(on_loss)) {
    const auto format = format_of(read_bytes(0, segment_header_bytes), archive_signature);
    if (format && format != archive_format) {
        throw std::runtime_error(fmt::format("{} has the archive format {}, and this groundgate reads only {}",
                                             path.string(), *format, archive_format));
    }
    auto first = read_index(false);
    auto second = read_index(true);
    if (!first && !second) {
        on_loss_({fmt::format("{}: both copies of its index are damaged, so all of it is passed over", path.string())});
        return;
    }
    if (!format || !first || !second) {
        on_loss_({fmt::format("{}: {} is damaged, which by itself loses no record", path.string(),
                              format ? "one copy of its index" : "its header"),
                  Loss::Kind::spare});
    }
    index_ = std::move(first ? *first : *second);
    std::uint64_t place = segment_header_bytes + sizeof(IndexLabel) + index_.size() * sizeof(BlockFacts);
    for (const BlockFacts& block : index_) {
        places_.push_back(std::exchange(place, place + block.size));
    }
}

/// Empty if the disk cannot read them. The caller then treats them as damaged.
std::string ArchiveFile::read_bytes(std::uint64_t offset, std::size_t size) const {
    std::string bytes;
    try {
        file_.read_at(offset, offset <= size_ && size <= size_ - offset ? size : 0, bytes);
    } catch (const std::system_error&) {
        bytes.clear();
    }
    return bytes;
}

std::optional<std::vector<BlockFacts>> ArchiveFile::read_index(bool at_end) const {
    IndexLabel label{};
    const std::uint64_t label_place = at_end ? size_ - sizeof label : segment_header_bytes;
    read_bytes(label_place, sizeof label).copy(reinterpret_cast<char*>(&label), sizeof label);
    if (label.blocks == 0 || label.blocks > size_ / sizeof(BlockFacts)) {
        return std::nullopt;
    }
    const std::size_t size = label.blocks * sizeof(BlockFacts);
    const std::string bytes = read_bytes(at_end ? label_place - size : label_place + sizeof label, size);
    if (bytes.size() != size || content_hash(bytes, segment_) != label.checksum) {
        return std::nullopt;
    }
    std::vector<BlockFacts> index(label.blocks);
    bytes.copy(reinterpret_cast<char*>(index.data()), size);
    return index;
}

std::unique_ptr<Block> ArchiveFile::read(std::size_t number) const {
    const BlockFacts& facts = index_[number];
    std::string bytes = read_bytes(places_[number], facts.size);
    try {
        if (content_hash(bytes) == facts.checksum) {
            return std::make_unique<Block>(std::move(bytes), facts, segment_);
        }
    } catch (const MalformedBlock&) {  // NOLINT(bugprone-empty-catch): it is reported below.
    }
    report_lost(number);
    return nullptr;
}

void ArchiveFile::report_lost(std::size_t number) const {
    const BlockFacts& facts = index_[number];
    const TimeRange& times = facts.times.received;
    const auto text_of = [](std::int64_t time) { return time_text({time}, accessors::TimeStyle::iso); };
    on_loss_(
        {fmt::format("{}: the block at offset {} is damaged, so {} passed over", file_.path().string(), places_[number],
                     times.is_empty() ? "the settings that its packets came under are"
                                      : fmt::format("{} records, received from {} to {}, are", facts.records,
                                                    text_of(times.first), text_of(times.last)))});
}

}  // namespace groundgate::gateway
