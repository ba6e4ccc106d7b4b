#include "test/simulation/pass_referee.hpp"

#include "accessors/json_document.hpp"

namespace groundgate::test {
namespace {

using gateway::Stage;

constexpr std::uint8_t yellow = 60;
constexpr std::uint8_t red = 70;

void promise(bool is_kept, const std::string& otherwise) {
    if (!is_kept) {
        throw BrokenPromise(otherwise);
    }
}

}  // namespace

std::size_t PassReferee::note_arrival(const WireCommand& command) {
    read_journal();
    const std::size_t index = by_sequence_count_.at(command.sequence_count);
    if (const std::size_t episode = commands_[index].episode; episode != 0) {
        promise(episodes_arrived_.insert(episode).second, "an interlock fired twice");
    } else {
        promise(numbers_arrived_.insert(command.number).second, fmt::format("{} arrived twice", command.number));
    }
    return index;
}

void PassReferee::note_live(const Status& status) {
    read_journal();
    if (status.temperature >= red && (!last_live_ || last_live_->first.temperature < red)) {
        unanswered_since_ = unanswered_episode_ != 0 ? unanswered_since_ : now_;
        ++episodes_;
        unanswered_episode_ = may_seem_red_ ? 0 : episodes_;
    }
    may_seem_red_ = may_seem_red_ && status.temperature >= red;
    last_live_ = {status, now_};
    if (!alarm_ && status.temperature < yellow) {
        return;
    }
    Expected alarm = alarm_.value_or(Expected{});
    alarm.is_acknowledged = alarm.is_acknowledged && (alarm.is_red || status.temperature < red);
    alarm.worst = std::max(alarm.worst, status.temperature);
    alarm.is_red = status.temperature >= red;
    alarm.is_normal = status.temperature < yellow;
    alarm_ = alarm.is_normal && alarm.is_acknowledged ? std::nullopt : std::optional(alarm);
}

void PassReferee::note_queued(std::uint64_t entry, bool is_stored) {
    queued_[entry] = {!is_stored};
}

void PassReferee::note_released(bool is_released) {
    read_journal();
    is_released_ = is_released;
}

void PassReferee::note_acknowledged() {
    alarm_.value().is_acknowledged = true;
    if (alarm_->is_normal) {
        alarm_.reset();
    }
}

void PassReferee::note_restart(bool may_have_lost_records) {
    // A packet that never reached the disk has not happened, as far as any promise goes.
    if (may_have_lost_records || records_read_ > disk_.records.size()) {
        unanswered_episode_ = 0;
        may_seem_red_ = true;
        for (Command& command : commands_) {
            command.may_be_forgotten = true;
        }
    }
    records_read_ = std::min(records_read_, disk_.records.size());
    is_released_ = false;
    last_entry_released_ = 0;
    last_from_queue_.reset();
    is_alarm_exact_ = false;
    is_alarm_known_ = !may_have_lost_records;
}

void PassReferee::read_journal() {
    for (; records_read_ < disk_.records.size(); ++records_read_) {
        const gateway::Record record = disk_.records[records_read_].entry().record;
        if (record.kind == gateway::RecordKind::request) {
            read_stage(gateway::CommandNote::from_json(*accessors::parse_json(record.bytes)));
        } else if (record.kind == gateway::RecordKind::standing) {
            const accessors::Value change = *accessors::parse_json(record.bytes);
            const accessors::Value& alarm = change["value"];
            if (alarm["kind"].text() == "interlock" && !change["ended"].is_true()) {
                unanswered_episode_ = 0;
            }
        }
    }
}

void PassReferee::read_stage(const gateway::CommandNote& note) {
    const Stage stage = note.outcome.stage;
    if (stage == Stage::admitted || !by_id_.contains(note.id)) {
        by_id_[note.id] = commands_.size();
        commands_.push_back({.episode = note.interlock.empty() ? 0 : episodes_});
        promise(note.interlock.empty() || episodes_ > 0, "an interlock fired with no red live packet");
    }
    Command& command = commands_[by_id_[note.id]];
    promise(!note.outcome.is_evidence() || command.effects.contains(stage),
            fmt::format("command {} is {}, but was not: {}", note.id, name_of(stage), note.outcome.reason));
    promise(!note.outcome.is_verification() || command.last.is_verifying || command.may_be_forgotten,
            fmt::format("command {} has a stage after its last", note.id));
    if (stage == Stage::released) {
        read_release(note, command);
    }
    // From here on, anything that goes wrong with it has to be an alarm, which check_end() sees to.
    if (!note.interlock.empty() && note.outcome.is_setback()) {
        unanswered_since_ = unanswered_episode_ != 0 ? unanswered_since_ : now_;
        unanswered_episode_ = command.episode;
    } else if (!note.interlock.empty() && stage == Stage::accepted) {
        unanswered_episode_ = 0;
    }
    if (note.queue_entry != 0 &&
        (note.outcome.refusal == gateway::Refusal::expired || stage == Stage::uncertain || note.outcome.is_written())) {
        queued_[note.queue_entry].may_be_gone = true;
    }
    if (note.queue_entry != 0 && note.outcome.is_setback() && note.outcome.refusal != gateway::Refusal::withdrawn) {
        is_released_ = false;
    }
    command.last = note;
}

void PassReferee::read_release(const gateway::CommandNote& note, Command& command) {
    const std::size_t index = &command - commands_.data();
    by_sequence_count_[static_cast<std::uint16_t>(note.counts.at(0).count)] = index;
    if (note.verified_command == "HEAT") {
        promise(last_live_ && last_live_->first.is_ready, "HEAT was released while the vehicle was not ready");
    }
    if (note.queue_entry == 0) {
        return;
    }
    promise(is_released_, fmt::format("entry {} was released from a queue that is held", note.queue_entry));
    promise(std::exchange(last_entry_released_, note.queue_entry) <= note.queue_entry, "the queue is out of order");
    const std::optional<std::size_t> earlier = std::exchange(last_from_queue_, index);
    promise(!earlier || commands_[*earlier].last.is_over(), "the queue did not wait for a verification");
}

void PassReferee::check(const gateway::Operations& operations) {
    read_journal();
    check_queue(operations.queues);
    check_alarm(operations.alarms);
}

void PassReferee::check_queue(const gateway::TargetQueues& queues) const {
    const auto own = queues.all().find("LAB");
    for (const auto& [id, queued] : queued_) {
        const bool is_there =
            own != queues.all().end() && std::ranges::count(own->second.entries, id, &gateway::QueueEntry::id) > 0;
        promise(is_there || queued.may_be_gone, fmt::format("the queue has lost entry {}", id));
    }
}

void PassReferee::check_alarm(const gateway::Alarms& alarms) {
    const auto found = alarms.all().find({{"LAB", "STATUS", "TEMP"}});
    const gateway::Alarm* alarm = found != alarms.all().end() ? &found->second : nullptr;
    const auto as_found = [alarm] {
        return Expected{static_cast<std::uint8_t>(alarm->worst.value.integer()), alarm->is_normal(),
                        alarm->acknowledgement.has_value(), is_red(alarm->present.limits_state)};
    };
    if (!std::exchange(is_alarm_known_, true)) {
        alarm_ = alarm != nullptr ? std::optional(as_found()) : std::nullopt;
    }
    promise((alarm != nullptr) == alarm_.has_value(), alarm_ ? "an alarm is missing" : "there is an alarm for nothing");
    const bool is_exact = std::exchange(is_alarm_exact_, true);
    if (alarm == nullptr) {
        return;
    }
    const Expected actual = as_found();
    promise(actual.is_acknowledged == alarm_->is_acknowledged, "an acknowledgement is lost, or made up");
    promise((actual.worst >= red) == (alarm_->worst >= red), "an alarm's worst state is wrong");
    promise(!is_exact || (actual.worst == alarm_->worst && actual.is_normal == alarm_->is_normal),
            "an alarm's worst value or present state is wrong");
    alarm_ = actual;
}

void PassReferee::check_end() {
    read_journal();
    promise(unanswered_episode_ == 0, fmt::format("the interlock of the red at {} s is lost in silence",
                                                  gateway::to_seconds(unanswered_since_.time_since_epoch())));
    for (const Command& command : commands_) {
        promise(command.last.is_over() || command.may_be_forgotten,
                fmt::format("command {} has no last stage", command.last.id));
    }
}

void PassReferee::count_endings(std::map<std::string, int>& counts) const {
    for (const Command& command : commands_) {
        const gateway::Outcome& outcome = command.last.outcome;
        const std::string ending(outcome.stage == Stage::refused ? name_of(outcome.refusal) : name_of(outcome.stage));
        ++counts[ending];
        if (command.episode != 0 || command.last.queue_entry != 0) {
            ++counts[fmt::format("{}, from {}", ending, command.episode != 0 ? "the interlock" : "the queue")];
        }
    }
}

}  // namespace groundgate::test
