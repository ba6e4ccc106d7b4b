#include "gateway/telemetry/alarms.hpp"

#include <algorithm>
#include <cmath>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

using targets::AlarmLevel;
using targets::LimitsState;

/// Among samples of the same severity: whether it lies further out on the same side.
bool is_further_out(const AlarmSample& sample, const AlarmSample& worst) {
    const std::optional<double> value = sample.value.to_double();
    const std::optional<double> known = worst.value.to_double();
    const bool is_low = sample.limits_state == LimitsState::red_low || sample.limits_state == LimitsState::yellow_low;
    if (value && known && std::isnan(*known)) {
        return !std::isnan(*value);
    }
    return sample.limits_state == worst.limits_state && value && known && (is_low ? *value < *known : *value > *known);
}

}  // namespace

Alarms::Alarms(JournalWriter& journal, Log& log, WakeBy wake_by, Now now)
    : journal_(journal), log_(log), wake_by_(std::move(wake_by)) {
    journal_.state().for_each_standing(alarm_key_prefix, [&](std::string_view, const accessors::Value& json) {
        const Alarm alarm = Alarm::from_json(json, now);
        alarms_.emplace(alarm.name, alarm);
    });
}

void Alarms::report(const AlarmName& name, AlarmSample sample, Now now, std::string_view units) {
    if (const auto found = alarms_.find(name); found != alarms_.end()) {
        update(found->second, std::move(sample), now);
    } else if (sample.severity == AlarmLevel::none) {
        return;
    } else if (alarms_.size() < most_alarms || name.kind != AlarmName::Kind::limits) {
        open(name, std::move(sample), units, now);
    } else if (const AlarmName overflow{{"GROUNDGATE", "ALARMS", "COUNT"}, AlarmName::Kind::overflow};
               !alarms_.contains(overflow)) {
        report_incident(overflow, "TOO_MANY", fmt::format("only {} alarms are kept", most_alarms), now);
    }
}

void Alarms::report_incident(const AlarmName& name, std::string state, const std::string& words, Now now) {
    constexpr std::size_t longest_words = 1000;
    constexpr std::size_t longest_list = 4000;
    Alarm& alarm = alarms_.try_emplace(name, Alarm{.name = name, .first_time = now.wall, .times = 0}).first->second;
    ++alarm.times;
    // Nobody has acknowledged the earlier incidents of this item, so their words stay, behind the newest.
    const std::string earlier(alarm.worst.value.text());
    std::string list = accessors::printable(words, longest_words);
    if (earlier.find(list) != std::string::npos) {
        list = earlier;
    } else if (!earlier.empty()) {
        list += ". Before that: " + accessors::printable(earlier, longest_list);
    }
    alarm.worst = {
        .state = std::move(state), .severity = AlarmLevel::critical, .value = std::move(list), .time = now.wall};
    alarm.present = {.time = now.wall};
    alarm.shelf.reset();
    announce(alarm, "ALARM", now);
    save(alarm, now);
}

void Alarms::open(const AlarmName& name, AlarmSample sample, std::string_view units, Now now) {
    Alarm& alarm = alarms_[name];
    alarm.name = name;
    alarm.units = units;
    alarm.first_time = sample.time;
    alarm.worst = sample;
    alarm.present = std::move(sample);
    announce(alarm, "ALARM", now);
    save(alarm, now);
}

void Alarms::update(Alarm& alarm, AlarmSample sample, Now now) {
    const bool is_graver = sample.severity > alarm.worst.severity;
    // An acknowledgement is of how things stood. A relapse, or a swing to the other side, is news.
    const bool is_news = alarm.acknowledgement && sample.severity != AlarmLevel::none &&
                         (sample.severity > alarm.present.severity ||
                          (sample.severity == alarm.present.severity && sample.state != alarm.present.state));
    const bool is_worse =
        is_graver || (sample.severity == alarm.worst.severity &&
                      (is_further_out(sample, alarm.worst) || (is_news && sample.state != alarm.worst.state)));
    const bool has_changed = is_worse || sample.state != alarm.present.state;
    alarm.times += alarm.is_normal() && sample.severity != AlarmLevel::none ? 1 : 0;
    if (is_worse) {
        alarm.worst = sample;
    }
    alarm.present = std::move(sample);
    // Whoever has seen it yellow has not seen it red.
    if (is_graver) {
        alarm.shelf.reset();
    }
    if (is_graver || is_news) {
        alarm.acknowledgement.reset();
        announce(alarm, "ALARM, now worse", now);
    }
    if (is_graver || is_news || (alarm.acknowledgement && alarm.is_normal())) {
        save(alarm, now);
    } else if (has_changed) {
        save_soon(alarm, now);
    }
}

void Alarms::save_soon(const Alarm& alarm, Now now) {
    if (unsaved_.empty()) {
        wake_by_(save_at_ = now.steady + std::chrono::seconds(1));
    }
    unsaved_.insert(alarm.name);
}

void Alarms::announce(const Alarm& alarm, std::string_view words, Now now) {
    // The log has a line for each change of a limits state already.
    if (alarm.name.kind != AlarmName::Kind::limits && messages_.admit(now.steady)) {
        log_.write({.level = Level::error,
                    .message = fmt::format("{}: {} is {}: {}{}", words, alarm.name.subject.text(), alarm.worst.state,
                                           accessors::plain_text(alarm.worst.value), messages_.note()),
                    .type = "alert"});
    }
}

Alarm& Alarms::get(const AlarmName& name) {
    const auto found = alarms_.find(name);
    if (found == alarms_.end()) {
        throw std::runtime_error("there is no alarm for " + accessors::printable(name.subject.text()));
    }
    return found->second;
}

void Alarms::acknowledge(const AlarmName& name, const std::string& user, std::string_view note, Now now) {
    if (note.size() > longest_note) {
        throw std::runtime_error(fmt::format("a note has at most {} bytes", longest_note));
    }
    Alarm& alarm = get(name);
    alarm.acknowledgement = {accessors::printable(user), accessors::printable(note, longest_note), now.wall};
    log_.write(
        {.message = fmt::format("the alarm of {} is acknowledged by {}{}{}", name.subject.text(),
                                alarm.acknowledgement->user, note.empty() ? "" : ": ", alarm.acknowledgement->note),
         .user = alarm.acknowledgement->user});
    save(alarm, now);
}

void Alarms::shelve(const AlarmName& name, Duration time, const std::string& user, Now now) {
    if (time < Duration::zero() || time > longest_shelf) {
        throw std::runtime_error("an alarm can be shelved for at most 7 days");
    }
    Alarm& alarm = get(name);
    const std::string maker = accessors::printable(user);
    alarm.shelf.reset();
    if (time > Duration::zero()) {
        alarm.shelf = {maker, now.wall, {now.wall.nanoseconds + time.count()}, now.steady + time};
        wake_by_(alarm.shelf->ends_at);
    }
    log_.write(
        {.message = fmt::format("the alarm of {} is {} by {}", name.subject.text(),
                                alarm.shelf ? fmt::format("shelved for {} s", to_seconds(time)) : "unshelved", maker),
         .user = maker});
    save(alarm, now);
}

void Alarms::advance(Now now) {
    for (auto& [name, alarm] : alarms_) {
        if (alarm.shelf && now.steady >= alarm.shelf->ends_at) {
            alarm.shelf.reset();
            save(alarm, now);
        } else if (alarm.shelf) {
            wake_by_(alarm.shelf->ends_at);
        }
    }
    if (!unsaved_.empty()) {
        now.steady >= save_at_ ? save_all(now) : wake_by_(save_at_);
    }
}

void Alarms::save_all(Now now) {
    while (!unsaved_.empty()) {
        save(alarms_.at(*unsaved_.begin()), now);
    }
}

void Alarms::save(const Alarm& alarm, Now now) {
    const AlarmName name = alarm.name;
    const bool has_ended = alarm.acknowledgement && alarm.is_normal();
    accessors::Value json = alarm.to_json();
    journal_.append_standing(fmt::format("{}{} {}", alarm_key_prefix, name.subject.text(), name_of(name.kind)), json,
                             now.wall, has_ended);
    journal_.flush();
    unsaved_.erase(name);
    if (has_ended) {
        alarms_.erase(name);
    }
    if (listener_) {
        json.member("ended") = has_ended;
        listener_(json);
    }
}

}  // namespace groundgate::gateway
