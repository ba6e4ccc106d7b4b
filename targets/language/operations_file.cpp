#include "targets/language/operations_file.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <set>

#include "accessors/text.hpp"
#include "targets/conversions/time_conversions.hpp"
#include "targets/language/keyword.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/packet_edits.hpp"

namespace groundgate::targets {
namespace {

using accessors::to_upper;

XtceSources& sources_of(const Statement& statement, Operations& operations) {
    operations.naming_a_target.push_back(statement);
    return operations.xtce[to_upper(statement.arg(0))];
}

void set_dialect(const Statement& statement, Operations& operations) {
    sources_of(statement, operations).dialect = dialect_arg(statement, 1);
}

void add_xtce_file(const Statement& statement, Operations& operations) {
    if (statement.args.size() > 2 && !statement.arg(2).starts_with('/')) {
        throw ConfigError(statement.where, "the system must be a path such as /Sat/Power, not '{}'", statement.arg(2));
    }
    sources_of(statement, operations).files.push_back({statement.arg(1), statement.arg_or_empty(2), statement.where});
}

TimeFormat time_format_in(const Statement& statement, Array words) {
    try {
        return TimeFormat(std::move(words));
    } catch (const accessors::ValueError& error) {
        throw ConfigError(statement.where, "{}", error.what());
    }
}

void add_packet_time(const Statement& statement, Operations& operations) {
    const std::vector<std::string> words = statement.args_from(2);
    const TimeFormat format = time_format_in(statement, {words.begin(), words.end()});
    if ((format.items.empty() && !format.byte) || !format.epoch) {
        throw ConfigError(statement.where, "PACKET_TIME needs item= or byte=, and an epoch other than NONE");
    }
    operations.naming_a_target.push_back(statement);
    operations.packet_times.push_back(statement);
}

Publish publish_in(const Statement& statement) {
    return static_cast<Publish>(
        choice_arg(statement, statement.args.size() - 1, "mode", {"ALL", "RAW", "LATEST", "PACKED"}));
}

void add_publishing(const Statement& statement, Operations& operations) {
    publish_in(statement);
    operations.naming_a_target.push_back(statement);
    operations.publishing.push_back(statement);
}

void note_left_out(const Statement& statement, Operations& operations) {
    const auto kind =
        choice_arg(statement, 0, "kind", {"LINK", "COMMAND", "PACKET", "ITEM", "ALARM", "ACTION", "SCREEN", "OTHER"});
    operations.left_out.push_back(
        {static_cast<LeftOut::Kind>(kind), statement.arg(1), statement.where, statement.arg(2)});
}

void select_commands(const Statement& statement, Operations& operations) {
    operations.naming_a_target.push_back(statement);
    operations.command_blocks.push_back({statement, {}});
}

void add_command_line(const Statement& statement, Operations& operations) {
    if (!operations.is_in_command_block) {
        throw ConfigError(statement.where, "{} belongs under a SELECT_COMMAND", statement.keyword);
    }
    std::vector<Statement>& lines = operations.command_blocks.back().lines;
    if (statement.keyword != "ONLY_IF" && statement.keyword != "FAILED_IF" &&
        std::ranges::count(lines, statement.keyword, &Statement::keyword) > 0) {
        throw ConfigError(statement.where, "these commands have a line {} already; join conditions by 'and' or 'or'",
                          statement.keyword);
    }
    lines.push_back(statement);
}

void add_rule(const Statement& statement, Operations& operations) {
    operations.naming_a_target.push_back(statement);
    operations.rules.push_back(statement);
}

void add_severity(const Statement& statement, Operations& operations) {
    const std::string_view above = operations.rules.empty() ? std::string_view() : operations.rules.back().keyword;
    if (above != "EVENT" && above != "SEVERITY") {
        throw ConfigError(statement.where, "SEVERITY belongs under an EVENT");
    }
    operations.rules.push_back(statement);
}

constexpr auto command_block_table = std::to_array<Keyword<Operations>>({
    {"SELECT_COMMAND", "<target> <command|pattern...>", 2, any_number, select_commands},
    {"ONLY_IF", R"("<condition>" [seconds])", 1, 2, add_command_line},
    {"ACCEPTED_IF", R"("<condition>" [seconds])", 1, 2, add_command_line},
    {"COMPLETED_IF", R"("<condition>" [seconds])", 1, 2, add_command_line},
    {"FAILED_IF", R"("<condition>" [seconds])", 1, 2, add_command_line},
    {"PUS_VERIFICATION", "<byte of the request ID> <seconds to accept|nil> [seconds to complete]", 2, 3,
     add_command_line},
    {"NOT_VERIFIED", "", 0, 0, add_command_line},
});

constexpr auto operations_table = std::to_array<Keyword<Operations>>({
    {"XTCE_DIALECT", "<target> <STANDARD|YAMCS|COSMOS>", 2, 2, set_dialect},
    {"XTCE_FILE", "<target> <file> [parent system]", 2, 3, add_xtce_file},
    {"PACKET_TIME", "<target> <packet|container|*> <name=value...>", 3, any_number, add_packet_time},
    {"ON_LIMIT", R"(<target> <packet> <item> <state> "<command>" [HAZARDOUS])", 5, 6, add_rule},
    {"ALARM_IF_SILENT", "<target> <packet> <seconds>", 3, 3, add_rule},
    {"EVENT", "<target> <packet> <message item> [severity item|nil] [source item...]", 3, any_number, add_rule},
    {"SEVERITY", "<value> <name>", 2, 2, add_severity},
    {"PUBLISH", "<target> [packet|pattern] <ALL|RAW|LATEST|PACKED>", 2, 3, add_publishing},
    {"LEFT_OUT", "<kind> <what> <why>", 3, 3, note_left_out},
    {"ALLOW_COSMOS4_NAMES", "", 0, 0,
     [](const Statement& /*statement*/, Operations& operations) { operations.has_cosmos4_names = true; }},
});

/// The arguments of a PACKET_TIME line, with each item under its own name. Nothing if the packet lacks one.
std::optional<Array> time_arguments_for(const Statement& statement, const Packet& packet) {
    Array words;
    for (std::string word : statement.args_from(2)) {
        const std::size_t value = word.find('=') + 1;
        if (const std::string name = to_upper(word.substr(0, value)); name == "ITEM=" || name == "FRACTION=") {
            const Item* item = packet.resolve(to_upper(word.substr(value)));
            if (item == nullptr) {
                return std::nullopt;
            }
            word.replace(value, std::string::npos, item->name);
        }
        words.emplace_back(std::move(word));
    }
    return words;
}

void set_packet_time(const Statement& statement, Target& target, Warnings& warnings) {
    const std::string subject = to_upper(statement.arg(1));
    const Packet* named = target.telemetry.resolve(subject);
    bool is_used = false;
    for (Packet& packet : target.telemetry) {
        const bool is_meant = subject == "*" || &packet == named || packet.descends_from(subject);
        auto arguments = is_meant ? time_arguments_for(statement, packet) : std::nullopt;
        is_used = is_used || arguments || (is_meant && !packet.unsupported.empty());
        if (!arguments) {
            continue;
        }
        if (const Item* own = packet.find("PACKET_TIME"); own != nullptr && !own->is_derived()) {
            warnings.leave_out({LeftOut::Kind::item, "the time of " + packet.full_name(), statement.where,
                                "the packet has an item of its own named PACKET_TIME"});
            continue;
        }
        close_gaps(packet);
        packet.add(
            {.name = "PACKET_TIME",
             .where = statement.where,
             .field = {.type = DataType::derived},
             .read_conversion = std::make_shared<TimeReadConversion>(time_format_in(statement, std::move(*arguments))),
             .description = "The packet's own time"});
    }
    if (!is_used && (subject != "*" || target.telemetry.size() > 0)) {
        throw ConfigError(statement.where, "no packet of {} {}has the items that this line names{}", target.name,
                          subject == "*" ? "" : fmt::format("is {} or derived from it, and ", subject),
                          named != nullptr || subject == "*" ? "" : did_you_mean_one_of(subject, target.telemetry));
    }
}

/// A line that names a packet wins over a pattern, and that over a line for the whole target, wherever they stand. Of
/// two patterns, the later wins.
void set_publishing(std::span<const Statement> lines, std::span<Target> targets) {
    std::set<std::string> subjects;
    std::map<const Packet*, int> ranks;
    for (const Statement& line : lines) {
        Target& target = target_in(line, targets);
        const std::string name = line.args.size() > 2 ? to_upper(line.arg(1)) : "*";
        const bool is_pattern = name.find('*') != std::string::npos;
        const Packet* named = is_pattern ? nullptr : target.telemetry.resolve(name);
        if (!subjects.insert(target.name + " " + (named != nullptr ? named->name : name)).second) {
            throw ConfigError(line.where, "there is already a line PUBLISH {} {}", target.name, name);
        }
        const int rank = name == "*" ? 0 : is_pattern ? 1 : 2;
        bool is_used = name == "*";
        for (Packet& packet : target.telemetry) {
            if (is_pattern ? ::fnmatch(name.c_str(), packet.name.c_str(), 0) == 0 : &packet == named) {
                is_used = true;
                if (int& best = ranks[&packet]; rank >= best) {
                    best = rank;
                    packet.publish = publish_in(line);
                }
            }
        }
        if (!is_used) {
            throw ConfigError(line.where, "{} has no packet {}{}", target.name, line.arg(1),
                              did_you_mean_one_of(name, target.telemetry));
        }
    }
}

}  // namespace

Target& target_in(const Statement& statement, std::span<Target> targets) {
    const auto found = std::ranges::find(targets, to_upper(statement.arg(0)), &Target::name);
    if (found == targets.end()) {
        throw ConfigError(statement.where, "there is no TARGET {}{}", statement.arg(0),
                          did_you_mean_one_of(statement.arg(0), targets));
    }
    return *found;
}

XtceDialect dialect_arg(const Statement& statement, std::size_t index) {
    return static_cast<XtceDialect>(1 + choice_arg(statement, index, "dialect", named_dialects));
}

Operations read_operations(RenderedText text, Warnings& warnings) {
    Operations operations;
    for (const Statement& statement : StatementReader(std::move(text), warnings).rest()) {
        operations.is_in_command_block = apply_keyword(command_block_table, statement, operations);
        if (!operations.is_in_command_block && !apply_keyword(operations_table, statement, operations)) {
            refuse_unknown_keyword(statement, operations_table, command_block_table);
        }
    }
    return operations;
}

void check_target_names(const Operations& operations, std::span<Target> targets) {
    for (const Statement& statement : operations.naming_a_target) {
        target_in(statement, targets);
    }
}

void apply_operations(const Operations& operations, std::span<Target> targets, Warnings& warnings) {
    for (const LeftOut& part : operations.left_out) {
        warnings.leave_out(part);
    }
    for (const Statement& statement : operations.packet_times) {
        set_packet_time(statement, target_in(statement, targets), warnings);
    }
    set_publishing(operations.publishing, targets);
}

}  // namespace groundgate::targets
