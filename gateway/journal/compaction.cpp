#include "gateway/journal/compaction.hpp"

#include <map>
#include <system_error>

#include <fmt/core.h>

#include "gateway/io/failure.hpp"
#include "gateway/journal/archive_reader.hpp"

namespace groundgate::gateway {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view draft_ending = ".new";
/// Both may be made of one segment at the same time, so their names differ.
constexpr std::string_view kept_draft_ending = ".kept.new";

fs::path draft_path(const fs::path& folder, const ArchiveName& name, std::string_view ending = draft_ending) {
    return name.path_in(folder) += ending;
}

void write_draft(Disk& disk, const fs::path& folder, const fs::path& path, std::string_view bytes) {
    if (fs::create_directory(archive_folder(folder))) {
        disk.sync(File(folder, O_RDONLY));
    }
    const auto file = disk.create(path);
    disk.write(*file, 0, bytes);
    disk.sync(*file);
}

BlockType block_type_of(const Record& record) {
    // A command's text cannot imitate this, since its quotes are escaped.
    const bool is_automatic =
        record.kind == RecordKind::request && record.bytes.find(R"(,"automatic":true)") != std::string_view::npos;
    return {.definitions = record.definitions,
            .packet_index = record.packet_index,
            .kind = record.kind,
            .is_automatic = static_cast<std::uint8_t>(is_automatic)};
}

const targets::Packet* packet_of(DefinitionVersions& versions, const Record& record) {
    const Definitions* definitions = record.kind == RecordKind::packet ? versions.find(record).get() : nullptr;
    return definitions != nullptr ? &definitions->packet(record) : nullptr;
}

/// A journal of format 1 gives its commands no ID, so the definitions are asked too.
bool belongs_to_operations(const Record& record, const targets::Packet* packet) {
    return packet != nullptr ? packet->kind == targets::PacketKind::command : is_about_operations(record);
}

/// Sorts a segment's records by type, and makes blocks of them.
class SegmentCompactor {
public:
    SegmentCompactor(const fs::path& folder, std::uint64_t id, DefinitionVersions& versions)
        : id_(id), versions_(versions), bytes_(read_whole_file(segment_path(folder, id))) {
        const std::uint64_t intact = SegmentReader(folder, id)
                                         .for_each(
                                             bytes_.size(),
                                             [this](const Entry& entry) {
                                                 offsets_[block_type_of(entry.record)].push_back(entry.position.offset);
                                             },
                                             [this](Position, std::uint64_t) { is_damaged_ = true; });
        is_damaged_ = is_damaged_ || intact < bytes_.size();
    }

    bool is_damaged() const { return is_damaged_; }

    /// For operations, `find_packet_time` may be null. `before_block` may throw.
    ArchiveFileBuilder build(bool is_operations, const PacketTimeFinder& find_packet_time,
                             const std::function<void()>& before_block) {
        ArchiveFileBuilder file;
        for (const auto& [type, offsets] : offsets_) {
            const Record first = record_at(offsets.front());
            const targets::Packet* packet = packet_of(versions_, first);
            if (belongs_to_operations(first, packet) != is_operations) {
                continue;
            }
            for (std::span<const std::uint64_t> rest = offsets; !rest.empty();) {
                before_block();
                const std::vector<Entry> entries = take_block(rest);
                file.add_block(type, times_of(entries, packet, find_packet_time), entries,
                               packet != nullptr && packet->accessor == targets::Accessor::binary);
            }
        }
        return file;
    }

    ArchiveName name_for(const ArchiveFileBuilder& file, bool is_operations) const {
        return {.segment = id_, .segment_bytes = bytes_.size(), .times = file.times(), .is_operations = is_operations};
    }

    void verify(std::span<const fs::path> files, const std::function<void()>& now_and_then) const {
        constexpr std::size_t records_per_look = 4096;
        ArchiveReader reader(files, id_, [](const Loss& loss) { throw std::runtime_error(loss.message); });
        std::string again;
        std::size_t records = 0;
        std::uint64_t offset = std::min(segment_header_bytes, bytes_.size());
        while (const std::optional<Entry> entry = reader.find(offset)) {
            append_record(again = "", entry->record, entry->position);
            if (entry->position.offset != offset || bytes_.compare(offset, again.size(), again) != 0) {
                break;
            }
            offset += again.size();
            if (++records % records_per_look == 0) {
                now_and_then();
            }
        }
        if (offset != bytes_.size()) {
            throw std::runtime_error(fmt::format("its record at offset {} does not come back the same", offset));
        }
    }

private:
    Record record_at(std::uint64_t offset) const {
        const auto record = parse_record(std::string_view(bytes_).substr(offset), {id_, offset});
        if (!record) {
            throw std::runtime_error("it has changed while it was read");
        }
        return *record;
    }

    std::vector<Entry> take_block(std::span<const std::uint64_t>& offsets) const {
        std::vector<Entry> entries;
        entries.reserve(std::min(offsets.size(), most_block_records));
        for (std::size_t size = 0; !offsets.empty() && entries.size() < most_block_records && size < usual_block_bytes;
             offsets = offsets.subspan(1)) {
            size += entries.emplace_back(Entry{{id_, offsets.front()}, record_at(offsets.front())}).record.size();
        }
        return entries;
    }

    /// Only telemetry is found by packet time, and a checkpoint by neither. Their times would only widen the ranges.
    static RecordTimes times_of(std::span<const Entry> entries, const targets::Packet* packet,
                                const PacketTimeFinder& find_packet_time) {
        RecordTimes times;
        for (const auto& [position, record] : entries) {
            if (record.kind != RecordKind::checkpoint) {
                times.received.include(record.received_time());
            }
            if (record.kind == RecordKind::packet && !belongs_to_operations(record, packet)) {
                times.packet.include(packet != nullptr ? find_packet_time(*packet, record) : TimeRange::all());
            }
        }
        return times;
    }

    std::uint64_t id_;
    DefinitionVersions& versions_;
    std::string bytes_;
    std::map<BlockType, std::vector<std::uint64_t>> offsets_;
    bool is_damaged_ = false;
};

}  // namespace

void CompactedSegment::commit(Disk& disk, const fs::path& folder) const {
    try {
        for (const ArchiveName& name : names.files()) {
            disk.rename(draft_path(folder, name), name.path_in(folder));
        }
    } catch (const std::system_error&) {
        discard(folder);
        if (names.operations) {
            remove_quietly(names.operations->path_in(folder));
        }
        throw;
    }
}

void CompactedSegment::discard(const fs::path& folder) const {
    for (const ArchiveName& name : names.files()) {
        remove_quietly(draft_path(folder, name));
    }
}

CompactedSegment compact_segment(Disk& disk, const fs::path& folder, std::uint64_t id, DefinitionVersions& versions,
                                 const PacketTimeFinder& find_packet_time, const std::atomic<bool>& is_cancelled) {
    const auto check_cancelled = [&is_cancelled] {
        if (is_cancelled) {
            throw std::runtime_error("it was cancelled");
        }
    };
    SegmentCompactor compactor(folder, id, versions);
    if (compactor.is_damaged()) {
        throw std::runtime_error("it is damaged");
    }
    CompactedSegment result{.names = {.id = id}};
    try {
        std::vector<fs::path> drafts;
        for (const bool is_operations : {false, true}) {
            const ArchiveFileBuilder file = compactor.build(is_operations, find_packet_time, check_cancelled);
            if (!file.is_empty()) {
                const ArchiveName name = compactor.name_for(file, is_operations);
                (is_operations ? result.names.operations : result.names.telemetry) = name;
                const std::string bytes = file.bytes(id);
                write_draft(disk, folder, drafts.emplace_back(draft_path(folder, name)), bytes);
                // The time of the last append tells a restore where to start.
                fs::last_write_time(drafts.back(), fs::last_write_time(segment_path(folder, id)));
                result.bytes += bytes.size();
            }
        }
        if (!result.names.telemetry) {
            throw std::runtime_error("it has no checkpoint");
        }
        compactor.verify(drafts, check_cancelled);
    } catch (const std::exception&) {
        result.discard(folder);
        throw;
    }
    return result;
}

std::optional<ArchiveName> keep_only_operations(Disk& disk, const fs::path& folder, std::uint64_t id,
                                                DefinitionVersions& versions) {
    std::optional<ArchiveName> name;
    std::string bytes;
    const auto store = [&] {
        const fs::path draft = draft_path(folder, *name, kept_draft_ending);
        try {
            write_draft(disk, folder, draft, bytes);
            disk.rename(draft, name->path_in(folder));
            disk.sync(File(archive_folder(folder), O_RDONLY));
        } catch (const std::system_error&) {
            remove_quietly(draft);
            throw;
        }
    };
    const std::string failure = failure_from([&] {
        SegmentCompactor compactor(folder, id, versions);
        if (const ArchiveFileBuilder file = compactor.build(true, nullptr, [] {}); !file.is_empty()) {
            bytes = file.bytes(id);
            name = compactor.name_for(file, true);
            store();
        }
    });
    remove_quietly(segment_path(folder, id));
    if (!failure.empty() && !name) {
        throw std::runtime_error(failure);
    }
    if (!failure.empty()) {
        store();  // On a full disk, there is room only now.
    }
    return name;
}

void remove_unfinished_compactions(const fs::path& folder) {
    std::error_code no_archive;
    for (const auto& file : fs::directory_iterator(archive_folder(folder), no_archive)) {
        const auto name = ArchiveName::parse(file.path().filename().native());
        if (name ? fs::exists(segment_path(folder, name->segment)) : file.path().extension() == draft_ending) {
            remove_quietly(file.path());
        }
    }
}

}  // namespace groundgate::gateway
