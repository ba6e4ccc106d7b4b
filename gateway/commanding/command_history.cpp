#include "gateway/commanding/command_history.hpp"

#include <algorithm>

#include "accessors/json_writer.hpp"

namespace groundgate::gateway {

void CommandHistory::conclude_interrupted(Now now) {
    for (CommandNote& note : journal_.take_interrupted_commands()) {
        const Stage last = note.outcome.stage;
        const bool awaited_clcw = std::exchange(note.awaits_clcw, false);
        if (last == Stage::admitted) {
            record(note, Outcome::refused(Refusal::stopped, "Not sent: the gateway stopped while it waited"), now);
        } else if (!note.outcome.is_final()) {
            record(note,
                   last == Stage::released ? Outcome::uncertain("the gateway stopped while it was being written")
                                           : Outcome::unanswered("before the gateway stopped"),
                   now);
        } else if (awaited_clcw) {
            record(note, Outcome::uncertain("the gateway stopped before the spacecraft had acknowledged it"), now);
        }
        if (std::exchange(note.is_verifying, false)) {
            record(note, {.stage = Stage::unknown, .reason = "the gateway stopped while it was being verified"}, now);
        }
    }
}

void CommandHistory::record(CommandNote& note, Outcome outcome, Now now) {
    const bool is_new = note.id == 0;
    note.id = is_new ? journal_.state().last_command + 1 : note.id;
    note.outcome = std::move(outcome);
    bool is_recorded = true;
    if (is_new && note.outcome.stage == Stage::refused) {
        is_recorded = journal_.append_refusal(note, now.wall);
    } else {
        journal_.append_command(note, now.wall);
    }
    if (note.outcome.is_final()) {
        journal_.flush();
        announce(note, is_recorded, now);
    }
}

void CommandHistory::record_written(CommandNote& note, Now now) {
    note.outcome = {.stage = Stage::written};
    journal_.append_command(note, now.wall);
}

void CommandHistory::announce_written(const CommandNote& note, Now now) {
    journal_.flush();
    announce(note, true, now);
}

void CommandHistory::conclude(CommandNote note, Outcome outcome, Now now, const CommandDone& done) {
    record(note, std::move(outcome), now);
    if (done) {
        done(note);
    }
}

void CommandHistory::announce(const CommandNote& note, bool is_recorded, Now now) {
    constexpr std::size_t most_kept = 200;
    const std::uint64_t number = recent_.empty() ? 1 : recent_.back().number + 1;
    // The oldest lends its strings to the newest, which spares a burst their allocation.
    recent_.push_back(recent_.size() < most_kept ? Conclusion() : std::move(recent_.front()));
    if (recent_.size() > most_kept) {
        recent_.pop_front();
    }
    recent_.back().number = number;
    recent_.back().time = now.wall;
    recent_.back().note = note;
    if (note.outcome.is_verification()) {
        ++counters_.verified[note.outcome.stage];
    }
    if (note.outcome.is_setback()) {
        log_setback(note, is_recorded, now);
    }
    for (const auto& [owner, listener] : listeners_) {
        listener(recent_.back());
    }
}

void CommandHistory::log_setback(const CommandNote& note, bool is_recorded, Now now) {
    const bool is_refusal = note.outcome.stage == Stage::refused;
    const bool is_uncertain = note.outcome.stage == Stage::uncertain;
    counters_.refused += is_refusal ? 1 : 0;
    counters_.uncertain += is_uncertain ? 1 : 0;
    std::string reason = describe_outcome(note.outcome);
    if (!is_recorded) {
        // The log may be on the same disk.
        ++counters_.unrecorded_refusals;
        if (!unrecorded_messages_.admit(now.steady)) {
            return;
        }
        reason += "; the journal has no room for more refusals until Redis catches up" + unrecorded_messages_.note();
    }
    std::ranges::replace(reason, '\n', ' ');
    log_.write(
        {.level = is_uncertain || note.outcome.is_verification() ? Level::error : Level::warn,
         .message = fmt::format("{} request {}{}{}: {}", note.target,
                                note.request.stream.empty() ? "of " + note.user : note.request.id.text(),
                                note.text.empty() ? "" : " (" + note.text + ")", is_refusal ? " refused" : "", reason),
         .user = note.user});
}

void CommandHistory::record_bytes(const Command& command, std::uint16_t link, Instant admitted_at, Now now) {
    const CommandNote& note = command.note;
    const targets::BuiltCommand& built = command.built;
    accessors::append_json_text(extra_ = R"({"cmd_string":)", note.text);
    accessors::append_json_text(extra_ += R"(,"username":)", note.user);
    accessors::append_json_text(extra_ += R"(,"interface_name":)", note.interface);
    bytes_.assign(built.bytes);
    recorder_.add(command.definitions,
                  {.link = link,
                   .packet_index = built.definition->index,
                   .time = now.wall,
                   .command = note.id,
                   .bytes = built.bytes,
                   .extra = extra_ += '}',
                   .annex = built.unconverted.empty() ? "" : accessors::to_json(built.unconverted)},
                  bytes_);
    bytes_.reset();
    ++counters_.written;
    durations_.observe(now.steady - admitted_at);
    if (!note.waived.empty()) {
        log_.write({.level = Level::warn,
                    .message = fmt::format("{} waived for {}: {}", note.user, note.text, note.waived),
                    .user = note.user});
    }
    if (!built.messages_disabled) {
        log_.write({.message = note.text, .user = note.user});
    }
}

std::string CommandHistory::obstacle() {
    if (!journal_.has_room_for_commands()) {
        return "the journal is full";
    }
    return journal_.problem().empty() ? "" : commit();
}

std::string CommandHistory::commit() {
    return journal_.flush() ? "" : "it cannot be journaled: " + journal_.problem();
}

std::uint64_t CommandHistory::next_sequence_count(const std::string& interface, std::uint16_t apid) const {
    const auto& by_interface = journal_.state().next_sequence_counts;
    const auto own = by_interface.find(interface);
    return own != by_interface.end() && own->second.contains(apid) ? own->second.at(apid) : 0;
}

}  // namespace groundgate::gateway
