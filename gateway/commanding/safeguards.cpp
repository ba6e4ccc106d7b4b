#include "gateway/commanding/safeguards.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace groundgate::gateway {

Outcome refusal_as_disabled(const targets::Packet& command) {
    return Outcome::refused(Refusal::disabled, fmt::format("Command '{}' is disabled", command.full_name()));
}

Outcome refusal_as_settings_unknown() {
    return Outcome::refused(Refusal::settings_unknown,
                            "Not sent: Redis has yet to say which of the target's commands are disabled");
}

Safeguards::Objection Safeguards::check(const Command& command, const LinkConfig& link, Instant now) const {
    Objection objection = check_age(command.reached_at, now);
    objection = objection ? objection : check_command(command, now);
    objection = objection ? objection : check_gateway();
    return objection ? objection : check_link(link, command.target);
}

Safeguards::Objection Safeguards::check_age(Instant reached_at, Instant now) const {
    if (now - reached_at <= policy_.max_age) {
        return std::nullopt;
    }
    return Outcome::refused(Refusal::too_old,
                            fmt::format("Not sent: it is {:.1f} s old, and the limit is {} s (--max-command-age)",
                                        to_seconds(now - reached_at), to_seconds(policy_.max_age)));
}

Safeguards::Objection Safeguards::check_claim(Instant now) const {
    if (now < authority_.claim_ends_at) {
        return std::nullopt;
    }
    return Outcome::refused(Refusal::no_claim,
                            "Not sent: the gateway could not renew its claim, and another may have taken over");
}

Safeguards::Objection Safeguards::check_command(const Command& command, Instant now) const {
    if (Objection objection = command.note.request.stream.empty() ? std::nullopt : check_claim(now)) {
        return authority_.rival.empty() ? objection : check_gateway();
    }
    if (command.is_withdrawn && *command.is_withdrawn) {
        return Outcome::refused(Refusal::withdrawn, "Not sent: its queue was held");
    }
    if (command.is_raw_write) {
        return policy_.allow_raw || policy_.no_commands
                   ? Objection()
                   : Outcome::refused(Refusal::raw_not_allowed,
                                      "Not sent: raw writes need a gateway that runs with --allow-raw");
    }
    if (Objection objection = check_disabled(command)) {
        return objection;
    }
    if (command.built.definition->restricted && !policy_.allow_restricted) {
        return Outcome::refused(Refusal::restricted, targets::restricted_command(*command.built.definition).what());
    }
    if (Objection objection = check_approval(command)) {
        return objection;
    }
    if (command.built.hazard && command.hazardous_check) {
        return Outcome::refused(Refusal::hazardous, *command.built.hazard);
    }
    return std::nullopt;
}

Safeguards::Objection Safeguards::check_disabled(const Command& command) const {
    const std::string& target = command.target;
    if (settings_.value(SettingKind::disabled_commands_unknown, target).is_true()) {
        return refusal_as_settings_unknown();
    }
    for (const auto& [name, setting] : settings_.under(SettingKind::command_disabled, target)) {
        const targets::Packet* disabled = setting.value.is_true()
                                              ? command.definitions->catalog->find(target)->commands.find(name.names[1])
                                              : nullptr;
        if (disabled != nullptr && (disabled == command.built.definition || could_pass_for(command.built, *disabled))) {
            return refusal_as_disabled(*disabled);
        }
    }
    return std::nullopt;
}

/// COSMOS holds these commands until a second person approves them. We have no way to ask, so they are not sent.
Safeguards::Objection Safeguards::check_approval(const Command& command) const {
    const accessors::Value& mode = settings_.value(SettingKind::critical_commanding);
    if (mode.is_null()) {
        return std::nullopt;
    }
    const std::string_view kind = command.built.hazard                           ? "hazardous"
                                  : command.built.definition->restricted         ? "restricted"
                                  : command.is_manual && mode.text() != "NORMAL" ? "manual"
                                                                                 : "";
    if (kind.empty()) {
        return std::nullopt;
    }
    return Outcome::refused(Refusal::needs_approval,
                            fmt::format("Not sent: the scope's critical_commanding is {}, so a {} command needs a "
                                        "second person's approval, which groundgate cannot obtain",
                                        mode.text(), kind));
}

Safeguards::Objection Safeguards::check_gateway() const {
    if (policy_.no_commands) {
        return Outcome::refused(Refusal::commands_off, "Not sent: the gateway runs with --no-commands");
    }
    return authority_.rival.empty() ? Objection() : Outcome::refused(Refusal::rival, "Not sent: " + authority_.rival);
}

Safeguards::Objection Safeguards::check_link(const LinkConfig& link, std::string_view target) const {
    if (const targets::MappedTarget* mapped = find_mapped(link.interface->command_targets, target)) {
        const accessors::Value& enabled = settings_.value(SettingKind::target_commands, link.name(), target);
        if (enabled.is_null() ? !mapped->enabled : !enabled.is_true()) {
            return Outcome::refused(Refusal::target_disabled, "Not sent: the target is disabled on " + link.name());
        }
    }
    if (settings_.value(SettingKind::inhibited, link.name()).is_true()) {
        return Outcome::refused(Refusal::inhibited, "Not sent: commands are inhibited on " + link.name());
    }
    return std::nullopt;
}

}  // namespace groundgate::gateway
