#include "test/simulation/referee.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "gateway/links/frames_in_flight.hpp"
#include "gateway/settings/limits.hpp"
#include "gateway/telemetry/type_decoder.hpp"
namespace groundgate::test {
namespace {

using namespace gateway;
using targets::LimitsState;

template <typename... Args>
void require(bool holds, fmt::format_string<Args...> problem, Args&&... args) {
    if (!holds) {
        throw BrokenPromise(fmt::format(problem, std::forward<Args>(args)...));
    }
}

bool may_follow(std::optional<Stage> before, Stage after) {
    using enum Stage;
    if (!before) {
        return after == admitted || after == refused;
    }
    switch (*before) {
        case admitted:
            // After a power cut, the record of its release may be what was lost.
            return after == released || after == refused || after == uncertain;
        case released:
            return after == written || after == awaiting_reply || after == refused || after == uncertain;
        case awaiting_reply:
            return after == answered || after == unanswered || after == uncertain;
        case written:
        case answered:
        case unanswered:
            return after == uncertain;
        default:
            return false;
    }
}

}  // namespace

std::uint32_t Referee::note_sent(std::size_t target, std::size_t opcode, Instant reached_at, int gain) {
    sent_.push_back({target, opcode, reached_at, gain});
    return static_cast<std::uint32_t>(sent_.size() - 1);
}

void Referee::note_outcome(std::uint32_t number, const CommandNote& note) {
    read_journal();
    Sent& sent = sent_[number];
    require(++sent.outcomes_told == 1, "the sender of {} was told twice", number);
    require(!sent.history.empty() && sent.history.back().stage == note.outcome.stage,
            "the sender of {} was told what the journal does not have", number);
}

void Referee::note_reply(std::uint32_t number, std::uint32_t query) {
    require(number == query, "the reply to {} was credited to {}", number, query);
}

void Referee::note_wishes_changing() {
    earlier_wishes_.emplace_back(disk_.records.size(), wishes);
}

void Referee::note_live_states(std::uint8_t temperature, LimitsState instant, LimitsState steady) {
    const LimitsState expected = temperature >= (wishes.uses_tvac ? 85 : 70)   ? LimitsState::red_high
                                 : temperature >= (wishes.uses_tvac ? 75 : 60) ? LimitsState::yellow_high
                                                                               : LimitsState::green;
    require(instant == expected, "a temperature of {} was {}", temperature, name_of(instant));
    live_states_[disk_.records.size() - 1] = {instant, steady};
}

void Referee::note_restart(bool was_orderly, bool lost_power) {
    // These are the changes of which nobody was told that they were stored. Each may be lost, with its record.
    const auto has_survived = [this](std::size_t index) {
        return std::any_of(disk_.records.begin() + static_cast<std::ptrdiff_t>(std::min(index, disk_.records.size())),
                           disk_.records.end(), [](const FakeDisk::Stored& stored) {
                               return stored.entry().record.kind == RecordKind::settings &&
                                      stored.entry().record.bytes != "{}";
                           });
    };
    for (; !earlier_wishes_.empty() && !has_survived(earlier_wishes_.back().first); earlier_wishes_.pop_back()) {
        wishes = earlier_wishes_.back().second;
    }
    // What survived a kill may still be lost to a power cut.
    if (was_orderly || lost_power) {
        earlier_wishes_.clear();
    }
    has_rival = false;
    live_states_.erase(live_states_.lower_bound(disk_.records.size()), live_states_.end());
    for (Sent& sent : sent_) {
        sent.may_be_lost = sent.may_be_lost || !was_orderly;
        sent.may_be_forgotten = sent.may_be_forgotten || lost_power || !sent.was_taken;
        sent.id = 0;
        sent.history.clear();
        sent.recorded.clear();
    }
    if (lost_power) {
        last_counts_.clear();
    }
    numbers_.clear();
    records_read_ = 0;
}

template <typename Visit>
void Referee::for_each_start(const FakeConnection& connection, std::size_t offset, std::size_t size,
                             const Visit& visit) {
    const accessors::ByteView bytes = connection.bytes();
    for (std::size_t start = (offset + command_bytes - 1) / command_bytes * command_bytes;
         start < offset + size && start + command_bytes <= bytes.size(); start += command_bytes) {
        const WireCommand command(bytes.substr(start, command_bytes));
        require(command.number < sent_.size(), "the wire has a command that nobody sent");
        visit(command, sent_[command.number], start);
    }
}

void Referee::on_taken(const FakeConnection& connection, std::size_t offset, std::size_t size, int heat_gain) {
    read_journal();
    const std::size_t begun = offset % command_bytes;
    for_each_start(
        connection, offset - begun, size + begun, [&](const WireCommand& command, Sent& sent, std::size_t start) {
            require(!std::exchange(sent.was_taken, true), "{} was written twice", command.number);
            require(!sent.history.empty() && sent.history.back().stage == Stage::released &&
                        sent.release_record < disk_.written,
                    "{} was written before its release was on the disk", command.number);
            require(command.target == sent.target && command.opcode == sent.opcode && command.gain == sent.gain,
                    "{} is not what its sender asked for", command.number);
            require(start < offset || command.opcode != 1 || command.gain == heat_gain,
                    "{} was built by definitions that are no longer in use", command.number);
            const auto last = last_counts_.try_emplace(command.target, -1).first;
            require(std::exchange(last->second, command.sequence_count) < command.sequence_count,
                    "{} reuses a sequence count", command.number);
        });
}

void Referee::on_transmitted(const FakeConnection& connection, std::size_t offset, std::size_t size) {
    for_each_start(connection, offset, size, [&](const WireCommand& command, const Sent& sent, std::size_t) {
        require(!wishes.is_inhibited, "{} left while the link was inhibited", command.number);
        require(!wishes.disabled_targets.contains(sent.target), "{} left while its target was disabled",
                command.number);
        require(!wishes.disabled_commands.contains({sent.target, sent.opcode}), "{} left while it was disabled",
                command.number);
        require(!has_rival, "{} left while there was a rival", command.number);
    });
}

std::vector<std::uint32_t> Referee::on_arrived(const FakeConnection& connection, std::size_t offset, std::size_t size) {
    for_each_start(connection, offset, size, [&](const WireCommand& command, const Sent& sent, std::size_t start) {
        const Instant deadline = sent.reached_at + max_age_;
        const Instant written_at = connection.taken_at(start);
        require(written_at <= deadline, "{} was written {} s late", command.number, to_seconds(written_at - deadline));
        require(now_ <= std::max(deadline, written_at + FramesInFlight::acknowledgement_time), "{} arrived {} s late",
                command.number, to_seconds(now_ - deadline));
    });
    std::vector<std::uint32_t> queries;
    for (std::size_t end = (offset / command_bytes + 1) * command_bytes; end <= offset + size; end += command_bytes) {
        const accessors::Bytes bytes = connection.bytes().substr(end - command_bytes, command_bytes);
        const WireCommand command(bytes);
        Sent& sent = sent_[command.number];
        require(!std::exchange(sent.has_arrived, true), "{} arrived twice", command.number);
        sent.arrived = bytes;
        if (command.opcode == 2) {
            queries.push_back(command.number);
        }
    }
    return queries;
}

void Referee::read_journal() {
    for (; records_read_ < disk_.records.size(); ++records_read_) {
        const Record record = disk_.records[records_read_].entry().record;
        if (record.kind == RecordKind::request) {
            read_stage(CommandNote::from_json(*accessors::parse_json(record.bytes)));
        } else if (record.command != 0) {
            Sent& sent = sent_[numbers_.at(record.command)];
            require(sent.was_taken && sent.recorded.empty(),
                    "the journal has the bytes of {}, which was not written once", record.command);
            sent.recorded = record.bytes;
        }
    }
}

void Referee::read_stage(const CommandNote& note) {
    const auto number = static_cast<std::uint32_t>(std::stoul(note.user));
    Sent& sent = sent_[number];
    require(note.id != 0 && numbers_.try_emplace(note.id, number).first->second == number &&
                (sent.id == 0 || sent.id == note.id),
            "{} has no ID of its own", number);
    sent.id = note.id;
    const auto before = sent.history.empty() ? std::nullopt : std::optional(sent.history.back().stage);
    require(may_follow(before, note.outcome.stage), "{} became {} after {}", number, name_of(note.outcome.stage),
            before ? name_of(*before) : "nothing");
    require(note.outcome.stage != Stage::refused || !sent.was_taken, "{} was written, but is recorded as refused",
            number);
    sent.history.push_back(note.outcome);
    sent.release_record = note.outcome.stage == Stage::released ? records_read_ : sent.release_record;
}

void Referee::check(const Settings& settings) {
    read_journal();
    require(settings.value(SettingKind::inhibited, "LINK").is_true() == wishes.is_inhibited,
            "the inhibit has changed by itself");
    require((active_limits_set(settings) == "TVAC") == wishes.uses_tvac, "the limits set has changed by itself");
    for (std::size_t target = 0; target < lab_targets.size(); ++target) {
        require(settings.value(SettingKind::target_commands, "LINK", lab_targets[target]).is_null() !=
                    wishes.disabled_targets.contains(target),
                "{} was enabled or disabled by itself", lab_targets[target]);
        for (std::size_t opcode = 0; opcode < lab_commands.size(); ++opcode) {
            require(
                settings.value(SettingKind::command_disabled, lab_targets[target], lab_commands[opcode]).is_true() ==
                    wishes.disabled_commands.contains({target, opcode}),
                "{} {} was enabled or disabled by itself", lab_targets[target], lab_commands[opcode]);
        }
    }
}

void Referee::check_end(DefinitionVersions& versions, std::size_t start) {
    read_journal();
    for (std::size_t number = 0; number < sent_.size(); ++number) {
        const Sent& sent = sent_[number];
        if (sent.history.empty()) {
            require(sent.may_be_forgotten, "{} has no history", number);
            continue;
        }
        const Outcome& last = sent.history.back();
        require(last.is_final(), "{} has no outcome", number);
        require(sent.outcomes_told == 1 || sent.may_be_lost, "the sender of {} was never told", number);
        require(last.stage == Stage::refused || last.stage == Stage::uncertain || sent.has_arrived || sent.may_be_lost,
                "{} never arrived, but is recorded as {}", number, name_of(last.stage));
        require(sent.recorded.empty() || !sent.has_arrived || sent.recorded == sent.arrived,
                "the record of {} differs from the wire", number);
    }

    Settings settings;
    TypeDecoder decoder;
    targets::PacketBytes bytes;
    for (std::size_t index = 0; index < disk_.records.size(); ++index) {
        const Record record = disk_.records[index].entry().record;
        settings.follow(record);
        if (const auto live = live_states_.find(index); live != live_states_.end() && index >= start) {
            decoder.prepare(versions.find(record), record, settings);
            const targets::PacketDecoder& read = decoder.decode(record, bytes);
            require(read.limits_state("TEMP") == live->second.instant &&
                        read.limits_state("STEADY_TEMP") == live->second.steady,
                    "the record {} has other limits states than it had when it was live", index);
        }
    }
}

void Referee::count_endings(std::map<std::string, int>& counts) const {
    for (const Sent& sent : sent_) {
        if (!sent.history.empty()) {
            const Outcome& last = sent.history.back();
            const bool was_told_otherwise = sent.history.size() > 1 && std::prev(sent.history.end(), 2)->is_final();
            ++counts[was_told_otherwise
                         ? "uncertain after all"
                         : std::string(last.stage == Stage::refused ? name_of(last.refusal) : name_of(last.stage))];
        }
    }
}

}  // namespace groundgate::test
