#include "gateway/commanding/command_queue.hpp"

#include <algorithm>
#include <utility>

#include "gateway/commanding/preconditions.hpp"
#include "gateway/links/packet_lookup.hpp"
#include "gateway/settings/descriptions.hpp"
#include "targets/commands/queries.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {

namespace {

/// The new definition of a command that waited through a reload. Null if that would not build or guard it in the same
/// way, since its sender never saw it.
const targets::Packet* definition_after_reload(const Command& command, const Definitions& definitions) {
    const targets::Packet& earlier = *command.built.definition;
    const targets::Target* target = definitions.catalog->find(earlier.target_name);
    const targets::Packet* later = target != nullptr ? target->commands.find(earlier.name) : nullptr;
    if (later == nullptr || !is_same_json(definition_to_json(earlier), definition_to_json(*later))) {
        return nullptr;
    }
    const auto is_guarded_twin = [&](const targets::Packet& other) {
        return (other.disabled || other.restricted || (other.hazard && !command.built.hazard)) &&
               could_pass_for(command.built, other);
    };
    return std::ranges::any_of(target->commands, is_guarded_twin) ? nullptr : later;
}

Outcome refusal_as_unframeable(const LinkConfig& link, const std::runtime_error& error) {
    return Outcome::refused(Refusal::cannot_frame,
                            fmt::format("Not sent: {} cannot frame it: {}", link.name(), error.what()));
}

}  // namespace

/// One command from its admission to its last stage.
class CommandQueue::Queued final : public Transmission, public std::enable_shared_from_this<Queued> {
public:
    Queued(CommandQueue& queue, Command admitted, CommandDone done, Instant now)
        : command(std::move(admitted)), input_read_at(now), queue_(queue), done_(std::move(done)), admitted_at_(now) {
        deadline = command.deadline;
        const targets::Packet& definition = *command.built.definition;
        // An interlock has just been fired by the newest packet, and must not wait.
        rests_on_telemetry = !command.is_urgent() && (definition.is_verified() || !definition.constraints.empty());
        service = command.is_raw_write              ? Service::raw
                  : command.cop1 == Cop1Use::bypass ? Service::bypass
                                                    : Service::sequenced;
    }

    bool is_sequenced() const { return queue_.config_.runs_cop1() && service == Service::sequenced; }
    bool is_bypass() const { return queue_.config_.runs_cop1() && service != Service::sequenced; }

    bool has_outdated_definitions() const { return command.definitions->id != queue_.parts_.definitions->id; }

    Safeguards::Objection objection(Now now) const {
        if (has_outdated_definitions() && definition_after_reload(command, *queue_.parts_.definitions) == nullptr) {
            return Outcome::refused(Refusal::redefined, "Not sent: its definition was changed while it waited");
        }
        return queue_.parts_.safeguards.check(command, queue_.config_, now.steady);
    }

    void reach(Outcome outcome, Now now) {
        Verifier& verifier = queue_.parts_.verifier;
        CommandNote& note = command.note;
        note.awaits_clcw = is_sequenced() && (outcome.stage == Stage::released || outcome.stage == Stage::written);
        note.is_bypass = is_bypass();
        if (verification && outcome.stage != Stage::released && outcome.stage != Stage::refused) {
            verifier.start(note.id, note.awaits_clcw, now);
        }
        note.is_verifying = verification && outcome.stage != Stage::refused && verifier.is_open(note.id);
        queue_.parts_.history.record(note, std::move(outcome), now);
        if (note.outcome.is_final() && done_) {
            std::exchange(done_, nullptr)(note);
        }
        if (note.outcome.is_final() && verification) {
            verifier.note_outcome(note, now);
        }
    }

    void announce_written(Now now) {
        queue_.parts_.history.announce_written(command.note, now);
        if (done_) {
            std::exchange(done_, nullptr)(command.note);
        }
    }

    bool is_allowed(Now now) const override { return !objection(now); }

    void on_frame(Now now) override {
        if (verification) {
            queue_.parts_.verifier.note_frame(command.note.id, now);
        }
        note_begun(now);
    }

    void on_transmitted(Now now) override {
        // Any other has later stages, and is announced at once, after those before it.
        const bool shares_flush = queue_.is_concluding_together_ && !query && !verification && !is_sequenced();
        if (!shares_flush) {
            queue_.announce_written();
        }
        note_begun(now);
        // Holding its queue can no longer take it back, and must not stop COP-1 from sending it again.
        if (is_sequenced()) {
            command.is_withdrawn.reset();
        }
        if (shares_flush) {
            queue_.parts_.history.record_written(command.note, now);
            queue_.written_.emplace_back(shared_from_this(), now);
        } else if (!query) {
            reach({.stage = Stage::written}, now);
        }
        // It is kept until the peer acknowledges it, but only for its history.
        accessors::Bytes().swap(frame);
        accessors::Bytes().swap(command.built.bytes);
    }

    void on_not_sent(std::string_view reason, Now now) override {
        const bool is_unjournaled = !queue_.parts_.history.obstacle().empty();
        reach(objection(now).value_or(queue_.check_session(*this).value_or(
                  queue_.not_sent(is_unjournaled ? Refusal::cannot_journal : Refusal::not_connected, reason))),
              now);
    }

    void on_retransmitted(Now now) override {
        if (verification) {
            queue_.parts_.verifier.note_retransmitted(command.note.id, now);
        }
    }

    void on_acknowledged(std::string_view evidence, Now now) override {
        reach({.stage = Stage::acknowledged, .reason = std::string(evidence)}, now);
    }

    void on_edited(accessors::ByteView packet) override {
        const targets::Packet& definition = *command.built.definition;
        if (!definition.has_secrets()) {
            command.built.bytes = packet;
        } else if (packet.size() == command.built.bytes.size()) {  // Otherwise its secrets may have moved.
            command.built.bytes = obfuscated(definition, packet);
        }
    }

    void on_unframeable(std::string_view reason, Now now) override {
        reach(refusal_as_unframeable(queue_.config_, std::runtime_error(std::string(reason))), now);
    }

    void on_uncertain(std::string_view reason, Now now) override {
        const bool was_written = command.note.outcome.stage != Stage::released;
        // Telemetry has shown what TCP could not.
        if (command.note.outcome.is_final() && !command.note.awaits_clcw && verification &&
            verification->has_evidence()) {
            return;
        }
        reach(Outcome::uncertain(fmt::format("it was {}written to {}: {}", was_written ? "" : "being ",
                                             command.note.interface, reason)),
              now);
    }

    void on_reply(const std::string& problem, Now now) override {
        if (command.note.outcome.stage == Stage::awaiting_reply) {
            reach(problem.empty() ? Outcome{.stage = Stage::answered} : Outcome::unanswered(problem), now);
        }
    }

    Command command;
    std::shared_ptr<Verification> verification;  ///< From its release on, if it has verifiers.
    std::string obstacle;                        ///< The last that its verifiers had.
    Instant input_read_at;                       ///< The packets that had come by then must be recorded before it goes.
    Instant awaited_conversions_at = Instant::min();

private:
    void note_begun(Now now) {
        if (std::exchange(has_begun_, true)) {
            return;
        }
        queue_.parts_.history.record_bytes(command, queue_.link_index(*command.definitions), admitted_at_, now);
        if (query) {
            reach({.stage = Stage::awaiting_reply}, now);
        }
    }

    CommandQueue& queue_;
    CommandDone done_;
    Instant admitted_at_;
    bool has_begun_ = false;
};

CommandQueue::CommandQueue(const Parts& parts, const LinkConfig& config, Transmitter& transmitter)
    : parts_(parts), config_(config), transmitter_(transmitter) {
    transmitter_.set_source(this);
}

Outcome CommandQueue::not_sent(Refusal refusal, std::string_view reason) const {
    return Outcome::refused(refusal, fmt::format("Not sent: {}: {}", config_.name(), reason));
}

void CommandQueue::add(Command command, bool goes_first, Now now, CommandDone done) {
    command.note.interface = config_.name();
    command.cop1 = command.cop1 == Cop1Use::bypass && !config_.runs_cop1() ? Cop1Use::if_there : command.cop1;
    const auto queued = std::make_shared<Queued>(*this, std::move(command), std::move(done), now.steady);
    queued->goes_first = goes_first;
    Safeguards::Objection objection = check_session(*queued);
    objection = objection ? objection : check_room(queued->command, now);
    if (queued->is_sequenced()) {
        queued->command.note.verified_command = queued->command.built.definition->name;
    }
    try {
        queued->query = query_for(queued->command);
    } catch (const std::runtime_error& error) {
        objection = refusal_as_unframeable(config_, error);
    }
    if (objection) {
        queued->reach(*objection, now);
        return;
    }
    // The link's turn then comes before the publisher's, and one write journals both the admission and the release.
    transmitter_.wake();
    queued->reach({.stage = Stage::admitted}, now);
    waiting_bytes_ += queued->command.built.bytes.size();
    // What sets up a new connection comes before even an interlock's command. What bypasses COP-1 must wait for none.
    const auto rank = [](const Queued& own) {
        return own.is_bypass() ? 3 : own.goes_first ? 2 : own.command.is_urgent() ? 1 : 0;
    };
    const auto is_behind = [&](const std::shared_ptr<Queued>& other) { return rank(*other) < rank(*queued); };
    waiting_.insert(rank(*queued) > 0 ? std::ranges::find_if(waiting_, is_behind) : waiting_.end(), queued);
    if (queued->command.is_urgent()) {
        refuse_overtaken(queued->command, now);
    }
}

/// "On" and then an interlock's "off" must not reach the instrument as "off" and then "on".
void CommandQueue::refuse_overtaken(const Command& urgent, Now now) {
    const auto could_undo = [&urgent](const std::shared_ptr<Queued>& other) {
        const Command& own = other->command;
        return !own.is_urgent() && !other->goes_first && own.target == urgent.target &&
               own.built.definition->name == urgent.built.definition->name && own.built.bytes != urgent.built.bytes;
    };
    std::vector<std::shared_ptr<Queued>> overtaken;
    std::ranges::copy_if(waiting_, std::back_inserter(overtaken), could_undo);
    std::erase_if(waiting_, could_undo);
    for (const std::shared_ptr<Queued>& queued : overtaken) {
        waiting_bytes_ -= queued->command.built.bytes.size();
        queued->reach(Outcome::refused(Refusal::overtaken,
                                       fmt::format("Not sent: it could undo ON_LIMIT {}, which fired while it waited",
                                                   urgent.note.interlock)),
                      now);
    }
}

Safeguards::Objection CommandQueue::check_session(const Queued& queued) const {
    if (queued.command.cop1 == Cop1Use::required && !config_.runs_cop1()) {
        return not_sent(Refusal::cop1, "it has no COP-1 to acknowledge the command");
    }
    const std::string obstacle = config_.uplink ? transmitter_.session().obstacle_to(queued) : "";
    return obstacle.empty() ? Safeguards::Objection() : not_sent(Refusal::cop1, obstacle);
}

Safeguards::Objection CommandQueue::check_room(const Command& command, Now now) {
    if (const std::string obstacle = parts_.history.obstacle(); !obstacle.empty()) {
        return Outcome::refused(Refusal::cannot_journal, "Not sent: " + obstacle);
    }
    // Each interlock has at most one command waiting.
    if (command.is_urgent()) {
        return std::nullopt;
    }
    if (transmitter_.queued() >= Transmitter::most_frames ||
        waiting_bytes_ + transmitter_.bytes_in_flight() + command.built.bytes.size() > Transmitter::most_bytes) {
        return not_sent(Refusal::queue_full, "too many commands are waiting for the link");
    }
    if (transmitter_.turn_after(waiting_.size(), now.steady) > command.deadline) {
        return not_sent(Refusal::too_old, "its turn, by COMMAND_GAP, would come after --max-command-age");
    }
    return std::nullopt;
}

std::optional<Query> CommandQueue::query_for(const Command& command) const {
    const auto& rules = config_.query_rules;
    const auto reply =
        rules && !command.is_raw_write
            ? targets::ExpectedReply::of(*command.built.definition, command.built.bytes, rules->uses_templates)
            : std::nullopt;
    if (!reply) {
        return std::nullopt;
    }
    // A reload may come before the reply, which is then read by the new definitions.
    const auto catalog = [&definitions = parts_.definitions]() -> const targets::Catalog& {
        return *definitions->catalog;
    };
    return Query{
        .target = reply->name().target,
        .packet = reply->name().packet,
        .has_identifiers = reply->packet_in(catalog()).has_identifiers(),
        .could_be_reply = [catalog, reply](accessors::ByteView bytes) { return reply->could_be(catalog(), bytes); },
        .to_packet = [catalog, reply](accessors::ByteView bytes) { return reply->to_packet(catalog(), bytes); }};
}

void CommandQueue::review(Now now) {
    waiting_bytes_ = 0;
    for (std::shared_ptr<Queued>& queued : std::exchange(waiting_, {})) {
        if (Safeguards::Objection objection = queued->objection(now)) {
            queued->reach(std::move(*objection), now);
        } else {
            waiting_bytes_ += queued->command.built.bytes.size();
            waiting_.push_back(std::move(queued));
        }
    }
    transmitter_.note_safeguards_changed();
}

void CommandQueue::resume() {
    if (!waiting_.empty()) {
        transmitter_.wake();
    }
}

std::shared_ptr<CommandQueue::Queued> CommandQueue::take_first() {
    std::shared_ptr<Queued> first = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= first->command.built.bytes.size();
    return first;
}

const Transmission* CommandQueue::peek(Now now) {
    while (!waiting_.empty() && now.steady > waiting_.front()->deadline) {
        const std::shared_ptr<Queued> late = take_first();
        late->obstacle = late->obstacle.empty() ? transmitter_.session().delay_at(now) : late->obstacle;
        const Command& command = late->command;
        const bool has_expired = command.deadline < command.reached_at + parts_.safeguards.policy().max_age;
        late->reach(not_sent(has_expired ? Refusal::expired : Refusal::too_old,
                             fmt::format("it waited for its turn until {}{}{}",
                                         has_expired ? "it expired" : "past --max-command-age",
                                         late->obstacle.empty() ? "" : ": ", late->obstacle)),
                    now);
    }
    while (Safeguards::Objection objection = waiting_.empty() ? std::nullopt : check_session(*waiting_.front())) {
        take_first()->reach(std::move(*objection), now);
    }
    if (waiting_.empty() || !parts_.safeguards.are_known()) {
        return nullptr;
    }
    Queued& first = *waiting_.front();
    // One that has just waited for conversions does not wait for those of later packets too, which might never end.
    if (first.awaited_conversions_at < now.steady - std::chrono::milliseconds(20)) {
        first.input_read_at = std::max(first.input_read_at, input_read_at_);
    }
    if (first.rests_on_telemetry &&
        parts_.verifier.awaits_conversions(first.command, first.input_read_at, now.steady)) {
        first.awaited_conversions_at = now.steady;
        first.obstacle = "telemetry that it rests on was waiting for the plugin's code";
        return nullptr;
    }
    first.obstacle = parts_.verifier.obstacle_to(first.command, now.steady);
    return first.obstacle.empty() ? &first : nullptr;
}

SharedTransmission CommandQueue::release(Now now) {
    std::shared_ptr<Queued> queued = take_first();
    Command& command = queued->command;
    const std::string obstacle = parts_.history.obstacle();
    Safeguards::Objection objection =
        obstacle.empty() ? queued->objection(now) : Outcome::refused(Refusal::cannot_journal, "Not sent: " + obstacle);
    if (!objection && queued->has_outdated_definitions()) {
        command.built.definition = definition_after_reload(command, *parts_.definitions);
        command.definitions = parts_.definitions;
    }
    try {
        objection = objection ? objection : check_preconditions(command, parts_.values, now);
        if (!objection) {
            frame(*queued, now);
            queued->verification = parts_.verifier.begin(command, now);
            queued->reach({.stage = Stage::released}, now);
            return queued;
        }
    } catch (const std::runtime_error& error) {
        objection = refusal_as_unframeable(config_, error);
    } catch (const std::bad_alloc&) {
        objection = refusal_for_lack_of_memory();
    }
    command.note.counts.clear();
    queued->reach(std::move(*objection), now);
    return nullptr;
}

/// A sequence count is used up only by the record of the release, so a command that cannot be framed takes none.
void CommandQueue::frame(Queued& queued, Now now) {
    Command& command = queued.command;
    targets::BuiltCommand& built = command.built;
    transmitter_.address(queued, command.is_raw_write ? nullptr : built.definition);
    if (command.is_raw_write) {
        transmitter_.check_frame_size(built.bytes);
        queued.frame = built.bytes;
        return;
    }
    protocols::Outgoing outgoing = outgoing_for(*built.definition, built.bytes, {.time = now.wall});
    outgoing.sequence_count = [this, &command](std::uint64_t wide_apid) {
        const auto apid = static_cast<std::uint16_t>(wide_apid);
        command.note.counts.push_back({apid, parts_.history.next_sequence_count(config_.name(), apid)});
        return command.note.counts.back().count;
    };
    queued.frame = transmitter_.frame(built.bytes, outgoing);
    transmitter_.session().check_size(queued);
    if (built.definition->has_secrets()) {
        built.bytes = obfuscated(*built.definition, built.bytes);
    }
}

Rehearsal CommandQueue::rehearse(const targets::Packet& command, const accessors::Bytes& bytes, Now now) const {
    const auto next_count = [this](std::uint64_t apid) {
        return parts_.history.next_sequence_count(config_.name(), static_cast<std::uint16_t>(apid));
    };
    try {
        Rehearsal result = gateway::rehearse(config_, command, bytes, next_count, now.wall);
        // A session writes each TC frame by itself.
        transmitter_.check_frame_size(config_.uplink ? "" : result.frame);
        result.is_under_cop1 = config_.runs_cop1();
        result.is_frame_known = config_.code == nullptr;
        return result;
    } catch (const std::runtime_error& error) {
        throw std::runtime_error(refusal_as_unframeable(config_, error).reason);
    }
}

void CommandQueue::conclude_together(const std::function<void()>& work) {
    is_concluding_together_ = true;
    work();
    is_concluding_together_ = false;
    announce_written();
}

void CommandQueue::announce_written() {
    for (const auto& [queued, time] : std::exchange(written_, {})) {
        queued->announce_written(time);
    }
}

void CommandQueue::refuse_all(std::string_view reason, Now now) {
    while (!waiting_.empty()) {
        take_first()->reach(not_sent(Refusal::not_connected, reason), now);
    }
}

std::uint16_t CommandQueue::link_index(const Definitions& definitions) {
    const std::vector<std::string>& links = definitions.links;
    if (link_index_ >= links.size() || links[link_index_] != config_.name()) {
        link_index_ = static_cast<std::uint16_t>(std::ranges::find(links, config_.name()) - links.begin());
    }
    return link_index_;
}

}  // namespace groundgate::gateway
