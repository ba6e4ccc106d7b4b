#include "gateway/commanding/verifier.hpp"

#include <algorithm>

#include "gateway/commanding/validators.hpp"
#include "gateway/links/packet_lookup.hpp"

namespace groundgate::gateway {
namespace {

using targets::ItemName;

/// Names a command that was being verified when a run ended, so that the next run lets its counters settle.
constexpr std::string_view interrupted_prefix = "interrupted ";
constexpr Duration longest_restart_hold = std::chrono::seconds(3);

std::vector<ItemName> counters_of(const targets::Packet& command) {
    std::vector<ItemName> names;
    for (const targets::CommandCheck& check : command.verifiers) {
        for (const targets::Operand& operand : check.condition->operands) {
            if (operand.step) {
                names.insert(names.end(), operand.sources.begin(), operand.sources.end());
            }
        }
    }
    return names;
}

/// If the link does not number commands, two may have the same request ID. That is then shared like a counter.
std::optional<ItemName> request_as_counter(const Command& command) {
    const auto id = command.built.definition->pus ? RequestId::at_start_of(command.built.bytes) : std::nullopt;
    if (!id) {
        return std::nullopt;
    }
    return ItemName{command.target, "request ID", fmt::format("{}/{}", id->apid, id->sequence_count)};
}

Verifier::RequestIdPlace place_of_request_id(const targets::Packet& command) {
    return {command.pus->request_id_byte, command.pus->request_id_item};
}

/// An item's place can differ between packets, since the time before it may have any length.
std::optional<PusReport> read_report(const ReceivedPacket& received, const Verifier::RequestIdPlace& place) {
    const auto& [byte, item_name] = place;
    if (item_name.empty()) {
        return PusReport::read(received.record.bytes, byte);
    }
    const targets::Item* item = received.packet.resolve(item_name);
    const auto field =
        item != nullptr ? targets::PacketReader(received.packet, received.bytes).place_of(*item) : std::nullopt;
    return field ? PusReport::read(received.record.bytes, static_cast<std::size_t>(field->bit_offset / 8))
                 : std::nullopt;
}

void note_interrupted(JournalWriter& journal, const CommandNote& note, Now now) {
    journal.append_standing(fmt::format("{}{} {}", interrupted_prefix, note.target, note.verified_command), true,
                            now.wall);
}

}  // namespace

void Verifier::use(const targets::Plugin& plugin, Now now) {
    link_targets_.clear();
    for (const targets::Interface& interface : plugin.interfaces) {
        for (const targets::MappedTarget& target : interface.telemetry_targets) {
            link_targets_.emplace(interface.name, target.name);
        }
    }
    if (!std::exchange(has_plugin_, true)) {
        hold_interrupted_counters(*plugin.catalog, now);
    }
}

void Verifier::hold_interrupted_counters(const targets::Catalog& catalog, Now now) {
    for (const CommandNote& note : journal_.state().interrupted_commands) {
        if (!note.verified_command.empty() && note.outcome.stage != Stage::admitted) {
            note_interrupted(journal_, note, now);
        }
    }
    journal_.state().for_each_standing(interrupted_prefix, [&](std::string_view name, const accessors::Value&) {
        const std::size_t space = name.find(' ');
        const targets::Packet* command = labelled_packet(
            catalog, {.target = name.substr(0, space), .packet = name.substr(space + 1)}, targets::PacketKind::command);
        for (const ItemName& counter : command != nullptr ? counters_of(*command) : std::vector<ItemName>()) {
            const Duration hold = std::min(longest_window(*command), longest_restart_hold);
            CounterClaims::Claim& claim = claims_.claim(counter);
            claim.may_move_until = std::max(claim.may_move_until, now.steady + hold);
            claim.wait_until = claim.may_move_until + hold;
        }
        has_begun_any_ = true;
        wake_by_(restart_hold_ends_at_.emplace(now.steady + longest_restart_hold));
    });
}

void Verifier::set_validators(Validators& validators) {
    validators_ = &validators;
    validators.set_on_free([this] { wake_waiting(); });
}

bool Verifier::awaits_conversions(const Command& command, Instant read_at, Instant now) {
    if (!is_unconverted_) {
        return false;
    }
    const auto is_awaited = [&](const ItemName& item) { return is_unconverted_(item.target, item.packet, read_at); };
    const auto reads_awaited = [&](const targets::CommandCheck& check) {
        return check.condition && std::ranges::any_of(check.condition->operands, [&](const targets::Operand& operand) {
                   return std::ranges::any_of(operand.sources, is_awaited);
               });
    };
    const targets::Packet& definition = *command.built.definition;
    const bool waits = (command.validation && is_unconverted_(command.target, "", read_at)) ||
                       std::ranges::any_of(definition.constraints, reads_awaited) ||
                       std::ranges::any_of(definition.verifiers, reads_awaited);
    if (waits) {
        has_waiting_ = true;
        wake_by_(now + std::chrono::milliseconds(2));
    }
    return waits;
}

std::string Verifier::obstacle_to(const Command& command, Instant now) {
    std::string obstacle = counter_in_use(command, now);
    if (obstacle.empty() && command.validation) {
        obstacle = validators_->obstacle_to(command, now);
        if (!obstacle.empty()) {
            has_waiting_ = true;
            wake_by_(command.deadline + Duration(1));
        }
    }
    return obstacle;
}

std::string Verifier::counter_in_use(const Command& command, Instant now) {
    if (!command.built.definition->is_verified() || command.takes_no_turn()) {
        return "";
    }
    std::string obstacle = open_.size() >= most_open ? "too many commands were being verified" : "";
    Instant retry_at = command.deadline + Duration(1);
    std::vector<ItemName> counters = counters_of(*command.built.definition);
    if (const auto request = request_as_counter(command)) {
        counters.push_back(*request);
    }
    for (const ItemName& counter : counters) {
        const CounterClaims::Claim* claim = claims_.find(counter);
        if (claim != nullptr && (claim->owner != 0 || now < claim->wait_until)) {
            obstacle = !obstacle.empty() ? obstacle
                                         : fmt::format("{} was kept for {}", counter.text(),
                                                       claim->owner != 0 ? fmt::format("command {}", claim->owner)
                                                                         : "an earlier command");
            retry_at = claim->owner != 0 ? retry_at : std::min(retry_at, claim->wait_until);
        }
    }
    if (!obstacle.empty()) {
        has_waiting_ = true;
        wake_by_(retry_at);
    }
    return obstacle;
}

std::shared_ptr<Verification> Verifier::begin(const Command& command, Now now) {
    if (const targets::Packet& definition = *command.built.definition;
        definition.verifiers.empty() && !definition.pus && !command.validation) {
        return nullptr;
    }
    has_begun_any_ = true;
    const CommandId id = command.note.id;
    const auto verification = std::make_shared<Verification>(command);
    Open& own = open_[id];
    own.verification = verification;
    own.validation = command.validation;
    if (own.validation) {
        validators_->note_released(command);
    }
    for (const Verification::Counter& counter : verification->counters()) {
        claim_counter(counter, *verification, now);
    }
    for (const Verification::Counter& counter : verification->counters()) {
        for (const ItemName& source : counter.operand().sources) {
            claims_.claim(source).owner = id;
        }
    }
    for (Verification::Watch* watch : verification->comparisons()) {
        note_earlier_mover(*watch, verification, now);
    }
    for (const ItemName& source : verification->sources()) {
        readers_.all()[telemetry_type(source.target, source.packet)].insert(id);
    }
    if (const std::optional<RequestId>& request = verification->request_id()) {
        own.request_claim = command.note.counts.empty() ? request_as_counter(command) : std::nullopt;
        if (own.request_claim) {
            claims_.claim(*own.request_claim).owner = id;
        }
        by_request_[*request].insert(id);
        ++request_id_places_[place_of_request_id(verification->definition())];
    }
    return verification;
}

void Verifier::note_earlier_mover(Verification::Watch& watch, const std::shared_ptr<Verification>& own, Now now) {
    const targets::Condition& condition = *watch.check->condition;
    for (const targets::Operand& operand : condition.operands) {
        for (const ItemName& source : operand.sources) {
            const auto other = std::exchange(last_movers_[source], own).lock();
            if (other && other != own && !other->has_ended()) {
                watch.earlier = other;
            }
        }
    }
    if (!watch.is_in_doubt()) {
        return;
    }
    std::vector<targets::Reading> readings = watch.readings;
    bool is_known = true;
    for (std::size_t index = 0; index < readings.size(); ++index) {
        if (const targets::Operand& operand = condition.operands[index]; !operand.sources.empty()) {
            LatestValues::Found found = values_.read(operand.sources, operand.is_raw, now);
            is_known = is_known && found.is_live();
            readings[index] = std::move(found.reading);
        }
    }
    if (is_known && !condition.holds(readings)) {
        watch.earlier.reset();
    }
}

/// Notes the counter's value before the command, and makes any other command that still reads the counter give it up.
void Verifier::claim_counter(const Verification::Counter& counter, Verification& verification, Now now) {
    const targets::Operand& operand = counter.operand();
    bool is_in_doubt = false;
    for (const ItemName& source : operand.sources) {
        const std::string shared = fmt::format(
            "an interlock's command, or one in bypass, did not wait for {}, so its steps could be those of another "
            "command",
            source.text());
        for (const CommandId reader : readers_.all()[telemetry_type(source.target, source.packet)]) {
            open_.at(reader).verification->give_up(source, shared);
        }
        const CounterClaims::Claim* earlier = claims_.find(source);
        is_in_doubt = is_in_doubt || earlier != nullptr;
        if (earlier != nullptr && (earlier->owner != 0 || now.steady < earlier->may_move_until)) {
            verification.give_up(source, shared);
            const auto owner = open_.find(earlier->owner);
            const Duration theirs =
                owner != open_.end() ? longest_window(owner->second.verification->definition()) : Duration();
            Instant& may_move_until = claims_.claim(source).may_move_until;
            may_move_until =
                std::max(may_move_until, now.steady + std::max(theirs, longest_window(verification.definition())));
        }
    }
    if (const LatestValues::Found found = values_.read(operand.sources, operand.is_raw, now);
        found.is_live() && !is_in_doubt) {
        counter.reading().before = found.reading.value;
    }
}

void Verifier::note_frame(CommandId id, Now now) {
    if (const auto own = open_.find(id); own != open_.end()) {
        own->second.verification->note_frame(now.steady);
        follow(id, now);
    }
}

void Verifier::start(CommandId id, bool awaits_clcw, Now now) {
    const auto own = open_.find(id);
    if (own == open_.end() || own->second.has_arrived) {
        return;
    }
    own->second.has_arrived = !awaits_clcw;
    const std::shared_ptr<Validation> validation = awaits_clcw ? nullptr : own->second.validation;
    Verification& verification = *own->second.verification;
    const Instant written_at = verification.written_at().value_or(now.steady);
    if (!verification.has_started()) {
        verification.start(written_at);
    }
    // note_outcome() ends this wait, so that the stages which were kept back are recorded after the CLCW's own.
    if (awaits_clcw) {
        verification.await_clcw();
    }
    follow(id, now);
    if (validation) {
        validators_->check_after(validation, written_at, [this, id](Outcome verdict) {
            if (const auto open = open_.find(id); open != open_.end()) {
                const Now then = Now::read();
                open->second.verification->observe(std::move(verdict), then.steady);
                follow(id, then);
            }
        });
    }
}

void Verifier::note_retransmitted(CommandId id, Now now) {
    const auto own = open_.find(id);
    if (own == open_.end() || !own->second.verification->start_again()) {
        return;
    }
    for (const Verification::Counter& counter : own->second.verification->counters()) {
        const LatestValues::Found found = values_.read(counter.operand().sources, counter.operand().is_raw, now);
        counter.reading() = {.before = found.is_live() ? found.reading.value : accessors::Value()};
    }
}

void Verifier::note_outcome(const CommandNote& note, Now now) {
    const auto own = open_.find(note.id);
    if (own == open_.end()) {
        return;
    }
    if (note.outcome.stage == Stage::refused) {
        own->second.verification->end(Stage::refused, "");
        if (own->second.validation) {
            validators_->end(*own->second.validation);
        }
        release_counters(*own->second.verification, note.id, now);
        close(note.id);
    } else {
        own->second.note = note;
        if (own->second.verification->awaits_clcw() && !note.awaits_clcw) {
            own->second.verification->stop_awaiting_clcw(note.outcome.stage == Stage::acknowledged, now.steady);
        }
        follow(note.id, now);
    }
}

void Verifier::hand_out(const ReceivedPacket& received) {
    if (!received.is_live()) {
        return;
    }
    if (!by_request_.empty() && PusReport::could_be(received.record.bytes)) {
        hand_out_report(received);
    }
    if (const std::set<CommandId>& readers = entry_for(readers_, received); !readers.empty()) {
        for (const CommandId id : std::vector(readers.begin(), readers.end())) {
            open_.at(id).verification->observe(received);
            follow(id, received.now());
        }
    }
    if (claims_.observe(received)) {
        wake_waiting();
    }
}

/// A report may need no definition, so it may be an unknown packet. It has to come by a link of the command's target.
void Verifier::hand_out_report(const ReceivedPacket& received) {
    const std::string link(received.definitions.link(received.record));
    for (const auto& [place, count] : std::map(request_id_places_)) {
        const auto report = read_report(received, place);
        const auto found = report ? by_request_.find(report->request) : by_request_.end();
        for (const CommandId id : found != by_request_.end() ? found->second : std::set<CommandId>()) {
            Verification& verification = *open_.at(id).verification;
            const targets::Packet& command = verification.definition();
            if (place_of_request_id(command) == place && link_targets_.contains({link, command.target_name})) {
                verification.observe(*report, received.reception.time);
                follow(id, received.now());
                // Two commands share a request ID only if one was an interlock's, which does not wait its turn. Reports
                // come in order, so this one belongs to the older command.
                break;
            }
        }
    }
}

void Verifier::follow(CommandId id, Now now) {
    Open& own = open_.at(id);
    const std::shared_ptr<Verification> verification = own.verification;
    if (verification->awaits_clcw()) {
        return;
    }
    if (own.deadline) {
        deadlines_.erase({*std::exchange(own.deadline, std::nullopt), id});
    }
    if (verification->has_started() && !verification->has_ended()) {
        deadlines_.emplace(own.deadline.emplace(verification->deadline()), id);
        wake_by_(*own.deadline + Duration(1));
    }
    release_counters(*verification, id, now);
    std::vector<Outcome> stages = own.note ? verification->take_stages() : std::vector<Outcome>();
    if (stages.empty()) {
        return;
    }
    CommandNote note = *own.note;
    if (verification->has_ended()) {
        close(id);
    }
    for (Outcome& stage : stages) {
        note.is_verifying = !verification->has_ended() || &stage != &stages.back();
        history_.record(note, std::move(stage), now);
    }
}

void Verifier::release_counters(Verification& verification, CommandId id, Now now) {
    const std::vector<Verification::Counter> counters = verification.counters();
    for (const Verification::Counter& counter : counters) {
        for (const ItemName& name : counter.operand().sources) {
            const auto needs_it = [&](const Verification::Counter& other) {
                return verification.needs_counters_of(other.watch) &&
                       std::ranges::count(other.operand().sources, name) > 0;
            };
            const CounterClaims::Claim* claim = claims_.find(name);
            if (claim != nullptr && claim->owner == id && std::ranges::none_of(counters, needs_it)) {
                release_counter(counter, name, verification, now);
                wake_waiting();
            }
        }
    }
}

void Verifier::release_counter(const Verification::Counter& counter, const ItemName& name,
                               const Verification& verification, Now now) {
    CounterClaims::Claim& claim = claims_.claim(name);
    const targets::Operand& operand = counter.operand();
    const bool shows_failure = counter.watch.kind == Verification::Kind::failed;
    const bool is_settled = operand.has_stepped(counter.reading()) || (shows_failure && verification.has_succeeded()) ||
                            (operand.step->is_arrival && !verification.has_succeeded());
    if (is_settled && claim.may_move_until <= now.steady && !counter.watch.is_ignored[counter.index]) {
        claims_.erase(name);
        return;
    }
    // The step may still come, and the next packet will show whether it has. Other commands wait for that packet only
    // if one is to be expected.
    const LatestValues::Found found = values_.read(std::span(&name, 1), true, now);
    const Duration window = longest_window(verification.definition());
    const Duration wait = operand.step->is_arrival ? window
                          : found.is_live()        ? std::min(found.quality.patience, window)
                                                   : Duration();
    claim.owner = 0;
    claim.wait_until = std::max(now.steady, claim.may_move_until) + wait;
}

void Verifier::close(CommandId id) {
    const Open own = std::move(open_.extract(id).mapped());
    if (own.deadline) {
        deadlines_.erase({*own.deadline, id});
    }
    for (const ItemName& source : own.verification->sources()) {
        readers_.all()[telemetry_type(source.target, source.packet)].erase(id);
    }
    if (const std::optional<RequestId>& request = own.verification->request_id()) {
        if (std::set<CommandId>& ids = by_request_[*request]; ids.erase(id) > 0 && ids.empty()) {
            by_request_.erase(*request);
        }
        if (const RequestIdPlace place = place_of_request_id(own.verification->definition());
            --request_id_places_[place] == 0) {
            request_id_places_.erase(place);
        }
    }
    if (own.request_claim && claims_.claim(*own.request_claim).owner == id) {
        claims_.erase(*own.request_claim);
    }
    wake_waiting();
}

void Verifier::wake_waiting() {
    if (std::exchange(has_waiting_, false)) {
        on_free_();
    }
}

void Verifier::advance(Now now) {
    while (!deadlines_.empty() && deadlines_.begin()->first < now.steady) {
        const CommandId id = deadlines_.begin()->second;
        open_.at(id).verification->expire();
        follow(id, now);
    }
    if (!deadlines_.empty()) {
        wake_by_(deadlines_.begin()->first + Duration(1));
    }
    if (restart_hold_ends_at_ && now.steady < *restart_hold_ends_at_) {
        wake_by_(*restart_hold_ends_at_);
    } else if (std::exchange(restart_hold_ends_at_, std::nullopt)) {
        std::vector<std::string> names;
        journal_.state().for_each_standing(
            interrupted_prefix, [&](std::string_view name, const accessors::Value&) { names.emplace_back(name); });
        for (const std::string& name : names) {
            journal_.append_standing(std::string(interrupted_prefix) + name, {}, now.wall, true);
        }
    }
    wake_waiting();
}

void Verifier::stop(Now now) {
    restart_hold_ends_at_.reset();
    for (auto next = open_.begin(); next != open_.end();) {
        const auto& [id, own] = *next++;
        if (own.note) {
            note_interrupted(journal_, *own.note, now);
            own.verification->end(Stage::unknown, "the gateway stopped while it was being verified");
            follow(id, now);
        }
    }
}

}  // namespace groundgate::gateway
