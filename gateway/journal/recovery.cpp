#include "gateway/journal/recovery.hpp"

#include <algorithm>
#include <fstream>

#include "accessors/json_document.hpp"
#include "gateway/journal/archive_reader.hpp"

namespace groundgate::gateway {

namespace {

namespace fs = std::filesystem;
using accessors::Value;

class FolderReader {
public:
    FolderReader(const fs::path& folder, DefinitionVersions& versions, Log& log)
        : folder_(folder), log_(log), segments_(list_stored_segments(folder)), recovery_(versions, boot_id()) {}

    Recovered run() {
        Value checkpoint;
        auto base = segments_.end();
        while (base != segments_.begin() && checkpoint.is_null()) {
            checkpoint = first_checkpoint(*--base);
        }
        for (auto segment = segments_.begin(); segment != base; ++segment) {
            if (std::ranges::count(checkpoint["segments_with_requests"].elements(), Value(segment->id)) > 0) {
                read(*segment, true);
            }
        }
        for (auto segment = base; segment != segments_.end(); ++segment) {
            read(*segment, false);
        }
        return {recovery_.finish(), std::move(damage_), checkpoint.is_null() ? 0 : base->id};
    }

private:
    Value first_checkpoint(const StoredSegment& segment) const {
        const auto facts_in = [](const std::optional<Entry>& entry) {
            const bool is_there =
                entry && entry->record.kind == RecordKind::checkpoint && entry->position.offset == segment_header_bytes;
            return is_there ? accessors::parse_json(entry->record.bytes).value_or(Value()) : Value();
        };
        return segment.is_raw
                   ? facts_in(SegmentReader(folder_, segment.id)
                                  .find(segment_header_bytes, fs::file_size(segment_path(folder_, segment.id))))
                   : facts_in(ArchiveReader(folder_, segment, [](const Loss&) {}).find(0));
    }

    void read(const StoredSegment& segment, bool requests_only) {
        segment.is_raw ? read_raw(segment.id, requests_only) : read_archived(segment, requests_only);
    }

    void read_archived(const StoredSegment& segment, bool requests_only) {
        const auto on_loss = [this](const Loss& loss) {
            log_.warn("journal: {}", loss.message);
            if (loss.kind != Loss::Kind::spare) {
                recovery_.note_damage();
            }
        };
        ArchiveReader reader(folder_, segment, on_loss, [requests_only](const BlockFacts& block) {
            return !requests_only || block.type.kind == RecordKind::request;
        });
        for (auto entry = reader.find(0); entry; entry = reader.find(entry->position.offset + 1)) {
            recovery_.apply(*entry);
        }
    }

    void read_raw(std::uint64_t id, bool requests_only) {
        const fs::path path = segment_path(folder_, id);
        const std::uint64_t size = fs::file_size(path);
        const auto visit = [&](const Entry& entry) {
            if (!requests_only || entry.record.kind == RecordKind::request) {
                recovery_.apply(entry);
            }
        };
        const auto on_damage = [this](Position start, std::uint64_t bytes) {
            damage_.emplace_back(start, bytes);
            recovery_.note_damage();
        };
        SegmentReader reader(folder_, id);
        const std::uint64_t intact = reader.for_each(size, visit, on_damage);
        if (intact < size && id != segments_.back().id) {
            on_damage({id, intact}, size - intact);
        } else if (intact < size) {
            recovery_.note_torn_tail();
            // A record of full length may have been stored, and confirmed to its operator, before it was damaged. If it
            // was a setting, a safeguard may have been lost.
            if (reader.kind_claimed_at(intact, size) == RecordKind::settings) {
                recovery_.note_damage();
            }
            std::error_code error;
            fs::resize_file(path, intact, error);
            log_.warn("journal: cut a torn tail of {} bytes from {}{}", size - intact, path.string(),
                      error ? ", or tried to: " + error.message() : "");
        }
    }

    const fs::path& folder_;
    Log& log_;
    std::vector<StoredSegment> segments_;
    Recovery recovery_;
    std::vector<std::pair<Position, std::uint64_t>> damage_;
};

}  // namespace

void Recovery::apply(const Entry& entry) {
    const Record& record = entry.record;
    is_closed_ = false;
    if (record.kind == RecordKind::packet) {
        JournalState::Type undefined;
        const SharedDefinitions& definitions = versions_.find(record);
        state_.note_packet(definitions ? state_.type(*definitions, record.packet_index) : undefined, record,
                           entry.position);
        if (!definitions) {
            Position& last = state_.types.all()["t UNKNOWN UNKNOWN"].last;  // It will be published as unknown.
            last = std::max(last, entry.position);
        }
        return;
    }
    const Value json = accessors::parse_json(record.bytes).value_or(Value());
    if (record.kind == RecordKind::request) {
        CommandNote note = CommandNote::from_json(json);
        state_.note_command(note, entry.position);
        if (note.is_over()) {
            open_notes_.erase(note.id);
        } else {
            open_notes_[note.id] = std::move(note);
        }
    } else if (record.kind == RecordKind::settings) {
        state_.note_settings(json.members(), entry.position);
        if (json.members().empty()) {
            state_.settings_record = JournalState::SettingsRecord::whole;
        }
    } else if (record.kind == RecordKind::standing) {
        state_.note_standing(json);
    } else if (record.kind == RecordKind::checkpoint) {
        is_closed_ = json["closed"].is_true();
        state_.merge(json, record, entry.position);
        is_same_boot_ = !boot_.empty() && json["boot"].text() == boot_;
    }
}

void Recovery::note_damage() {
    has_lost_records_ = state_.has_lost_records = true;
    // The lost bytes may have held a setting. A later checkpoint repeats all the settings, and clears this.
    if (state_.settings_record != JournalState::SettingsRecord::format_1) {
        state_.settings_record = JournalState::SettingsRecord::damaged;
    }
}

JournalState Recovery::finish() {
    const bool is_whole = is_same_boot_ && !has_lost_records_;
    state_.may_lack_records = state_.may_lack_records || !is_whole;
    state_.has_lost_records = state_.has_lost_records || (!is_same_boot_ && !is_closed_);
    for (const auto& [id, segment] : state_.open_commands) {
        CommandNote& note = state_.interrupted_commands.emplace_back(std::move(open_notes_[id]));
        // A long verification can outlast the segment that has its last stage.
        note.is_verifying = note.is_verifying || note.id == 0;
        note.id = id;
        // The record of its release may be one of those that are lost.
        if (!is_whole && note.outcome.stage == Stage::admitted) {
            note.outcome.stage = Stage::released;
        }
    }
    return std::move(state_);
}

const std::string& boot_id() {
    static const std::string id = [] {
        std::string line;
        std::ifstream("/proc/sys/kernel/random/boot_id") >> line;
        return line;
    }();
    return id;
}

Recovered recover_folder(const fs::path& folder, DefinitionVersions& versions, Log& log) {
    return FolderReader(folder, versions, log).run();
}

}  // namespace groundgate::gateway
