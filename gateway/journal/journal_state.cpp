#include "gateway/journal/journal_state.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"

namespace groundgate::gateway {

namespace {

using accessors::Array;
using accessors::Object;
using accessors::Value;

template <typename T>
void raise_to(T& value, const T& candidate) {
    value = std::max(value, candidate);
}

std::uint64_t unsigned_of(const Value& number) {
    return static_cast<std::uint64_t>(number.integer());
}

Array sequence_counts_of(const JournalState& state) {
    Array counts;
    for (const auto& [interface, by_apid] : state.next_sequence_counts) {
        for (const auto& [apid, next] : by_apid) {
            counts.emplace_back(Object{{"interface", interface}, {"apid", apid}, {"next", next}});
        }
    }
    return counts;
}

}  // namespace

LastOutcomes LastOutcomes::in_checkpoint(const Value& facts, Position place) {
    const auto read = [&](std::string_view key) {
        return facts[key].is_null() ? place : Position::parse(facts[key].text());
    };
    return {read("last_outcome"), read("last_outcome_by_senders")};
}

void JournalState::note_packet(Type& type, const Record& record, Position position) {
    raise_to(type.count, record.count);
    raise_to(type.last, position);
    if (!record.stored) {
        raise_to(type.last_live, position);
    }
    raise_to(serial, record.serial + 1);
    raise_to(last_segment_by_definitions[record.definitions], position.segment);
}

void JournalState::note_command(const CommandNote& note, Position position) {
    constexpr std::size_t most_segments = 4;
    raise_to(last_command, note.id);
    if (note.outcome.is_final()) {
        raise_to(last_outcomes.any, position);
        raise_to(last_outcomes.by_senders, note.is_automatic ? Position() : position);
    }
    if (note.is_over()) {
        open_commands.erase(note.id);
    } else if (note.id != 0) {
        open_commands[note.id] = position.segment;
    }
    for (const auto& [apid, count] : note.counts) {
        std::uint64_t& next = next_sequence_counts[note.interface][apid];
        if (note.outcome.stage == Stage::released) {
            next = count + 1;
        } else if (note.outcome.stage == Stage::refused && next == count + 1) {
            next = count;  // It never went out after all, and no later command has taken a count.
        }
    }
    // Only a request from Redis can be met again.
    if (!note.request.stream.empty() && !note.outcome.is_verification()) {
        requests.note(note);
        segments_with_requests.insert(position.segment);
    }
    if (segments_with_requests.size() > most_segments) {
        segments_with_requests.erase(segments_with_requests.begin());
    }
}

void JournalState::note_settings(const Object& changed, Position position) {
    for (const auto& [key, setting] : changed) {
        std::string& json = settings[key];
        settings_bytes -= json.size();
        settings_bytes += (json = accessors::to_json(setting)).size();
    }
    raise_to(last_settings_change, position);
}

void JournalState::note_standing(const Value& change) {
    if (const std::string key(change["key"].text()); change["ended"].is_true()) {
        standing.erase(key);
    } else {
        standing[key] = change["value"];
    }
}

void JournalState::for_each_standing(std::string_view prefix,
                                     const std::function<void(std::string_view, const Value&)>& visit) const {
    for (auto own = standing.lower_bound(prefix); own != standing.end() && own->first.starts_with(prefix); ++own) {
        visit(std::string_view(own->first).substr(prefix.size()), own->second);
    }
}

std::string JournalState::settings_json() const {
    if (settings.empty()) {
        return settings_record == SettingsRecord::whole ? "{}" : "";
    }
    std::string json;
    for (const auto& [key, setting] : settings) {
        accessors::append_json_text(json += json.empty() ? '{' : ',', key);
        (json += ':') += setting;
    }
    return json += '}';
}

Checkpoint JournalState::checkpoint(std::string_view boot, bool is_last) const {
    Object type_facts;
    for (const auto& [name, type] : types.all()) {
        type_facts.push_back(
            {name, Object{{"count", type.count}, {"last", type.last.text()}, {"last_live", type.last_live.text()}}});
    }
    Object newest_requests;
    for (const auto& [stream, id] : requests.newest()) {
        newest_requests.push_back({stream, id.text()});
    }
    Array uses;
    for (const auto& [id, segment] : last_segment_by_definitions) {
        uses.emplace_back(Object{{"id", id}, {"last_segment", segment}});
    }
    Array open;
    std::set<std::uint64_t> segments = segments_with_requests;
    for (const auto& [id, segment] : open_commands) {
        open.emplace_back(id);
        segments.insert(segment);
    }
    Array fatal_records;
    for (const auto& [id, count] : deaths) {
        fatal_records.emplace_back(Object{{"serial", id.serial}, {"time", id.time}, {"deaths", count}});
    }
    Object standing_facts;
    for (const auto& [key, value] : standing) {
        standing_facts.push_back({key, value});
    }
    const Value facts = Object{{"types", std::move(type_facts)},
                               {"published", published.text()},
                               {"definitions", std::move(uses)},
                               {"segment_ages", segment_ages},
                               {"earlier_segment", earlier_segment},
                               {"fatal_records", std::move(fatal_records)},
                               {"last_command", last_command},
                               {"last_outcome", last_outcomes.any.text()},
                               {"last_outcome_by_senders", last_outcomes.by_senders.text()},
                               {"open_commands", std::move(open)},
                               {"sequence_counts", sequence_counts_of(*this)},
                               {"newest_requests", std::move(newest_requests)},
                               {"segments_with_requests", Array(segments.begin(), segments.end())},
                               {"in_doubt", may_lack_records},
                               {"last_settings_change", last_settings_change.text()},
                               {"settings_record", static_cast<int>(settings_record)},
                               {"standing", std::move(standing_facts)},
                               {"closed", is_last},
                               {"boot", boot}};
    return {accessors::to_json(facts), settings_json(), serial};
}

void JournalState::merge(const Value& facts, const Record& record, Position position) {
    raise_to(serial, record.serial);
    for (const auto& [name, own] : facts["types"].members()) {
        Type& known = types.all()[name];
        raise_to(known.count, unsigned_of(own["count"]));
        raise_to(known.last, Position::parse(own["last"].text()));
        raise_to(known.last_live, Position::parse(own["last_live"].text()));
    }
    for (const Value& use : facts["definitions"].elements()) {
        if (const auto* id = use["id"].get_if<accessors::Integer>()) {
            raise_to(last_segment_by_definitions[static_cast<std::uint64_t>(*id)], unsigned_of(use["last_segment"]));
        }
    }
    raise_to(published, Position::parse(facts["published"].text()));

    segment_ages = facts["segment_ages"];
    for (const Value& fatal : facts["fatal_records"].elements()) {
        deaths[{unsigned_of(fatal["serial"]), fatal["time"].integer()}] =
            static_cast<int>(std::clamp<std::int64_t>(fatal["deaths"].integer(), 0, 100));
    }
    raise_to(last_command, unsigned_of(facts["last_command"]));
    const LastOutcomes outcomes = LastOutcomes::in_checkpoint(facts, position);
    raise_to(last_outcomes.any, outcomes.any);
    raise_to(last_outcomes.by_senders, outcomes.by_senders);
    std::map<CommandId, std::uint64_t> still_open;
    for (const Value& id : facts["open_commands"].elements()) {
        still_open.insert(open_commands.extract(unsigned_of(id)));
    }
    open_commands = std::move(still_open);
    for (const Value& count : facts["sequence_counts"].elements()) {
        next_sequence_counts[std::string(count["interface"].text())]
                            [static_cast<std::uint16_t>(count["apid"].integer())] = unsigned_of(count["next"]);
    }
    for (const auto& [stream, id] : facts["newest_requests"].members()) {
        raise_to(requests.newest()[stream], StreamId::parse(id.text()));
    }
    may_lack_records = facts["in_doubt"].is_true();
    standing.clear();
    for (const auto& [key, value] : facts["standing"].members()) {
        standing[key] = value;
    }

    note_settings(accessors::parse_json(record.annex).value_or(Value()).members(),
                  Position::parse(facts["last_settings_change"].text()));
    settings_record = facts["settings_record"].is_null()
                          ? SettingsRecord::format_1
                          : static_cast<SettingsRecord>(facts["settings_record"].integer());
}

}  // namespace groundgate::gateway
