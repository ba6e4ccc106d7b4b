#include "gateway/commanding/target_queues.hpp"

#include <algorithm>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/links/packet_lookup.hpp"
#include "targets/commands/command_text.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::string_view queued_prefix = "queued ";
constexpr std::string_view queue_prefix = "queue ";
constexpr std::string_view last_entry_key = "last_queue_entry";

/// With zeros in front, so that the keys are in the order of the entries.
std::string key_of(const QueueEntry& entry) {
    return fmt::format("{}{:020}", queued_prefix, entry.id);
}

std::size_t size_of(const QueueEntry& entry) {
    return accessors::to_json(entry.request.parameters).size() + entry.text.size();
}

std::string time_in_words(accessors::Time time) {
    return time_text(time, accessors::TimeStyle::iso);
}

}  // namespace

TargetQueues::TargetQueues(Parts parts) : parts_(std::move(parts)) {
    const JournalState& state = parts_.journal.state();
    state.for_each_standing(last_entry_key, [this](std::string_view, const accessors::Value& id) {
        last_id_ = static_cast<std::uint64_t>(id.integer());
    });
    state.for_each_standing(queued_prefix, [this](std::string_view, const accessors::Value& json) {
        QueueEntry entry = QueueEntry::from_json(json);
        bytes_ += size_of(entry);
        queues_[entry.request.target_name].entries.push_back(std::move(entry));
    });
    state.for_each_standing(queue_prefix, [this](std::string_view target, const accessors::Value& json) {
        Queue& queue = queues_[std::string(target)];
        queue.user = json["user"].text();
        queue.has_failed = json["released"].is_true() || json["has_failed"].is_true();
        queue.why_held = json["released"].is_true() ? "the gateway was restarted" : json["why_held"].text();
    });
    parts_.history.listen(this, [this](const CommandHistory::Conclusion& conclusion) {
        if (conclusion.note.queue_entry != 0) {
            on_stage(conclusion.note, parts_.read_clock());
        }
    });
}

void TargetQueues::finish_restart(Now now) {
    for (auto& [target, queue] : queues_) {
        for (QueueEntry& entry : queue.entries) {
            if (entry.state == QueueEntry::State::sending) {
                set_state(entry, QueueEntry::State::in_doubt, now);
            }
        }
    }
}

Safeguards::Objection TargetQueues::check_room(const QueueEntry& entry, const targets::BuiltCommand& built) const {
    const auto queue = queues_.find(entry.request.target_name);
    if (built.definition->has_secrets()) {
        return Outcome::refused(Refusal::invalid,
                                "Not queued: it has an OBFUSCATE parameter, and a secret is never kept in the journal");
    }
    if (size_of(entry) > most_entry_bytes) {
        return Outcome::refused(Refusal::invalid,
                                fmt::format("Not queued: its parameters take over {} bytes", most_entry_bytes));
    }
    if ((queue != queues_.end() && queue->second.entries.size() >= most_entries) ||
        bytes_ + size_of(entry) > most_bytes) {
        return Outcome::refused(Refusal::queue_full,
                                fmt::format("Not queued: a queue has at most {} commands, and all together {} MiB",
                                            most_entries, most_bytes >> 20));
    }
    if (entry.has_expired(entry.added) || (entry.not_before && entry.has_expired(*entry.not_before))) {
        return Outcome::refused(Refusal::expired, fmt::format("Not queued: it would expire at {}, before it could go",
                                                              time_in_words(*entry.expires)));
    }
    const std::string obstacle = parts_.history.obstacle();
    return obstacle.empty() ? Safeguards::Objection()
                            : Outcome::refused(Refusal::cannot_journal, "Not queued: " + obstacle);
}

const QueueEntry& TargetQueues::add(const CommandOrder& order, const Times& times, Now now) {
    Command command;
    QueueEntry entry;
    Safeguards::Objection objection = parts_.dispatcher.check_ahead(order, command, now);
    if (!objection) {
        entry.id = last_id_ + 1;
        entry.request = order.request;
        entry.text = accessors::printable(
            describe_request(*command.built.definition,
                             with_parameters(order.request, altered_parameters(command.built, order.request))),
            4000);
        entry.user = accessors::printable(order.username);
        entry.added = now.wall;
        entry.not_before = times.not_before;
        entry.expires = times.expires;
        entry.is_confirmed = command.built.hazard.has_value();
        entry.waivers = command.waivers;
        entry.note_build(command.built);
        objection = check_room(entry, command.built);
    }
    if (objection) {
        parts_.dispatcher.refuse(order, *objection, now);
        throw std::runtime_error(describe_outcome(*objection) +
                                 (objection->refusal == Refusal::hazardous ? ". To queue it, add --confirm" : ""));
    }
    parts_.journal.append_standing(std::string(last_entry_key), last_id_ = entry.id, now.wall);
    parts_.journal.append_standing(key_of(entry), entry.to_json(), now.wall);
    parts_.journal.flush();
    parts_.log.write(
        {.message = fmt::format("queued as {} by {}: {}", entry.id, entry.user, entry.text), .user = entry.user});
    bytes_ += size_of(entry);
    return queues_[order.request.target_name].entries.emplace_back(std::move(entry));
}

QueueEntry TargetQueues::remove(const std::string& target, std::uint64_t id, const std::string& user, Now now) {
    Queue& queue = queues_[target];
    const auto found = std::ranges::find(queue.entries, id, &QueueEntry::id);
    if (found == queue.entries.end()) {
        throw std::runtime_error(fmt::format("the queue of {} has no entry {}", target, id));
    }
    if (found->state == QueueEntry::State::sending) {
        throw std::runtime_error(fmt::format("entry {} is being sent; hold the queue to stop it", id));
    }
    QueueEntry entry = *found;
    const std::string maker = accessors::printable(user);
    drop(queue, id, "removed by " + maker, now);
    parts_.log.write({.message = fmt::format("removed from the queue by {}: {}", maker, entry.text), .user = maker});
    if (queue.entries.empty() && !queue.is_released) {
        hold(target, queue, "it is empty", false, now);
    }
    parts_.wake_by(now.steady);
    return entry;
}

void TargetQueues::release(const std::string& target, const std::string& user, Now now) {
    const auto found = queues_.find(target);
    if (found == queues_.end() || (found->second.entries.empty() && found->second.under_way == 0)) {
        throw std::runtime_error(fmt::format("the queue of {} is empty", accessors::printable(target)));
    }
    Queue& queue = found->second;
    if (const auto doubtful = std::ranges::find(queue.entries, QueueEntry::State::in_doubt, &QueueEntry::state);
        doubtful != queue.entries.end()) {
        throw std::runtime_error(
            fmt::format("entry {} may have been sent just as the gateway stopped; check the instrument, and remove it",
                        doubtful->id));
    }
    queue.is_released = true;
    queue.has_failed = false;
    queue.why_held.clear();
    queue.user = accessors::printable(user);
    save_state(target, queue, now);
    parts_.log.write({.message = fmt::format("the queue of {} is released by {}", target, queue.user), .user = user});
    parts_.wake_by(now.steady);
}

void TargetQueues::hold(const std::string& target, const std::string& user, Now now) {
    if (const auto found = queues_.find(target); found != queues_.end() && found->second.is_released) {
        hold(target, found->second, "held by " + accessors::printable(user), false, now);
        parts_.dispatcher.review(now);
    }
}

void TargetQueues::hold(const std::string& target, Queue& queue, std::string why, bool has_failed, Now now) {
    const bool was_released = std::exchange(queue.is_released, false);
    queue.why_held = std::move(why);
    queue.has_failed = has_failed;
    save_state(target, queue, now);
    if (was_released) {
        parts_.log.write({.level = has_failed ? Level::error : Level::info,
                          .message = fmt::format("the queue of {} is held: {}", target, queue.why_held)});
    }
    if (queue.under_way != 0) {
        *queue.is_withdrawn = true;
    }
}

void TargetQueues::hold_for(const targets::InterlockRule& interlock, Now now) {
    const auto found = queues_.find(interlock.command.target_name);
    const auto could_undo = [&interlock](const QueueEntry& entry) {
        return entry.request.command_name == interlock.command.command_name;
    };
    if (found != queues_.end() && found->second.is_released && std::ranges::any_of(found->second.entries, could_undo)) {
        hold(found->first, found->second, fmt::format("it could undo ON_LIMIT {}, which has fired", interlock.name),
             true, now);
    }
}

void TargetQueues::stop(Now now) {
    for (auto& [target, queue] : queues_) {
        if (queue.is_released) {
            hold(target, queue, "the gateway was stopped", true, now);
        }
    }
}

void TargetQueues::advance(Now now) {
    for (auto& [target, queue] : queues_) {
        if (queue.is_released && queue.under_way == 0) {
            take_next(target, queue, now);
        }
    }
}

void TargetQueues::take_next(const std::string& target, Queue& queue, Now now) {
    if (queue.entries.empty()) {
        hold(target, queue, "all its commands have gone", false, now);
        return;
    }
    QueueEntry& entry = queue.entries.front();
    if (entry.not_before && now.wall.nanoseconds < entry.not_before->nanoseconds) {
        // The time is on the wall clock, which can be set meanwhile.
        const Duration left(entry.not_before->nanoseconds - now.wall.nanoseconds);
        parts_.wake_by(now.steady + std::min<Duration>(left, std::chrono::seconds(1)));
        return;
    }
    queue.under_way = entry.id;
    queue.under_way_text = entry.text;
    queue.is_withdrawn = std::make_shared<bool>(false);
    // This must be on the disk first. Otherwise a power cut could leave a command in the queue that has been sent.
    set_state(entry, QueueEntry::State::sending, now);
    parts_.journal.sync([this, target](const std::string& problem) { send_first(target, problem); });
}

CommandOrder TargetQueues::order_for(const Queue& queue, const QueueEntry& entry) const {
    CommandOrder order;
    order.request = entry.request;
    order.is_manual = true;
    order.hazardous_check = !entry.is_confirmed;
    order.username = entry.user == queue.user ? entry.user : fmt::format("{}, released by {}", entry.user, queue.user);
    order.waivers = entry.waivers;
    order.queue_entry = entry.id;
    order.is_withdrawn = queue.is_withdrawn;
    return order;
}

void TargetQueues::send_first(const std::string& target, const std::string& problem) {
    const Now now = parts_.read_clock();
    const Queue& queue = queues_.at(target);
    const QueueEntry& entry = queue.entries.front();
    CommandOrder order = order_for(queue, entry);
    // A waiver is of one precondition, and lapses if that has been changed.
    const targets::Packet* definition =
        labelled_packet(*parts_.definitions->catalog, {.target = target, .packet = entry.request.command_name},
                        targets::PacketKind::command);
    std::erase_if(order.waivers, [definition](const std::string& text) {
        return text != validator_waiver &&
               (definition == nullptr ||
                std::ranges::count(definition->constraints, text, &targets::CommandCheck::text) == 0);
    });
    Command command;
    Safeguards::Objection objection;
    if (!problem.empty()) {
        objection = Outcome::refused(Refusal::cannot_journal, "Not sent: it cannot be journaled: " + problem);
    } else if (entry.has_expired(now.wall)) {
        objection = Outcome::refused(Refusal::expired, "Not sent: it expired at " + time_in_words(*entry.expires));
    } else if (!parts_.dispatcher.check_ahead(order, command, now) && !entry.is_same_build(command.built)) {
        objection = Outcome::refused(Refusal::redefined, "Not sent: its definition was changed after it was queued");
    }
    if (entry.expires) {
        order.expires_at = now.steady + Duration(entry.expires->nanoseconds - now.wall.nanoseconds);
    }
    objection ? parts_.dispatcher.refuse(order, *objection, now) : parts_.dispatcher.admit(order, now, nullptr);
}

void TargetQueues::on_stage(const CommandNote& note, Now now) {
    Queue& queue = queues_[note.target];
    const Outcome& outcome = note.outcome;
    const bool is_first = !queue.entries.empty() && queue.entries.front().id == note.queue_entry &&
                          queue.entries.front().state == QueueEntry::State::sending;
    if (is_first && outcome.stage == Stage::refused && outcome.refusal != Refusal::expired) {
        set_state(queue.entries.front(), QueueEntry::State::waiting, now);
    } else if (is_first) {
        drop(queue, note.queue_entry, name_of(outcome.stage), now);
    }
    if (queue.under_way == note.queue_entry && note.is_over()) {
        queue.under_way = 0;
        parts_.wake_by(now.steady);
    }
    // If the queue is already held because this entry was uncertain, a verifier that saw nothing adds no news. The
    // first reason stays.
    const bool is_no_news = outcome.is_verification() && !outcome.is_evidence() && !queue.is_released &&
                            queue.has_failed && queue.why_held.starts_with(fmt::format("entry {},", note.queue_entry));
    if (outcome.is_setback() && outcome.refusal != Refusal::withdrawn && !is_no_news) {
        hold(note.target, queue,
             fmt::format("entry {}, {}: {}", note.queue_entry, note.text, describe_outcome(outcome)), true, now);
    }
}

void TargetQueues::set_state(QueueEntry& entry, QueueEntry::State state, Now now) {
    entry.state = state;
    parts_.journal.append_standing(key_of(entry), entry.to_json(), now.wall);
    parts_.journal.flush();
}

void TargetQueues::drop(Queue& queue, std::uint64_t id, std::string_view why, Now now) {
    const auto entry = std::ranges::find(queue.entries, id, &QueueEntry::id);
    accessors::Value last = entry->describe();
    last.member("state") = why;
    parts_.journal.append_standing(key_of(*entry), std::move(last), now.wall, true);
    parts_.journal.flush();
    bytes_ -= std::min(bytes_, size_of(*entry));
    queue.entries.erase(entry);
}

void TargetQueues::save_state(const std::string& target, const Queue& queue, Now now) {
    parts_.journal.append_standing(std::string(queue_prefix) + target,
                                   accessors::Object{{"released", queue.is_released},
                                                     {"user", queue.user},
                                                     {"why_held", queue.why_held},
                                                     {"has_failed", queue.has_failed}},
                                   now.wall);
    parts_.journal.flush();
}

}  // namespace groundgate::gateway
