#include "gateway/commanding/interlocks.hpp"

#include <algorithm>
#include <cmath>

#include "accessors/text.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view interlock_prefix = "interlock ";
constexpr auto position_names = std::to_array<std::string_view>({"armed", "fired", "unknown"});

/// A rule's name is its item, its states and its command.
std::vector<std::string> without_states(const std::string& name) {
    constexpr std::size_t place_of_states = 3;
    std::vector<std::string> words = accessors::split_words(name);
    words.resize(std::max(words.size(), place_of_states + 1));
    words[place_of_states].clear();
    return words;
}

bool is_not_a_number(const targets::ItemLimits& limits) {
    const auto* number = limits.value->get_if<double>();
    return number != nullptr && std::isnan(*number);
}

/// Limits call NaN low, as COSMOS does, but it is on neither side. So it fires only an interlock that watches both.
bool is_for_any_red(const targets::InterlockRule& rule) {
    return std::ranges::count(rule.states, targets::LimitsState::red_low) > 0 &&
           std::ranges::count(rule.states, targets::LimitsState::red_high) > 0;
}

}  // namespace

Interlocks::Interlocks(Parts parts) : parts_(std::move(parts)) {
    parts_.history.listen(this, [this](const CommandHistory::Conclusion& conclusion) {
        if (!conclusion.note.interlock.empty()) {
            on_stage(conclusion.note, parts_.read_clock());
        }
    });
}

void Interlocks::use(std::span<const targets::InterlockRule> rules, Now now) {
    const bool is_start = !std::exchange(has_rules_been_given_, true);
    if (is_start) {
        parts_.journal.state().for_each_standing(
            interlock_prefix,
            [this](std::string_view name, const accessors::Value&) { interlocks_[std::string(name)]; });
    }
    for (auto& [name, interlock] : interlocks_) {
        interlock.rule = nullptr;
    }
    by_packet_.reset();
    std::vector<Interlock*> added;
    for (const targets::InterlockRule& rule : rules) {
        const auto [entry, is_new] = interlocks_.try_emplace(rule.name);
        Interlock& interlock = entry->second;
        if (is_new) {
            added.push_back(&interlock);
        }
        interlock.rule = &rule;
        auto& by_type = (by_packet_ ? *by_packet_ : by_packet_.emplace()).all();
        by_type[telemetry_type(rule.item.target, rule.item.packet)].push_back(&interlock);
    }
    if (is_start) {
        for (auto& [name, interlock] : interlocks_) {
            take_up(name, interlock, now);
        }
    }
    for (Interlock* interlock : added) {
        carry_over_edited(*interlock);
    }
    for (auto& [name, interlock] : interlocks_) {
        interlock.position = interlock.rule != nullptr ? interlock.position : Position::armed;
        save(name, interlock, now);
    }
    std::erase_if(interlocks_, [](const auto& entry) { return entry.second.rule == nullptr; });
}

void Interlocks::take_up(const std::string& name, Interlock& interlock, Now now) {
    const JournalState& state = parts_.journal.state();
    const accessors::Value json = state.find_standing(std::string(interlock_prefix) + name);
    const auto* position = std::ranges::find(position_names, json["position"].text());
    interlock.position =
        position != position_names.end() ? static_cast<Position>(position - position_names.begin()) : Position::armed;
    if (state.has_lost_records) {
        interlock.position = Position::unknown;
    }
    interlock.was_found_tripped = interlock.position == Position::fired;
    if (json["is_under_way"].is_true()) {
        raise(name, "NOT_CONFIRMED", "the gateway stopped before the fate of its command was known", now);
    }
}

/// A line whose states were edited is the same interlock, and must not send its command again.
void Interlocks::carry_over_edited(Interlock& interlock) const {
    const std::string item = interlock.rule->item.text() + ' ';
    for (auto other = interlocks_.lower_bound(item); other != interlocks_.end() && other->first.starts_with(item);
         ++other) {
        if (other->second.rule == nullptr && other->second.position == Position::fired &&
            without_states(other->first) == without_states(interlock.rule->name)) {
            interlock.position = Position::fired;
            interlock.was_found_tripped = true;
        }
    }
}

std::size_t Interlocks::count_tripped() const {
    return static_cast<std::size_t>(
        std::ranges::count_if(interlocks_, [](const auto& entry) { return entry.second.position == Position::fired; }));
}

void Interlocks::observe(const ReceivedPacket& received) {
    if (by_packet_ && received.limits != nullptr && received.is_live()) {
        for (Interlock* interlock : entry_for(*by_packet_, received)) {
            check(*interlock, received);
        }
    }
}

void Interlocks::check(Interlock& interlock, const ReceivedPacket& received) {
    const targets::InterlockRule& rule = *interlock.rule;
    const targets::ItemLimits limits = received.limits_of(rule.item.item);
    if (limits.item == nullptr || limits.value->is_null() || (is_not_a_number(limits) && !is_for_any_red(rule))) {
        note_blindness(interlock, limits, received.now());
        return;
    }
    interlock.is_blind = false;
    if (!limits.is_judged()) {
        return;
    }
    // Act only if the item's limits state and this packet's own value agree. They differ while persistence delays a
    // change of state, and when a stored or an injected packet has changed the state.
    const bool has_level = std::ranges::count(rule.levels, limits.level()) > 0;
    const bool by_sample = has_level || std::ranges::count(rule.states, limits.sample) > 0;
    const bool by_state = std::ranges::count(rule.states, limits.state) > 0 ||
                          (!rule.levels.empty() && is_alarm(limits.state) && (has_level || !is_alarm(limits.sample)));
    if (by_sample != by_state) {
        return;
    }
    if (std::exchange(interlock.was_found_tripped, false) && by_state) {
        parts_.log.warn(
            "ON_LIMIT {} was tripped before the restart or reload, so it is not sent until its item has left that "
            "state",
            accessors::printable(rule.name, 1000));
    }
    if (interlock.position == (by_state ? Position::fired : Position::armed)) {
        return;
    }
    const Position earlier = std::exchange(interlock.position, by_state ? Position::fired : Position::armed);
    if (by_state && earlier == Position::unknown) {
        raise(rule.name, "NOT_SENT", "it may have fired just before the journal lost its last records", received.now());
    }
    // If the command from its last firing is still waiting for the link, no second one is sent.
    if (by_state && earlier == Position::armed && !interlock.is_sending) {
        fire(interlock, received.reception.time);
    } else {
        save(rule.name, interlock, received.now());
    }
}

void Interlocks::note_blindness(Interlock& interlock, const targets::ItemLimits& limits, Now now) {
    if (std::exchange(interlock.is_blind, true)) {
        return;
    }
    if (limits.item == nullptr) {
        parts_.log.warn("ON_LIMIT {} cannot fire while the limits of its item are disabled",
                        accessors::printable(interlock.rule->name, 1000));
        return;
    }
    // A value that is unreadable on and off must not fill the journal. So the alarm is raised again only once the last
    // one has closed.
    const bool is_open = parts_.alarms.all().contains({interlock.rule->item, AlarmName::Kind::interlock});
    if (!std::exchange(interlock.has_told_of_blindness, true) || !is_open) {
        raise(interlock.rule->name, "UNREADABLE", "its item could not be read, so it could not fire", now);
    }
}

void Interlocks::fire(Interlock& interlock, Instant reached_at) {
    const targets::InterlockRule& rule = *interlock.rule;
    const Now now = parts_.read_clock();
    ++times_fired_;
    interlock.is_sending = true;
    save(rule.name, interlock, now);
    CommandOrder order;
    order.request = rule.command;
    order.hazardous_check = !rule.may_be_hazardous;
    order.username = "interlock on " + rule.item.text();
    order.reached_at = reached_at;
    order.interlock = rule.name;
    parts_.dispatcher.admit(order, now, [this, name = rule.name](const CommandNote&) {
        if (const auto own = interlocks_.find(name); own != interlocks_.end()) {
            own->second.is_sending = false;
            save(name, own->second, parts_.read_clock());
        }
        // The journal is synced only now, so that the command did not have to wait for the disk.
        parts_.journal.sync([](const std::string&) {});
    });
    parts_.queues.hold_for(rule, now);
    if (interlock.is_sending && on_fired_) {
        on_fired_();
    }
}

void Interlocks::on_stage(const CommandNote& note, Now now) {
    const Stage stage = note.outcome.stage;
    if (note.outcome.is_written()) {
        parts_.log.warn("ON_LIMIT {} has fired", accessors::printable(note.interlock, 1000));
    }
    if (note.outcome.is_setback()) {
        raise(note.interlock,
              stage == Stage::refused  ? "NOT_SENT"
              : stage == Stage::failed ? "FAILED"
                                       : "NOT_CONFIRMED",
              describe_outcome(note.outcome), now);
    }
    if (const auto own = interlocks_.find(note.interlock); own != interlocks_.end()) {
        if (!note.is_over()) {
            own->second.verifying.insert(note.id);
        } else {
            own->second.verifying.erase(note.id);
        }
        save(note.interlock, own->second, now);
    }
}

void Interlocks::raise(const std::string& name, std::string state, std::string_view problem, Now now) {
    std::vector<std::string> words = accessors::split_words(name);
    words.resize(std::max<std::size_t>(words.size(), 3));
    parts_.alarms.report_incident({{words[0], words[1], words[2]}, AlarmName::Kind::interlock}, std::move(state),
                                  fmt::format("ON_LIMIT {}: {}", name, problem), now);
}

void Interlocks::save(const std::string& name, const Interlock& interlock, Now now) {
    const std::string key = std::string(interlock_prefix) + name;
    const bool is_under_way = interlock.is_sending || !interlock.verifying.empty();
    const bool is_at_rest = interlock.position == Position::armed && !is_under_way;
    const accessors::Value json = accessors::Object{
        {"position", position_names[static_cast<std::size_t>(interlock.position)]}, {"is_under_way", is_under_way}};
    const accessors::Value kept = parts_.journal.state().find_standing(key);
    if (kept.is_null() ? !is_at_rest : is_at_rest || !(kept == json)) {
        parts_.journal.append_standing(key, json, now.wall, is_at_rest);
        // While its command is being sent, the flush of that command's own record writes this one too.
        if (!interlock.is_sending) {
            parts_.journal.flush();
        }
    }
}

}  // namespace groundgate::gateway
