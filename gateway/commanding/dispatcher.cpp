#include "gateway/commanding/dispatcher.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/commanding/validators.hpp"
#include "targets/commands/command_text.hpp"

namespace groundgate::gateway {

namespace {

constexpr std::size_t longest_text = 4000;

std::string script_call(const targets::Packet& command, const targets::CommandRequest& request) {
    return as_script_call(describe_request(command, request), request);
}

Outcome refusal_as_unconnected(const std::string& interfaces) {
    return Outcome::refused(Refusal::not_connected, "Interface not connected: " + interfaces);
}

std::string names_of(const std::vector<CommandQueue*>& queues) {
    std::vector<std::string> names;
    names.reserve(queues.size());
    for (const CommandQueue* queue : queues) {
        names.push_back(queue->config().name());
    }
    return accessors::join(names, ", ");
}

}  // namespace

Dispatcher::Dispatcher(const SharedDefinitions& definitions, CurrentSettings& settings, CommandHistory& history,
                       const LatestValues& values, Verifier& verifier, CommandPolicy policy,
                       std::function<Now()> read_clock)
    : definitions_(definitions),
      settings_(settings),
      history_(history),
      values_(values),
      verifier_(verifier),
      safeguards_(settings, policy) {
    verifier_.set_on_free([this] { std::ranges::for_each(queues_, &CommandQueue::resume); });
    settings_.listen(this, [this, read_clock = std::move(read_clock)](std::span<const SettingChange> changes) {
        if (std::ranges::any_of(changes, [](const SettingChange& change) { return is_safeguard(change.name.kind); })) {
            review(read_clock());
        } else if (changes.empty()) {
            std::ranges::for_each(queues_, &CommandQueue::resume);
        }
    });
}

Command Dispatcher::command_for(const CommandOrder& order, Now now) const {
    const Instant reached_at = std::min(order.reached_at.value_or(now.steady), now.steady);
    return {.note = note_of(order),
            .target = order.request.target_name,
            .definitions = definitions_,
            .reached_at = reached_at,
            .deadline = std::min(reached_at + safeguards_.policy().max_age, order.expires_at.value_or(Instant::max())),
            .is_raw_write = order.is_raw_write,
            .is_manual = order.is_manual,
            .hazardous_check = order.hazardous_check,
            .is_withdrawn = order.is_withdrawn,
            .cop1 = order.cop1};
}

Safeguards::Objection Dispatcher::check_ahead(const CommandOrder& order, Command& command, Now now) const {
    command = command_for(order, now);
    Safeguards::Objection objection = build(order, command);
    objection = objection ? objection : safeguards_.check_command(command, now.steady);
    if (!objection && (safeguards_.policy().no_commands || !by_target_.contains(command.target))) {
        return route(command.target, "").refusal;
    }
    return objection;
}

void Dispatcher::admit(const CommandOrder& order, Now now, CommandDone done) {
    Command command = command_for(order, now);
    Safeguards::Objection objection = safeguards_.check_age(command.reached_at, now.steady);
    objection = objection ? objection : build(order, command);
    objection = objection ? objection : safeguards_.check_command(command, now.steady);
    Route chosen = objection            ? Route{.refusal = std::move(*objection)}
                   : order.is_raw_write ? route_raw(order.interface_name)
                                        : route(order.request.target_name, order.interface_name);
    if (chosen.queue == nullptr) {
        history_.conclude(std::move(command.note), std::move(chosen.refusal), now, done);
    } else {
        chosen.queue->add(std::move(command), order.goes_first, now, std::move(done));
    }
}

void Dispatcher::refuse(const CommandOrder& order, Outcome refusal, Now now, const CommandDone& done) {
    history_.conclude(note_of(order), std::move(refusal), now, done);
}

CommandNote Dispatcher::note_of(const CommandOrder& order) const {
    const targets::CommandRequest& request = order.request;
    const targets::Target* target = definitions_->catalog->find(request.target_name);
    const targets::Packet* command = target != nullptr ? target->commands.resolve(request.command_name) : nullptr;
    std::string text = order.text;
    // The sender's own wording is kept, as in COSMOS, unless it could show a secret.
    if (order.is_raw_write) {
        text = fmt::format("raw write of {} bytes", order.buffer->size());
    } else if (command == nullptr || order.buffer) {
        text = fmt::format("{} {}{}", request.target_name, request.command_name,
                           order.buffer ? fmt::format(", as {} ready-made bytes", order.buffer->size()) : "");
    } else if (text.empty() || (command->has_secrets() && !order.is_text_read_back)) {
        text = script_call(*command, request);
    }
    return {.request = order.name,
            .target = accessors::printable(order.is_raw_write ? order.interface_name : request.target_name),
            .user = order.username,
            .text = accessors::printable(text, longest_text),
            .nonce = order.nonce,
            .is_automatic = order.is_automatic,
            .queue_entry = order.queue_entry,
            .interlock = order.interlock};
}

Safeguards::Objection Dispatcher::build(const CommandOrder& order, Command& command) const {
    const targets::Catalog& catalog = *definitions_->catalog;
    const targets::Packet& unknown = catalog.unknown(targets::PacketKind::command);
    const targets::CommandRequest& request = order.request;
    const targets::Target* target = catalog.find(request.target_name);
    targets::BuiltCommand& built = command.built;
    if (order.is_raw_write) {
        built = {.definition = &unknown, .bytes = *order.buffer};
        return !built.bytes.empty() && built.bytes.size() <= accessors::max_packet_bytes
                   ? Safeguards::Objection()
                   : Outcome::refused(Refusal::malformed, fmt::format("Malformed request: raw must have 1 to {} bytes",
                                                                      accessors::max_packet_bytes));
    }
    try {
        if (order.buffer && target != nullptr) {
            built = identify_command(*target, *order.buffer, request.command_name);
            if (built.definition != nullptr && order.checks_buffer) {
                check_parameters(*built.definition, built.bytes);
            }
        } else if (const targets::Packet& named = find_command(catalog, request.target_name, request.command_name);
                   named.disabled) {
            return refusal_as_disabled(named);
        } else {
            built = build_command(catalog, request);
            // The record is of what is sent, whatever the sender called it.
            if (const auto altered = order.is_text_read_back ? accessors::Object() : altered_parameters(built, request);
                !altered.empty()) {
                command.note.text =
                    accessors::printable(script_call(named, with_parameters(request, altered)), longest_text);
            }
        }
        if (built.definition != nullptr) {
            command.waivers = waived_preconditions(*built.definition, order.waivers);
            command.note.verified_command = built.definition->is_verified() ? built.definition->name : "";
            if (built.definition->validator_code && std::ranges::count(command.waivers, validator_waiver) == 0) {
                command.validation = std::make_shared<Validation>(Validation{built.definition->validator_code});
            }
        }
    } catch (const targets::CommandError& error) {
        return Outcome::refused(Refusal::invalid, error.what());
    } catch (const std::bad_alloc&) {
        return refusal_for_lack_of_memory();
    }
    if (built.definition == nullptr && !safeguards_.policy().allow_raw) {
        return Outcome::refused(
            Refusal::raw_not_allowed,
            fmt::format(
                "Not sent: the bytes are no command of {}, and raw writes need a gateway that runs with --allow-raw",
                request.target_name));
    }
    built.definition = built.definition != nullptr ? built.definition : &unknown;
    built.messages_disabled = built.messages_disabled || !order.log_message;
    return std::nullopt;
}

Dispatcher::Route Dispatcher::route(const std::string& target, const std::string& interface_name) const {
    if (Safeguards::Objection objection = safeguards_.check_gateway()) {
        return {.refusal = std::move(*objection)};
    }
    const auto mapped = by_target_.find(target);
    std::vector<CommandQueue*> queues = mapped != by_target_.end() ? mapped->second : std::vector<CommandQueue*>();
    // An automatic command for another link's target goes there.
    const auto is_other = [&](const CommandQueue* queue) { return queue->config().name() != interface_name; };
    if (!interface_name.empty() && !std::ranges::all_of(queues, is_other)) {
        std::erase_if(queues, is_other);
    }
    Safeguards::Objection barred;
    std::erase_if(queues, [&](const CommandQueue* queue) {
        Safeguards::Objection objection = safeguards_.check_link(queue->config(), target);
        const bool is_barred = objection.has_value();
        if (is_barred && (!barred || barred->refusal < objection->refusal)) {
            barred = std::move(objection);
        }
        return is_barred;
    });
    if (queues.empty()) {
        return {.refusal = barred.value_or(Outcome::refused(
                    Refusal::no_interface, fmt::format("Not sent: no interface commands the target {}", target)))};
    }
    if (std::ranges::none_of(queues, &CommandQueue::is_available)) {
        return {.refusal = refusal_as_unconnected(names_of(queues))};
    }
    std::erase_if(queues, [](const CommandQueue* queue) { return !queue->is_available(); });
    if (queues.size() > 1) {
        return {.refusal = Outcome::refused(
                    Refusal::ambiguous,
                    fmt::format("Not sent: ambiguous, since {} is commanded by more than one connected interface: {}",
                                target, names_of(queues)))};
    }
    return {.queue = queues.front()};
}

Dispatcher::Route Dispatcher::route_raw(const std::string& interface_name) const {
    const auto found =
        std::ranges::find(queues_, interface_name, [](const CommandQueue* queue) { return queue->config().name(); });
    if (found == queues_.end()) {
        return {.refusal = Outcome::refused(Refusal::no_interface, fmt::format("Interface '{}' does not exist",
                                                                               accessors::printable(interface_name)))};
    }
    Safeguards::Objection objection = safeguards_.check_gateway();
    objection = objection ? objection : safeguards_.check_link((*found)->config(), "");
    if (objection || !(*found)->is_available()) {
        return {.refusal = objection.value_or(refusal_as_unconnected(interface_name))};
    }
    return {.queue = *found};
}

std::string Dispatcher::obstacle_to(const std::string& target) const {
    return route(target, "").refusal.reason;
}

std::string Dispatcher::obstacle_to_manual(targets::BuiltCommand built, Now now) const {
    const std::string target = built.definition->target_name;
    Command command{.target = target, .definitions = definitions_, .is_manual = true, .hazardous_check = false};
    command.built = std::move(built);
    const Safeguards::Objection objection = safeguards_.check_command(command, now.steady);
    return objection ? objection->reason : obstacle_to(target);
}

CommandForm Dispatcher::form_for(const targets::Packet& command, Now now) const {
    const CommandQueue* queue = route(command.target_name, "").queue;
    // While no link can take it, the form is that of the first that could.
    if (const auto mapped = by_target_.find(command.target_name); queue == nullptr && mapped != by_target_.end()) {
        const auto runs = [](const CommandQueue* own) { return own->config().obstacle.empty(); };
        const auto first = std::ranges::find_if(mapped->second, runs);
        queue = first != mapped->second.end() ? *first : nullptr;
    }
    return {*definitions_->catalog, command, [queue, &command, now](const accessors::Bytes& bytes) {
                return queue != nullptr ? queue->rehearse(command, bytes, now)
                                        : Rehearsal{.packet = bytes, .frame = bytes};
            }};
}

void Dispatcher::set_queues(std::vector<CommandQueue*> queues) {
    queues_ = std::move(queues);
    by_target_.clear();
    for (CommandQueue* queue : queues_) {
        const LinkConfig& config = queue->config();
        for (const targets::MappedTarget& target : config.interface->command_targets) {
            if (config.transport->write_to || !config.obstacle.empty()) {
                by_target_[target.name].push_back(queue);
            }
        }
    }
}

void Dispatcher::set_authority(Authority authority, Now now) {
    const bool is_lost = authority.rival != safeguards_.authority().rival || authority.claim_ends_at <= now.steady;
    safeguards_.set_authority(std::move(authority));
    if (is_lost) {
        review(now);
    }
}

void Dispatcher::review(Now now) {
    for (CommandQueue* queue : queues_) {
        queue->review(now);
    }
}

}  // namespace groundgate::gateway
