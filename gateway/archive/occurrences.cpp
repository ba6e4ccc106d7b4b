#include "gateway/archive/occurrences.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Time;

Time moved_by(Time time, accessors::Integer nanoseconds) {
    return {static_cast<std::int64_t>(
        std::clamp<accessors::Integer>(time.nanoseconds + nanoseconds, TimeRange::all().first, TimeRange::all().last))};
}

class OccurrenceFinder {
public:
    OccurrenceFinder(const Selection& selection, std::size_t most)
        : target_(selection.target), range_(selection.range()), most_(most) {}

    void take(const Record& record) {
        if (record.kind == RecordKind::standing) {
            take_standing(accessors::parse_json(record.bytes).value_or(accessors::Value()), record.time);
        } else if (record.time.nanoseconds >= range_.first && (range_.has(record.time) || !commands_.empty())) {
            take_stage(CommandNote::parse(record.bytes), record.time);
        }
    }

    Occurrences finish() {
        for (auto& [key, past] : open_alarms_) {
            keep(std::move(past));
        }
        std::ranges::sort(result_.alarms, {}, [](const PastAlarm& past) {
            return std::tie(past.alarm.first_time.nanoseconds, past.alarm.name);
        });
        return std::move(result_);
    }

private:
    bool is_of_target(const std::string& target) const { return target_.empty() || target == target_; }

    void take_stage(CommandNote note, Time time) {
        auto known = commands_.find(note.id);
        if (known == commands_.end()) {
            // A journal of format 1 has no IDs, so there only an outcome counts.
            const bool counts = note.id == 0 ? note.outcome.is_final() : !note.outcome.is_verification();
            if (!counts || note.is_automatic || !range_.has(time) || !is_of_target(note.target)) {
                return;
            }
            if (result_.commands.size() >= most_) {
                result_.commands_left_out += note.id == 0 || note.id > last_left_out_ ? 1 : 0;
                last_left_out_ = std::max(last_left_out_, note.id);
                return;
            }
            result_.commands.push_back({time, note});
            if (note.id != 0) {
                commands_[note.id] = result_.commands.size() - 1;
            }
            return;
        }
        PastCommand& command = result_.commands[known->second];
        command.time = note.outcome.stage == Stage::released ? time : command.time;
        if (note.outcome.is_verification()) {
            command.verification = note.outcome;
            command.note.is_verifying = note.is_verifying;
            command.note.awaits_clcw = note.awaits_clcw;
        } else {
            command.note = std::move(note);
        }
    }

    void take_standing(const accessors::Value& change, Time time) {
        const std::string key(change["key"].text());
        if (!key.starts_with(alarm_key_prefix)) {
            return;
        }
        const Alarm alarm = Alarm::from_json(change["value"], {.wall = time});
        if (!is_of_target(alarm.name.subject.target)) {
            return;
        }
        const auto [entry, is_new] = open_alarms_.try_emplace(key);
        PastAlarm& past = entry->second;
        const bool has_onset = is_new
                                   ? range_.has(alarm.first_time)
                                   : alarm.times > past.alarm.times || alarm.worst.severity > past.alarm.worst.severity;
        const AlarmSample& onset = is_new || alarm.is_normal() ? alarm.worst : alarm.present;
        if (has_onset && range_.has(onset.time) && past.onsets.size() < most_) {
            past.onsets.push_back(onset);
        }
        if (alarm.acknowledgement && past.acknowledgements.size() < most_ &&
            (past.acknowledgements.empty() ||
             past.acknowledgements.back().time.nanoseconds != alarm.acknowledgement->time.nanoseconds)) {
            past.acknowledgements.push_back(*alarm.acknowledgement);
        }
        past.alarm = alarm;
        if (change["ended"].is_true()) {
            past.ended = time;
            keep(std::move(past));
            open_alarms_.erase(entry);
        }
    }

    void keep(PastAlarm past) {
        if (!range_.overlaps({past.alarm.first_time.nanoseconds, past.ended.value_or(Time{range_.last}).nanoseconds})) {
            return;
        }
        if (result_.alarms.size() < most_) {
            result_.alarms.push_back(std::move(past));
        } else {
            ++result_.alarms_left_out;
        }
    }

    std::string target_;
    TimeRange range_;
    std::size_t most_;
    Occurrences result_;
    std::map<CommandId, std::size_t> commands_;  ///< Where each is in the result.
    CommandId last_left_out_ = 0;
    std::map<std::string, PastAlarm> open_alarms_;
};

}  // namespace

Occurrences find_occurrences(History& history, const Selection& selection, const Occurrences::Limits& limits) {
    OccurrenceFinder finder(selection, limits.most);
    history.run({.selection = {.from = moved_by(selection.from, -limits.margin.count()),
                               .to = moved_by(selection.to, limits.margin.count())},
                 .other_kinds = {RecordKind::request, RecordKind::standing},
                 .wants_automatic_commands = false,
                 .on_other = [&finder](const Record& record) { finder.take(record); }});
    return finder.finish();
}

}  // namespace groundgate::gateway
