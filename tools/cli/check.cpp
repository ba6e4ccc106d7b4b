#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "targets/operations/rules.hpp"
#include "tools/cli/check_summary.hpp"
#include "tools/cli/class_trial.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using accessors::Array;
using accessors::Object;

Object sizes_of(const targets::PacketList& packets) {
    Object sizes;
    for (const targets::Packet& packet : packets) {
        sizes.push_back({packet.name, Object{{"items", packet.items.size()}, {"bytes", packet.defined_bytes()}}});
    }
    return sizes;
}

std::string json_report(const LoadedPlugin& loaded) {
    const targets::Plugin& plugin = loaded.plugin;
    Object by_target;
    for (const targets::Target& target : plugin.catalog->targets()) {
        if (target.name != targets::unknown_name) {
            by_target.push_back({target.name, Object{{"telemetry", sizes_of(target.telemetry)},
                                                     {"commands", sizes_of(target.commands)}}});
        }
    }
    const std::vector<std::string>& warnings = plugin.warnings.messages;
    accessors::Value report = Object{{"targets", std::move(by_target)},
                                     {"warnings", Array(warnings.begin(), warnings.end())},
                                     {"left_out", left_out_as_json(Survey(loaded))}};
    if (const std::string_view advice = advice_on_code(plugin); !advice.empty()) {
        report.member("advice") = advice;
    }
    return accessors::to_json(report) + "\n";
}

std::string names_of(const std::vector<targets::MappedTarget>& mapped) {
    std::vector<std::string> names;
    names.reserve(mapped.size());
    for (const targets::MappedTarget& target : mapped) {
        names.push_back(target.name);
    }
    return names.empty() ? "-" : accessors::join(names, " ");
}

/// So that one can see, before leaving a test, that its interlocks were read. Empty if there is nothing of the kind.
std::string operations_report(const targets::Plugin& plugin) {
    std::size_t verified = 0;
    std::size_t guarded = 0;
    for (const targets::Target& target : plugin.catalog->targets()) {
        for (const targets::Packet& command : target.commands) {
            verified += command.is_verified() ? 1 : 0;
            guarded += command.constraints.empty() ? 0 : 1;
        }
    }
    std::string text = verified + guarded == 0
                           ? ""
                           : fmt::format("Commands with verifiers: {}. With preconditions: {}.\n", verified, guarded);
    const targets::Rules& rules = *plugin.rules;
    for (const targets::InterlockRule& rule : rules.interlocks) {
        text += fmt::format("ON_LIMIT {}\n", accessors::printable(rule.name, 1000));
    }
    for (const targets::SilenceRule& rule : rules.silences) {
        text += fmt::format("ALARM_IF_SILENT {} {} {}\n", rule.packet.target, rule.packet.packet, rule.seconds);
    }
    return text.empty() ? "" : text + '\n';
}

std::string text_report(const LoadedPlugin& loaded) {
    std::vector<Row> target_rows{{"TARGET", "PACKETS", "COMMANDS"}};
    for (const targets::Target& target : loaded.plugin.catalog->targets()) {
        if (target.name != targets::unknown_name) {
            target_rows.push_back(
                {target.name, std::to_string(target.telemetry.size()), std::to_string(target.commands.size())});
        }
    }
    std::vector<Row> link_rows{{"INTERFACE", "ADDRESS", "READS", "COMMANDS"}};
    for (const gateway::LinkConfig& link : loaded.links) {
        link_rows.push_back({link.name() + (link.is_router ? " (router)" : ""),
                             link.obstacle.empty() ? link.address() : "(will not start)",
                             names_of(link.interface->telemetry_targets), names_of(link.interface->command_targets)});
    }
    const std::size_t warnings = loaded.plugin.warnings.messages.size();
    const std::string_view advice = advice_on_code(loaded.plugin);
    return fmt::format("{}\n{}\n{}The plugin loads, with {} warning{}.\n\n{}{}{}{}", format_table(target_rows),
                       loaded.links.empty() ? "There is no INTERFACE.\n" : format_table(link_rows),
                       operations_report(loaded.plugin), warnings, warnings == 1 ? "" : "s", summarise(Survey(loaded)),
                       advice, advice.empty() ? "" : "\n",
                       loaded.plugin.interfaces.empty()
                           ? "To reach an instrument, add TARGET, INTERFACE and MAP_TARGET lines to plugin.txt.\n"
                           : "");
}

}  // namespace

int check(const CheckOptions& options) {
    LoadedPlugin loaded(options.plugin);
    const std::size_t printed = loaded.plugin.warnings.messages.size();
    try_classes(loaded.plugin);
    print_warnings(loaded.plugin, printed);
    print(options.json ? json_report(loaded) : text_report(loaded));
    return 0;
}

}  // namespace groundgate::tools
