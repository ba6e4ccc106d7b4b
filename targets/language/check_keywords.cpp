#include "targets/language/check_keywords.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "accessors/text.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/operations_file.hpp"
#include "targets/operations/condition_parser.hpp"

namespace groundgate::targets {
namespace {

using CheckKind = CommandCheck::Kind;

constexpr double usual_window_seconds = 10;

bool is_pattern(std::string_view name) {
    return name.find('*') != std::string_view::npos;
}

/// The commands that a block names either by a pattern, or else in full.
std::set<Packet*> selected_commands(const Statement& selection, Target& target, bool by_pattern) {
    std::set<Packet*> selected;
    for (const std::string& given : selection.args_from(1)) {
        const std::string name = accessors::to_upper(given);
        if (is_pattern(name) != by_pattern) {
            continue;
        }
        const Packet* named = target.commands.resolve(name);
        bool is_used = false;
        for (Packet& command : target.commands) {
            if (by_pattern ? !command.is_virtual && ::fnmatch(name.c_str(), command.name.c_str(), 0) == 0
                           : &command == named) {
                selected.insert(&command);
                is_used = true;
            }
        }
        if (!is_used) {
            throw ConfigError(selection.where, "{} has no command {}{}", target.name, given,
                              did_you_mean_one_of(name, target.commands));
        }
    }
    return selected;
}

CheckKind kind_of_line(const Statement& line) {
    return line.keyword == "ONLY_IF"        ? CheckKind::precondition
           : line.keyword == "ACCEPTED_IF"  ? CheckKind::accepted
           : line.keyword == "COMPLETED_IF" ? CheckKind::completed
                                            : CheckKind::failed;
}

PusVerification pus_verification_in(const Statement& line) {
    constexpr std::int64_t least_headers = 9;
    constexpr std::int64_t most_headers = 255;
    const std::int64_t byte = integer_arg(line, 0, "byte");
    if (byte < least_headers || byte > most_headers) {
        throw ConfigError(line.where, "a report's data starts after its headers, at a byte from {} to {}",
                          least_headers, most_headers);
    }
    const auto window = [&line](std::size_t index) {
        return accessors::is_nil_word(line.arg_or_empty(index)) ? 0 : seconds_arg(line, index);
    };
    const PusVerification pus{static_cast<std::size_t>(byte), window(1), window(2)};
    if (pus.acceptance_seconds + pus.completion_seconds == 0) {
        throw ConfigError(line.where, "give the seconds for acceptance, for completion, or for both");
    }
    return pus;
}

class CheckAdder {
public:
    CheckAdder(std::span<Target> targets, const Rules& rules, Warnings& warnings)
        : targets_(targets), rules_(rules), warnings_(warnings) {}

    void add(const CommandBlock& block, bool by_pattern) {
        for (Packet* command : selected_commands(block.selection, target_in(block.selection, targets_), by_pattern)) {
            for (const Statement& line : block.lines) {
                if (line.keyword == "NOT_VERIFIED") {
                    command->verifiers.clear();
                    command->pus.reset();
                } else if (line.keyword == "PUS_VERIFICATION") {
                    command->pus = pus_verification_in(line);
                } else {
                    add_check(line, *command);
                }
            }
        }
    }

    /// A constraint that cannot be checked is kept, so that the command is refused. A verifier that cannot is removed.
    void finish(Packet& command) {
        for (CommandCheck& constraint : command.constraints) {
            complete(constraint, command, "the command is refused unless it is waived");
        }
        bool can_complete = true;
        for (CommandCheck& verifier : command.verifiers) {
            complete(verifier, command, "the command is sent without it");
            can_complete = can_complete && (verifier.condition || verifier.kind != CheckKind::completed);
        }
        // A command is complete only if all its completion verifiers pass. If one cannot be checked, the others alone
        // could report a false success, so they are removed too.
        std::erase_if(command.verifiers, [can_complete](const CommandCheck& verifier) {
            return !verifier.condition || (!can_complete && verifier.kind == CheckKind::completed);
        });
        const auto is_failure = [](const CommandCheck& verifier) { return verifier.kind == CheckKind::failed; };
        if (!command.pus && std::ranges::all_of(command.verifiers, is_failure)) {
            for (CommandCheck& verifier : command.verifiers) {
                verifier.latest_seconds = verifier.latest_seconds > 0 ? verifier.latest_seconds : usual_window_seconds;
            }
        }
    }

private:
    void add_check(const Statement& line, Packet& command) {
        const CheckKind kind = kind_of_line(line);
        const bool shows_success = kind == CheckKind::accepted || kind == CheckKind::completed;
        CommandCheck check{.kind = kind, .where = line.where, .text = std::string(accessors::trim(line.arg(0)))};
        check.latest_seconds = line.args.size() > 1 ? seconds_arg(line, 1) : shows_success ? usual_window_seconds : 0;
        try {
            check.condition = parse(check, command);
        } catch (const ConditionError& error) {
            throw ConfigError(line.where, "in this condition, {}", error.what());
        }
        std::vector<CommandCheck>& checks = kind == CheckKind::precondition ? command.constraints : command.verifiers;
        std::erase_if(checks, [&](const CommandCheck& earlier) {
            return earlier.kind == kind && (shows_success || earlier.text == check.text);
        });
        checks.push_back(std::move(check));
    }

    /// Many commands share a condition, unless it reads their parameters.
    std::shared_ptr<const Condition> parse(const CommandCheck& check, const Packet& command) {
        const bool is_precondition = check.kind == CheckKind::precondition;
        std::shared_ptr<const Condition>& known = parsed_[{is_precondition, check.text}];
        if (!known || known->uses(Operand::Kind::parameter)) {
            known = parse_condition(check.text, {targets_, command, rules_, is_precondition});
        }
        return known;
    }

    void complete(CommandCheck& check, const Packet& command, std::string_view consequence) {
        std::string problem = "it needs an algorithm, an earlier instance or a parameter that is in no packet";
        try {
            check.condition = check.condition || check.text.empty() ? check.condition : parse(check, command);
        } catch (const ConditionError& error) {
            problem = error.what();
        }
        const bool is_constraint = check.kind == CheckKind::precondition;
        if (!check.condition && is_constraint && check.text.empty()) {
            check.text = "its transmission constraint";
        }
        if (!check.condition && (is_constraint || reported_.insert(check.where.text()).second)) {
            warnings_.leave_out({is_constraint ? LeftOut::Kind::command : LeftOut::Kind::other,
                                 is_constraint ? command.full_name() : "a verifier of " + command.full_name(),
                                 check.where,
                                 fmt::format("this {} cannot be checked: {}; so {}",
                                             is_constraint ? "constraint" : "verifier", problem, consequence)});
        }
    }

    std::span<Target> targets_;
    const Rules& rules_;
    Warnings& warnings_;
    std::map<std::pair<bool, std::string>, std::shared_ptr<const Condition>> parsed_;
    std::set<std::string> reported_;
};

}  // namespace

double seconds_arg(const Statement& statement, std::size_t index) {
    constexpr double longest = 7 * 86400;
    const double seconds = float_arg(statement, index, "seconds");
    if (std::isnan(seconds) || seconds <= 0 || seconds > longest) {
        throw ConfigError(statement.where, "the seconds must be above 0, and at most {}", longest);
    }
    return seconds;
}

void add_command_checks(std::span<const CommandBlock> blocks, std::span<Target> targets, const Rules& rules,
                        Warnings& warnings) {
    CheckAdder adder(targets, rules, warnings);
    // Blocks that name a command in full are applied last, so that they override those that match it by a pattern.
    for (const bool by_pattern : {true, false}) {
        for (const CommandBlock& block : blocks) {
            adder.add(block, by_pattern);
        }
    }
    for (Target& target : targets) {
        for (Packet& command : target.commands) {
            adder.finish(command);
        }
    }
}

}  // namespace groundgate::targets
