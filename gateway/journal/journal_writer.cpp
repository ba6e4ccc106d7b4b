#include "gateway/journal/journal_writer.hpp"

#include <algorithm>
#include <utility>

#include "accessors/json_writer.hpp"

namespace groundgate::gateway {

bool JournalWriter::raise_count(const Definitions& definitions, std::uint32_t packet_index, std::uint64_t count) {
    std::uint64_t& own = state_.type(definitions, packet_index).count;
    return std::exchange(own, std::max(own, count)) < count;
}

void JournalWriter::number_packet(const Definitions& definitions, Record& record) {
    record.definitions = definitions.id;
    record.serial = state_.serial;
    record.count = record.count != 0 ? record.count : state_.type(definitions, record.packet_index).count + 1;
}

void JournalWriter::append_packet(const Definitions& definitions, const Record& record) {
    const Position position = append(record);
    if (last_type_ != &definitions.packet(record) || last_definitions_ != definitions.id) {
        last_type_ = &definitions.packet(record);
        last_definitions_ = definitions.id;
        last_type_from_ = position;
    }
    state_.note_packet(state_.type(definitions, record.packet_index), record, position);
}

void JournalWriter::append_command(const CommandNote& note, accessors::Time time) {
    note.append_json(json_ = "");
    state_.note_command(note,
                        append({.kind = RecordKind::request, .time = time, .serial = state_.serial, .bytes = json_}));
}

bool JournalWriter::append_refusal(const CommandNote& note, accessors::Time time) {
    note.append_json(json_ = "");
    const Record record{.kind = RecordKind::request, .time = time, .serial = state_.serial, .bytes = json_};
    const bool has_room = admit_refusal(record.size());
    state_.note_command(note, has_room ? append(record) : Position());
    return has_room;
}

void JournalWriter::append_settings(const accessors::Object& changed, accessors::Time time) {
    const std::string json = accessors::to_json(changed);
    state_.note_settings(changed,
                         append({.kind = RecordKind::settings, .time = time, .serial = state_.serial, .bytes = json}));
    if (changed.empty()) {
        state_.settings_record = JournalState::SettingsRecord::whole;
    }
}

void JournalWriter::append_standing(const std::string& key, accessors::Value value, accessors::Time time,
                                    bool has_ended) {
    const accessors::Value change = accessors::Object{{"key", key}, {"value", std::move(value)}, {"ended", has_ended}};
    append({.kind = RecordKind::standing, .time = time, .serial = state_.serial, .bytes = accessors::to_json(change)});
    state_.note_standing(change);
}

void JournalWriter::append_event(const accessors::Value& event, accessors::Time time) {
    append({.kind = RecordKind::event, .time = time, .serial = state_.serial, .bytes = accessors::to_json(event)});
}

Position JournalWriter::append(const Record& record) {
    const Position position = store(record);
    tell_listener();
    return position;
}

void JournalWriter::tell_listener() const {
    if (listener_) {
        listener_();
    }
}

}  // namespace groundgate::gateway
