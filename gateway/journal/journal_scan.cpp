#include "gateway/journal/journal_scan.hpp"

#include <optional>
#include <system_error>
#include <utility>

namespace groundgate::gateway {

namespace fs = std::filesystem;

JournalScan::JournalScan(fs::path folder) : folder_(std::move(folder)), archive_(folder_) {
    if (!fs::is_directory(folder_)) {
        throw std::runtime_error(
            fmt::format("there is no journal in {}; give the gateway's --data-dir", folder_.string()));
    }
    for (const std::uint64_t id : list_segments(folder_)) {
        std::error_code deleted_meanwhile;
        if (const std::uint64_t size = fs::file_size(segment_path(folder_, id), deleted_meanwhile);
            !deleted_meanwhile) {
            ends_.push_back({id, size});
            total_bytes_ += size;
        }
    }
}

void JournalScan::run(const Visitor& visitor) const {
    constexpr std::uint64_t records_per_report = 16;
    std::uint64_t bytes_before = 0;
    std::uint64_t records = 0;
    for (const Position& end : ends_) {
        const std::string name = segment_path(folder_, end.segment).string();
        const auto on_damage = [&](Position start, std::uint64_t size) {
            visitor.on_loss(fmt::format("{}: {} damaged bytes at offset {} are passed over", name, size, start.offset));
        };
        const auto visit = [&](const Entry& entry) {
            visitor.on_record(entry.record);
            if (++records % records_per_report == 0) {
                visitor.on_progress(static_cast<double>(bytes_before + entry.position.offset) /
                                    static_cast<double>(total_bytes_));
            }
        };
        std::optional<SegmentReader> reader;
        try {
            reader.emplace(folder_, end.segment);
        } catch (const std::system_error& error) {
            visitor.on_loss(error.what());
        }
        const std::uint64_t intact = reader ? reader->for_each(end.offset, visit, on_damage) : end.offset;
        // The very end may be a write that is still under way.
        if (intact < end.offset && (&end != &ends_.back() || fs::file_size(name) == end.offset)) {
            on_damage({end.segment, intact}, end.offset - intact);
        }
        bytes_before += end.offset;
    }
}

}  // namespace groundgate::gateway
