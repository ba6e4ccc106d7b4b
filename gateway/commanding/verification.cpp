#include "gateway/commanding/verification.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/commanding/validators.hpp"

namespace groundgate::gateway {
namespace {

/// Only a backstop: the validator's own time limits run out sooner, and give a better reason.
constexpr Duration validator_window = Validators::post_check_limit + 2 * Validators::pre_check_limit;

}  // namespace

Duration longest_window(const targets::Packet& command) {
    double seconds = command.pus ? std::max(command.pus->acceptance_seconds, command.pus->completion_seconds) : 0;
    seconds = command.runs_validator ? std::max(seconds, to_seconds(validator_window)) : seconds;
    for (const targets::CommandCheck& check : command.verifiers) {
        seconds = std::max(seconds, check.latest_seconds);
    }
    return from_seconds(seconds);
}

bool Verification::Watch::is_in_doubt() const {
    const std::shared_ptr<const Verification> other = earlier.lock();
    return other && !other->has_ended();
}

Verification::Verification(const Command& command)
    : definitions_(command.definitions), definition_(*command.built.definition) {
    for (const targets::CommandCheck& check : definition_.verifiers) {
        Watch& watch = watches_.emplace_back(Watch{check.kind, &check, from_seconds(check.latest_seconds)});
        watch.readings = check.condition->first_readings(definition_, command.built.bytes, command.built.unconverted);
        watch.is_ignored.resize(watch.readings.size());
    }
    if (command.validation) {
        watches_.push_back(
            {.kind = Kind::completed, .check = nullptr, .latest = validator_window, .is_validator = true});
    }
    if (const auto& pus = definition_.pus) {
        request_id_ = RequestId::at_start_of(command.built.bytes);
        watches_.push_back({Kind::failed, nullptr, {}});
        for (const auto& [kind, seconds] :
             {std::pair(Kind::accepted, pus->acceptance_seconds), {Kind::completed, pus->completion_seconds}}) {
            if (seconds > 0) {
                watches_.push_back({kind, nullptr, from_seconds(seconds)});
            }
        }
    }
}

void Verification::start(Instant now) {
    written_at_ = now;
    lacked_baseline_ = std::ranges::any_of(counters(), [](const Counter& counter) {
        return counter.reading().before.is_null() && !counter.operand().step->is_arrival;
    });
}

void Verification::note_frame(Instant now) {
    if (!written_at_) {
        start(now);
        return;
    }
    written_at_ = now;
    if (has_ended_ || std::ranges::any_of(watches_, [](const Watch& watch) { return !watch.evidence.empty(); })) {
        stages_.clear();
        accepted_at_.reset();
        has_ended_ = has_evidence_ = ended_well_ = false;
        end(Stage::unknown, "a verifier held or ran out before its last frame had gone");
    }
}

void Verification::stop_awaiting_clcw(bool is_acknowledged, Instant now) {
    awaits_clcw_ = false;
    clcw_settled_at_ = now;
    const bool has_failed = !stages_.empty() && stages_.back().stage == Stage::failed;
    if (!is_acknowledged && !has_failed && !has(Kind::accepted) && !comparisons().empty()) {
        stages_.clear();
        has_ended_ = has_evidence_ = ended_well_ = false;
        end(Stage::unknown, "its verifiers only compare values, and so could pass though it never arrived");
    }
    // With nothing else to watch for, acceptance is the end.
    if (accepted_at_ && !has_ended_) {
        has_ended_ = ended_well_ = !has(Kind::completed) && deadline() <= now;
    }
}

bool Verification::start_again() {
    if (!awaits_clcw_ || std::ranges::all_of(watches_, [](const Watch& watch) { return watch.evidence.empty(); })) {
        return false;
    }
    for (Watch& watch : watches_) {
        watch.evidence.clear();
    }
    stages_.clear();
    accepted_at_.reset();
    has_ended_ = has_evidence_ = ended_well_ = false;
    doubt_ = "what telemetry showed came before COP-1 last sent the command, so it may have had another cause";
    return true;
}

bool Verification::has(Kind kind) const {
    return std::ranges::count(watches_, kind, &Watch::kind) > 0;
}

Instant Verification::start_of(const Watch& watch) const {
    const bool follows_acceptance =
        watch.kind != Kind::accepted && watch.check != nullptr && !watch.check->counts_from_release;
    if (follows_acceptance && has(Kind::accepted)) {
        return accepted_at_.value_or(Instant::max());
    }
    return *written_at_;
}

Instant Verification::end_of(const Watch& watch) const {
    const Instant start = std::max(start_of(watch), clcw_settled_at_);
    return awaits_clcw_ || start == Instant::max() || watch.latest == Duration::zero() ? Instant::max()
                                                                                       : start + watch.latest;
}

bool Verification::is_in_window(const Watch& watch, Instant time) const {
    const double earliest = watch.check != nullptr ? watch.check->earliest_seconds : 0;
    return time <= end_of(watch) && (earliest <= 0 || time - from_seconds(earliest) >= start_of(watch));
}

Instant Verification::deadline() const {
    if (awaits_clcw_) {
        return Instant::max();
    }
    Instant acceptance = Instant::min();
    Instant completion = Instant::max();
    Instant failure = *written_at_;
    for (const Watch& watch : watches_) {
        if (watch.kind == Kind::accepted) {
            acceptance = std::max(acceptance, end_of(watch));
        } else if (watch.kind == Kind::completed && watch.evidence.empty()) {
            completion = std::min(completion, end_of(watch));
        } else if (watch.kind == Kind::failed && watch.latest > Duration::zero()) {
            failure = std::max(failure, end_of(watch));
        }
    }
    return has(Kind::accepted) && !accepted_at_ ? std::min(acceptance, completion)
           : has(Kind::completed)               ? completion
                                                : failure;
}

void Verification::observe(const ReceivedPacket& received) {
    const Instant time = received.reception.time;
    if (!written_at_ || has_ended_ || time < *written_at_) {
        return;
    }
    if (time > deadline()) {
        expire();
        return;
    }
    for (Watch& watch : watches_) {
        if (watch.check == nullptr) {
            continue;
        }
        const targets::Condition& condition = *watch.check->condition;
        bool has_news = false;
        for (std::size_t index = 0; index < condition.operands.size(); ++index) {
            const targets::Operand& operand = condition.operands[index];
            for (const targets::ItemName& source : operand.sources) {
                if (source.is_of(received.packet) && !watch.is_ignored[index]) {
                    operand.update(watch.readings[index], received.read(source.item, operand.is_raw));
                    has_news = true;
                }
            }
        }
        if (!has_news || !is_in_window(watch, time)) {
            continue;
        }
        const bool holds = condition.holds(watch.readings);
        if (!holds) {
            watch.earlier.reset();
        }
        watch.was_in_doubt = holds && watch.is_in_doubt();
        if (holds && !watch.was_in_doubt) {
            watch.evidence =
                watch.evidence.empty() || !condition.reads_event
                    ? fmt::format("{} (packet {})", condition.describe(watch.readings), received.record.count)
                    : watch.evidence;
        } else if (has(Kind::accepted) && !accepted_at_ && !condition.reads_event) {
            // A comparison that held before acceptance, and no longer does, was about the state before the command
            // arrived.
            watch.evidence.clear();
        }
    }
    judge(time);
}

void Verification::observe(const PusReport& report, Instant now) {
    if (!written_at_ || has_ended_ || now < *written_at_ || report.request != request_id_) {
        return;
    }
    if (now > deadline()) {
        expire();
        return;
    }
    for (Watch& watch : watches_) {
        // A report of completion stands in for one of acceptance that was lost.
        const bool is_shown = report.meaning == PusReport::Meaning::failed      ? watch.kind == Kind::failed
                              : report.meaning == PusReport::Meaning::completed ? watch.kind != Kind::failed
                                                                                : watch.kind == Kind::accepted;
        if (watch.check == nullptr && !watch.is_validator && is_shown) {
            watch.evidence = report.evidence;
        }
    }
    judge(now);
}

void Verification::observe(Outcome verdict, Instant now) {
    if (verdict.stage != Stage::completed) {
        end(verdict.stage, std::move(verdict.reason));
    } else if (!has_ended_) {
        std::ranges::find_if(watches_, &Watch::is_validator)->evidence = std::move(verdict.reason);
        judge(now);
    }
}

void Verification::judge(Instant now) {
    const auto evidence_of = [this](Kind kind) {
        std::vector<std::string> parts;
        for (const Watch& watch : watches_) {
            if (watch.kind == kind && !watch.evidence.empty()) {
                parts.push_back(watch.evidence);
            }
        }
        return accessors::join(parts, "; ");
    };
    const auto is_owed = [](const Watch& watch) { return watch.kind == Kind::completed && watch.evidence.empty(); };
    if (std::string failure = evidence_of(Kind::failed); !failure.empty()) {
        has_evidence_ = true;
        end(Stage::failed, std::move(failure));
        return;
    }
    if (std::string acceptance = accepted_at_ ? "" : evidence_of(Kind::accepted); !acceptance.empty()) {
        accepted_at_ = now;
        has_evidence_ = true;
        stages_.push_back({.stage = Stage::accepted, .reason = std::move(acceptance)});
        has_ended_ = ended_well_ = !has(Kind::completed) && deadline() <= now;
    }
    if ((accepted_at_ || !has(Kind::accepted)) && has(Kind::completed) && std::ranges::none_of(watches_, is_owed)) {
        has_evidence_ = ended_well_ = true;
        end(Stage::completed, evidence_of(Kind::completed));
    }
}

std::string Verification::explain_lapse(const Watch& watch) const {
    const std::string start = fmt::format("not {} within {} s", watch.kind == Kind::accepted ? "accepted" : "completed",
                                          to_seconds(watch.latest));
    if (watch.check == nullptr) {
        return fmt::format(
            "{}: {}", start,
            watch.is_validator ? "its validator did not answer" : "no such report of PUS service 1 came");
    }
    return fmt::format("{}: '{}' did not hold: {}{}", start, accessors::printable(watch.check->text, 500),
                       watch.check->condition->describe(watch.readings),
                       lacked_baseline_ && !accepted_at_ ? "; there was no live value from before the command" : "");
}

void Verification::expire() {
    const Instant due = deadline();
    const auto lapsed = std::ranges::find_if(watches_, [&](const Watch& watch) {
        const bool is_awaited = watch.kind == Kind::completed || (watch.kind == Kind::accepted && !accepted_at_);
        return is_awaited && watch.evidence.empty() && end_of(watch) == due;
    });
    const auto is_deaf = [](const Watch& watch) {
        return watch.kind == Kind::failed && watch.check != nullptr && !watch.check->condition->reads_event &&
               std::ranges::any_of(watch.check->condition->operands, [&](const targets::Operand& operand) {
                   return operand.step && !operand.step->is_arrival &&
                          watch.readings[&operand - watch.check->condition->operands.data()].value.is_null();
               });
    };
    if (!doubt_.empty()) {
        end(Stage::unknown, doubt_);
    } else if (lapsed != watches_.end() && lapsed->was_in_doubt) {
        end(Stage::unknown, fmt::format("'{}' held all along, while an earlier command could still change that",
                                        accessors::printable(lapsed->check->text, 500)));
    } else if (lapsed != watches_.end()) {
        end(Stage::timed_out, explain_lapse(*lapsed));
    } else if (!accepted_at_ && (lacked_baseline_ || std::ranges::any_of(watches_, is_deaf))) {
        // Silence is no sign that all went well.
        end(Stage::unknown, "the counter that would show a failure had no live value before it, or none after");
    } else {
        ended_well_ = true;
        end(Stage::no_failure, fmt::format("none was seen within {:.3g} s", to_seconds(due - *written_at_)));
    }
}

void Verification::end(Stage stage, std::string reason) {
    if (!std::exchange(has_ended_, true)) {
        stages_.push_back({.stage = stage, .reason = std::move(reason)});
    }
}

void Verification::give_up(const targets::ItemName& counter, const std::string& doubt) {
    for (const Counter& own : counters()) {
        if (std::ranges::count(own.operand().sources, counter) > 0 && !own.operand().has_stepped(own.reading())) {
            own.watch.is_ignored[own.index] = true;
            doubt_ = needs_counters_of(own.watch) ? doubt : doubt_;
        }
    }
}

std::vector<Verification::Counter> Verification::counters() {
    std::vector<Counter> found;
    for (Watch& watch : watches_) {
        for (std::size_t index = 0; index < watch.readings.size(); ++index) {
            if (const Counter counter{watch, index}; counter.operand().step) {
                found.push_back(counter);
            }
        }
    }
    return found;
}

std::vector<Verification::Watch*> Verification::comparisons() {
    std::vector<Watch*> found;
    for (Watch& watch : watches_) {
        if (watch.kind == Kind::completed && watch.check != nullptr && !watch.check->condition->reads_event) {
            found.push_back(&watch);
        }
    }
    return found;
}

bool Verification::needs_counters_of(const Watch& watch) const {
    // Once a command is accepted, a step in a counter of rejections is no longer about it. The exception is a FAILED_IF
    // with a window of its own.
    const bool outlasts_acceptance =
        watch.kind == Kind::completed || (watch.kind == Kind::failed && watch.latest > Duration::zero());
    return !has_ended_ && (!accepted_at_ || outlasts_acceptance);
}

std::vector<targets::ItemName> Verification::sources() const {
    std::vector<targets::ItemName> names;
    for (const targets::CommandCheck& check : definition_.verifiers) {
        for (const targets::Operand& operand : check.condition->operands) {
            names.insert(names.end(), operand.sources.begin(), operand.sources.end());
        }
    }
    return names;
}

}  // namespace groundgate::gateway
