#include "gateway/commands/command_service.hpp"

#include <algorithm>
#include <utility>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "targets/commands/command_text.hpp"

namespace groundgate::gateway {
namespace {

using targets::CommandError;

/// The sender's wording is kept, as in COSMOS, unless it could show a secret.
std::string text_for_record(const CommandOrder& order, const targets::Packet& command) {
    return order.text.empty() || command.has_secrets()
               ? as_script_call(describe_request(command, order.request), order.request)
               : order.text;
}

std::string names_of(const std::vector<Link*>& links) {
    std::vector<std::string> names;
    names.reserve(links.size());
    for (const Link* link : links) {
        names.push_back(link->config().name());
    }
    return accessors::join(names, ", ");
}

}  // namespace

CommandService::CommandService(const targets::Catalog& catalog, Journal& journal, Log& log, Callback on_recorded)
    : catalog_(catalog), journal_(journal), log_(log), on_recorded_(std::move(on_recorded)) {}

void CommandService::add_link(Link& link) {
    const LinkConfig& config = link.config();
    for (const targets::MappedTarget& target : config.interface->command_targets) {
        if (target.enabled && (config.write_to || !config.obstacle.empty())) {
            links_by_target_[target.name].push_back(&link);
        }
    }
}

std::string CommandService::obstacle_to(const std::string& target) const {
    try {
        choose_link(target);
        return "";
    } catch (const CommandError& error) {
        return error.what();
    }
}

void CommandService::submit(const CommandOrder& order, const Done& done) {
    try {
        targets::BuiltCommand command = build_command(catalog_, order.request);
        std::string text = text_for_record(order, *command.definition);
        refuse_if_restricted(*command.definition);
        if (command.hazard && order.hazardous_check) {
            // COSMOS's Python client needs exactly three lines.
            std::ranges::replace(*command.hazard, '\n', ' ');
            throw CommandError(fmt::format("{}{}\n{}", Outcome::hazardous_prefix, *command.hazard, text));
        }
        // Telemetry stops at the journal's capacity; commands must still get through, but not without end.
        if (journal_.bytes_held() > 2 * journal_.capacity()) {
            throw CommandError("Not sent: Redis is too far behind for the command to be recorded");
        }
        write(order, std::move(command), std::move(text), done);
    } catch (const CommandError& error) {
        done(Outcome::refused(error.what()));
    }
}

Link& CommandService::choose_link(const std::string& target) const {
    const auto found = links_by_target_.find(target);
    if (found == links_by_target_.end()) {
        throw CommandError(fmt::format("Not sent: no interface commands the target {}", target));
    }
    std::vector<Link*> connected;
    std::ranges::copy_if(found->second, std::back_inserter(connected), &Link::can_write);
    if (connected.empty()) {
        throw CommandError("Interface not connected: " + names_of(found->second));
    }
    if (connected.size() > 1) {
        throw CommandError(
            fmt::format("Not sent: ambiguous, since {} is commanded by more than one connected interface: {}", target,
                        names_of(connected)));
    }
    return *connected.front();
}

void CommandService::write(const CommandOrder& order, targets::BuiltCommand command, std::string text,
                           const Done& done) {
    const targets::Packet& definition = *command.definition;
    Link& link = choose_link(definition.target_name);
    const std::string& link_name = link.config().name();
    accessors::Bytes frame;
    try {
        frame = link.frame(command.bytes);
        command.bytes = obfuscated(definition, command.bytes);
    } catch (const std::runtime_error& error) {
        throw CommandError(fmt::format("Not sent: {} cannot frame it: {}", link_name, error.what()));
    }
    std::string extra = accessors::to_json(
        accessors::Object{{"cmd_string", text}, {"username", order.username}, {"interface_name", link_name}});
    const bool logs = order.log_message && !command.messages_disabled;
    link.write(frame, [this, &link_name, done, logs, command = std::move(command), extra = std::move(extra),
                       text = std::move(text), user = order.username](Written written, std::string_view reason) {
        if (written == Written::none) {
            done(Outcome::refused(fmt::format("Not sent: {}: {}", link_name, reason)));
            return;
        }
        if (written == Written::perhaps_some) {
            done(Outcome::uncertain(fmt::format("{} was being written to {}: {}", text, link_name, reason)));
            return;
        }
        journal_.append({.packet_index = command.definition->index,
                         .time = wall_time(),
                         .bytes = command.bytes,
                         .extra = extra,
                         .unconverted = command.unconverted.empty() ? "" : accessors::to_json(command.unconverted)});
        done(Outcome::written());
        on_recorded_();
        if (logs) {
            log_.write({.message = text, .user = user});
        }
    });
}

}  // namespace groundgate::gateway
