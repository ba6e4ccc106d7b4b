#include "gateway/journal/stored_segments.hpp"

#include <array>
#include <charconv>
#include <map>

#include <fmt/core.h>

#include "gateway/journal/segment_reader.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view telemetry_ending = ".tlm";
constexpr std::string_view operations_ending = ".ops";
constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;
constexpr std::int64_t last_second = std::numeric_limits<std::int64_t>::max() / nanoseconds_per_second;

/// A name has whole seconds since 1970. Second 0 also stands for every earlier time, and `last_second` for every later
/// one.
std::int64_t second_of(std::int64_t time) {
    return std::max<std::int64_t>(time, 0) / nanoseconds_per_second;
}

TimeRange range_of_seconds(std::uint64_t first, std::uint64_t last) {
    const auto start_of = [](std::uint64_t second) {
        return static_cast<std::int64_t>(std::min<std::uint64_t>(second, last_second)) * nanoseconds_per_second;
    };
    return {first == 0 ? TimeRange::all().first : start_of(first),
            last >= last_second ? TimeRange::all().last : start_of(last + 1) - 1};
}

}  // namespace

std::optional<ArchiveName> ArchiveName::parse(std::string_view name) {
    std::array<std::uint64_t, 6> numbers{};
    for (std::uint64_t& number : numbers) {
        const auto [end, error] = std::from_chars(name.begin(), name.end(), number);
        name.remove_prefix(end - name.begin());
        if (error != std::errc() || (&number != &numbers.back() && !name.starts_with('-'))) {
            return std::nullopt;
        }
        name.remove_prefix(&number != &numbers.back() ? 1 : 0);
    }
    if (name != telemetry_ending && name != operations_ending) {
        return std::nullopt;
    }
    return ArchiveName{.segment = numbers[0],
                       .segment_bytes = numbers[1],
                       .times = {range_of_seconds(numbers[2], numbers[3]), range_of_seconds(numbers[4], numbers[5])},
                       .is_operations = name == operations_ending};
}

std::filesystem::path ArchiveName::path_in(const std::filesystem::path& folder) const {
    return archive_folder(folder) / fmt::format("{:018}-{}-{}-{}-{}-{}{}", segment, segment_bytes,
                                                second_of(times.received.first), second_of(times.received.last),
                                                second_of(times.packet.first), second_of(times.packet.last),
                                                is_operations ? operations_ending : telemetry_ending);
}

std::vector<ArchiveName> StoredSegment::files() const {
    std::vector<ArchiveName> names;
    for (const std::optional<ArchiveName>& name : {operations, telemetry}) {
        if (name) {
            names.push_back(*name);
        }
    }
    return names;
}

RecordTimes StoredSegment::times() const {
    RecordTimes both = telemetry ? telemetry->times : RecordTimes();
    both.include(operations ? operations->times : RecordTimes());
    return both;
}

std::filesystem::path archive_folder(const std::filesystem::path& folder) {
    return folder / "archive";
}

std::vector<StoredSegment> list_stored_segments(const std::filesystem::path& folder) {
    // A segment is in the archive before its raw file goes, so this order misses none.
    std::map<std::uint64_t, StoredSegment> by_id;
    for (const std::uint64_t id : list_segments(folder)) {
        by_id[id].is_raw = true;
    }
    if (std::filesystem::exists(archive_folder(folder))) {
        for (const auto& file : std::filesystem::directory_iterator(archive_folder(folder))) {
            if (const auto name = ArchiveName::parse(file.path().filename().native())) {
                StoredSegment& segment = by_id[name->segment];
                (name->is_operations ? segment.operations : segment.telemetry) = name;
            }
        }
    }
    std::vector<StoredSegment> segments;
    segments.reserve(by_id.size());
    for (auto& [id, segment] : by_id) {
        segment.id = id;
        segments.push_back(segment);
    }
    return segments;
}

}  // namespace groundgate::gateway
