#include "targets/language/rule_keywords.hpp"

#include <algorithm>
#include <set>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/commands/command_text.hpp"
#include "targets/language/check_keywords.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/operations_file.hpp"

namespace groundgate::targets {
namespace {

using accessors::to_upper;

const Packet& watched_packet(const Statement& line, std::span<Target> targets) {
    const Target& target = target_in(line, targets);
    const Packet* packet = target.telemetry.resolve(to_upper(line.arg(1)));
    if (packet == nullptr) {
        throw ConfigError(line.where, "{} has no packet {}{}", target.name, line.arg(1),
                          did_you_mean_one_of(line.arg(1), target.telemetry));
    }
    if (!packet->is_identifiable()) {
        throw ConfigError(line.where, "{} is never received, so this line would do nothing", packet->full_name());
    }
    return *packet;
}

const Item& watched_item(const Statement& line, const Packet& packet, std::size_t index) {
    const Item* item = packet.resolve(to_upper(line.arg(index)));
    if (item == nullptr) {
        throw ConfigError(line.where, "{} has no item {}{}", packet.full_name(), line.arg(index),
                          did_you_mean_one_of(line.arg(index), packet.items));
    }
    return *item;
}

/// Whether the item's limits can ever give it this state.
bool can_have_state(const Item& item, LimitsState state) {
    const auto has_bands = [](const LimitsContext& context) { return !context.limits.sets.empty(); };
    const auto has_colour = [state](const LimitsContext& context) {
        return std::ranges::count(context.colors, state) > 0;
    };
    const bool is_of_bands = state == LimitsState::green || state > LimitsState::red;
    if (state == LimitsState::blue && item.limits_contexts.empty() && item.states.empty()) {
        return std::ranges::any_of(item.limits.sets, [](const LimitsBands& bands) { return bands.green.has_value(); });
    }
    return (is_of_bands && (!item.limits.sets.empty() || std::ranges::any_of(item.limits_contexts, has_bands))) ||
           std::ranges::count(item.states, state, &State::color) > 0 ||
           std::ranges::any_of(item.limits_contexts, has_colour);
}

void add_trigger(const Statement& line, const Item& item, const std::string& word, InterlockRule& rule) {
    const bool has_levels = item.levels || !item.limits_contexts.empty();
    if (const AlarmLevel level = alarm_level_named(word); level != AlarmLevel::none && has_levels) {
        rule.levels.push_back(level);
        return;
    }
    // A colour stands for its low and its high state too.
    const std::size_t known = rule.states.size();
    for (const char* side : {"", "_LOW", "_HIGH"}) {
        if (const LimitsState state = limits_state_named(word + side);
            state != LimitsState::none && can_have_state(item, state)) {
            rule.states.push_back(state);
        }
    }
    if (rule.states.size() == known) {
        throw ConfigError(line.where, "the limits of {} never give the state '{}'; write one such as {}", item.name,
                          word, item.states.empty() ? "RED_HIGH" : "RED");
    }
}

/// A mistake in it must not wait to be found until the interlock is needed.
std::string read_interlock_command(const Statement& line, std::span<Target> targets, InterlockRule& rule) {
    try {
        const CommandText text(line.arg(4));
        const Target& target = target_in({.where = line.where, .args = {{text.target_name()}}}, targets);
        const Packet* command = target.commands.resolve(text.command_name());
        if (command == nullptr) {
            throw unknown_command(target.name, text.command_name(),
                                  did_you_mean_one_of(text.command_name(), target.commands));
        }
        rule.command = text.to_request(*command);
        check_sendable(*command);
        const BuiltCommand built = build_command(*command, rule.command);
        if (built.hazard && !rule.may_be_hazardous) {
            throw CommandError(fmt::format("{} is hazardous; to have it sent all the same, end the line with HAZARDOUS",
                                           command->full_name()));
        }
        return describe_request(*command, rule.command);
    } catch (const CommandError& error) {
        throw ConfigError(line.where, "{}", error.what());
    }
}

InterlockRule read_interlock(const Statement& line, std::span<Target> targets) {
    const Packet& packet = watched_packet(line, targets);
    const Item& item = watched_item(line, packet, 2);
    if (!item.limits.enabled || item.field.array_bits) {
        throw ConfigError(
            line.where, "{} {}, so the interlock would never fire", item.name,
            item.field.array_bits ? "is an array, whose limits are not checked" : "has no limits that are enabled");
    }
    if (line.arg(3).ends_with(',')) {
        throw ConfigError(line.where, "join the states with commas and no spaces");
    }
    InterlockRule rule;
    rule.item = {packet.target_name, packet.name, item.name};
    rule.may_be_hazardous = line.args.size() > 5 && choice_arg(line, 5, "word after the command", {"HAZARDOUS"}) == 0;
    std::string states = to_upper(line.arg(3));
    std::ranges::replace(states, ',', ' ');
    const std::vector<std::string> words = accessors::split_words(states);
    for (const std::string& word : words.empty() ? std::vector<std::string>{""} : words) {
        add_trigger(line, item, word, rule);
    }
    const std::string command = read_interlock_command(line, targets, rule);
    rule.name = fmt::format("{} {} {}", rule.item.text(), accessors::join(words, ","), command);
    return rule;
}

EventRule read_event(const Statement& line, std::span<Target> targets) {
    const Packet& packet = watched_packet(line, targets);
    EventRule rule;
    rule.packet = {packet.target_name, packet.name};
    rule.message = watched_item(line, packet, 2).name;
    rule.severity = accessors::is_nil_word(line.arg_or_empty(3)) ? "" : watched_item(line, packet, 3).name;
    for (std::size_t index = 4; index < line.args.size(); ++index) {
        rule.sources.push_back(watched_item(line, packet, index).name);
    }
    return rule;
}

}  // namespace

Rules read_rules(std::span<const Statement> lines, std::span<Target> targets) {
    Rules rules;
    std::set<std::string> subjects;
    for (const Statement& line : lines) {
        if (line.keyword == "SEVERITY") {
            const Value number = accessors::parse_number(line.arg(0));
            rules.events.back().severity_names[number.is_null() ? line.arg(0) : plain_text(number)] = line.arg(1);
            continue;
        }
        const Packet& packet = watched_packet(line, targets);
        std::string subject = packet.full_name();
        if (line.keyword == "ON_LIMIT") {
            subject = rules.interlocks.emplace_back(read_interlock(line, targets)).name;
        } else if (line.keyword == "EVENT") {
            rules.events.push_back(read_event(line, targets));
        } else {
            const double seconds = seconds_arg(line, 2);
            rules.silences.push_back({{packet.target_name, packet.name}, seconds});
        }
        if (!subjects.insert(line.keyword + subject).second) {
            throw ConfigError(line.where, "there is already a line {} {}", line.keyword, subject);
        }
    }
    return rules;
}

void leave_out_unserved(Rules& rules, std::span<const Target> targets, const SourceLocation& where,
                        Warnings& warnings) {
    const auto is_unserved = [targets](const std::string& name) {
        return std::ranges::count(targets, name, &Target::name) == 0;
    };
    std::erase_if(rules.events, [&](const EventRule& rule) { return is_unserved(rule.packet.target); });
    std::erase_if(rules.silences, [&](const SilenceRule& rule) { return is_unserved(rule.packet.target); });
    std::erase_if(rules.interlocks, [&](const InterlockRule& rule) { return is_unserved(rule.item.target); });
    for (const InterlockRule& rule : rules.interlocks) {
        if (is_unserved(rule.command.target_name)) {
            warnings.leave_out({LeftOut::Kind::action, "ON_LIMIT " + rule.name, where,
                                "its command is for a target on another interface, so it can only raise an alarm"});
        }
    }
}

}  // namespace groundgate::targets
