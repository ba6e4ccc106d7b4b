#include "gateway/journal/archive_reader.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {
namespace {

std::vector<std::filesystem::path> archive_paths(const std::filesystem::path& folder, const StoredSegment& segment) {
    std::vector<std::filesystem::path> paths;
    std::ranges::transform(segment.files(), std::back_inserter(paths),
                           [&folder](const ArchiveName& name) { return name.path_in(folder); });
    return paths;
}

}  // namespace

ArchiveReader::ArchiveReader(const std::filesystem::path& folder, const StoredSegment& segment,
                             const LossHandler& on_loss, const BlockFilter& wants)
    : ArchiveReader(archive_paths(folder, segment), segment.id, on_loss, wants) {}

ArchiveReader::ArchiveReader(std::span<const std::filesystem::path> files, std::uint64_t id, const LossHandler& on_loss,
                             const BlockFilter& wants)
    : id_(id) {
    for (const std::filesystem::path& path : files) {
        const ArchiveFile& file = files_.emplace_back(path, id, on_loss);
        for (std::size_t number = 0; number < file.index().size(); ++number) {
            if (!wants || wants(file.index()[number])) {
                slots_.push_back({&file, number});
            }
        }
    }
    std::ranges::sort(slots_, {}, [](const Slot& slot) { return slot.facts().first_offset; });
    rewind();
}

void ArchiveReader::rewind() {
    turns_.clear();
    for (std::size_t index = 0; index < slots_.size(); ++index) {
        slots_[index].row = 0;
        turns_.emplace_back(slots_[index].facts().first_offset, index);
    }
    std::ranges::make_heap(turns_, std::greater());
}

std::uint64_t ArchiveReader::advance(Slot& slot, std::uint64_t offset) {
    if (slot.is_lost || slot.facts().last_offset < offset) {
        return no_offset;
    }
    if (!slot.block) {
        slot.block = slot.file->read(slot.number);
        slot.is_lost = !slot.block;
    }
    const std::span<const std::int64_t> offsets = slot.block ? slot.block->offsets() : std::span<const std::int64_t>();
    while (slot.row < offsets.size() && static_cast<std::uint64_t>(offsets[slot.row]) < offset) {
        ++slot.row;
    }
    return slot.row < offsets.size() ? static_cast<std::uint64_t>(offsets[slot.row]) : no_offset;
}

std::optional<Entry> ArchiveReader::find(std::uint64_t offset) {
    if (offset < std::exchange(last_asked_, offset)) {
        rewind();
    }
    while (!turns_.empty()) {
        const auto [earliest, index] = turns_.front();
        Slot& slot = slots_[index];
        std::uint64_t next = no_offset;
        try {
            next = advance(slot, offset);
            if (next == earliest && next != no_offset) {
                return slot.block->entry(slot.row);
            }
        } catch (const MalformedBlock&) {
            slot.file->report_lost(slot.number);
            slot.is_lost = true;
            next = no_offset;
        }
        std::ranges::pop_heap(turns_, std::greater());
        turns_.pop_back();
        if (next != no_offset) {
            turns_.emplace_back(next, index);
            std::ranges::push_heap(turns_, std::greater());
        } else {
            slot.block.reset();
        }
    }
    return std::nullopt;
}

void ArchiveReader::for_each_block(const std::function<void(Block&)>& visit) {
    for (const Slot& slot : slots_) {
        try {
            if (const std::unique_ptr<Block> block = slot.file->read(slot.number)) {
                visit(*block);
            }
        } catch (const MalformedBlock&) {
            slot.file->report_lost(slot.number);
        }
    }
}

}  // namespace groundgate::gateway
