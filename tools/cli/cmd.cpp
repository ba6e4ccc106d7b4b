
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/commanding/preconditions.hpp"
#include "gateway/commanding/verification.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/commands/command_text.hpp"
#include "targets/language/text_file.hpp"
#include "tools/cli/command_sender.hpp"
#include "tools/cli/stage_follower.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using gateway::Outcome;
using gateway::Refusal;

/// The commands to send: one from the command line, or those of a file.
class Script {
public:
    struct Line {
        std::size_t number;
        std::string_view text;
    };

    explicit Script(const CmdOptions& options) {
        if (options.words.empty() == options.file.empty()) {
            throw UsageError("give either a command, or - for standard input, or --file");
        }
        text_ = accessors::join(options.words, " ");
        // One word is never a command.
        std::error_code ignored;
        const bool names_file =
            text_ == "-" || (accessors::split_words(text_).size() == 1 && std::filesystem::exists(text_, ignored));
        if (options.file.empty() && !names_file) {
            lines_.push_back({1, text_});
            return;
        }
        Input input(names_file ? text_ : options.file);
        file_name_ = input.name();
        text_ = targets::normalise_text(input.read_all(targets::max_file_bytes),
                                        targets::SourceLocation::of_file(file_name_));
        std::string_view rest = text_;
        for (std::size_t number = 1; !rest.empty(); ++number) {
            const std::string_view line = rest.substr(0, rest.find('\n'));
            rest.remove_prefix(std::min(line.size() + 1, rest.size()));
            if (const std::string_view command = accessors::trim(line); !command.empty() && !command.starts_with('#')) {
                lines_.push_back({number, command});
            }
        }
    }

    const std::vector<Line>& lines() const { return lines_; }
    bool is_file() const { return !file_name_.empty(); }

    void report(std::size_t line, std::string_view problem) const {
        complain(is_file() ? fmt::format("{}:{}: {}", file_name_, line, problem) : std::string(problem));
    }

private:
    std::string file_name_;
    std::string text_;
    std::vector<Line> lines_;
};

/// The exit status speaks of the commands alone: a failure to print must not look like a failure to send.
void announce(std::string_view line) {
    print(line);
    if (std::fflush(stdout) != 0) {
        std::clearerr(stdout);
        complain(accessors::trim(line));
    }
}

std::string hazard_message(std::string_view why) {
    return fmt::format("hazardous: {}. To send it, add --confirm", why);
}

/// As in `timed out: ...`.
std::string describe_stage(const Outcome& outcome) {
    std::string name(name_of(outcome.stage));
    std::ranges::replace(name, '_', ' ');
    return fmt::format("{}: {}", name, accessors::printable(outcome.reason, 4000));
}

/// Whether the command has a verifier that can show this stage, or the one after it.
bool can_reach(const targets::Packet& command, gateway::Stage stage) {
    using Kind = targets::CommandCheck::Kind;
    const auto has = [&command](Kind kind) {
        return std::ranges::count(command.verifiers, kind, &targets::CommandCheck::kind) > 0;
    };
    const bool can_complete =
        has(Kind::completed) || command.runs_validator || (command.pus && command.pus->completion_seconds > 0);
    return can_complete || (stage == gateway::Stage::accepted && (has(Kind::accepted) || command.pus));
}

std::string explain(const Outcome& outcome) {
    if (outcome.is_verification()) {
        return describe_stage(outcome);
    }
    if (outcome.stage == gateway::Stage::unanswered) {
        return "written, no reply " + outcome.reason;
    }
    if (outcome.stage == gateway::Stage::uncertain) {
        return fmt::format("uncertain: {}. Check the instrument before sending it again", outcome.reason);
    }
    return "refused: " + (outcome.refusal == Refusal::hazardous ? hazard_message(outcome.reason) : outcome.reason);
}

/// A command that fails the checks here, with what the gateway's record may show of it.
struct RefusedCommand : std::runtime_error {
    RefusedCommand(const std::string& message, accessors::Value for_record)
        : std::runtime_error(message), record(std::move(for_record)) {}

    accessors::Value record;
};

accessors::Value record_of(const gateway::CommandOrder& order, Refusal refusal, std::string_view reason) {
    return accessors::Object{
        {"target", order.request.target_name}, {"text", order.text}, {"refusal", name_of(refusal)}, {"reason", reason}};
}

class CommandRun {
public:
    explicit CommandRun(const CmdOptions& options)
        : options_(options),
          waits_(!options.no_wait && options.timeout > 0),
          until_(gateway::stage_named(options.until)),
          script_(options),
          place_(options.redis),
          definitions_(place_) {}

    int run() {
        if (!options_.waivers.empty() && script_.lines().size() > 1) {
            throw UsageError("--waive is for one command, and not for a file of them");
        }
        if (!check_all()) {
            return 1;
        }
        if (options_.dry_run) {
            for (const Script::Line& line : script_.lines()) {
                const Checked command = check(line);
                print(fmt::format("would send: {}  {}{}\n", command.shown,
                                  command.bytes.empty() ? "(its bytes come from the plugin's own code)"
                                                        : accessors::to_hex(command.bytes),
                                  command.is_blanked ? "  (OBFUSCATE parameters blanked)" : ""));
            }
            return 0;
        }
        try {
            return send_all() ? 0 : 1;
        } catch (const gateway::RedisError& error) {
            // Once it has begun to send, send_all() reports each failure itself.
            complain(fmt::format("refused: {}; nothing was sent", error.what()));
            return 1;
        }
    }

private:
    struct Checked {
        gateway::CommandOrder order;
        accessors::Bytes bytes;
        std::string shown;
        bool is_blanked;
        std::vector<std::string> warnings;
        gateway::Duration longest_window;
    };

    /// The gateway makes the same checks. Making them here explains a mistake before anything is sent.
    Checked check(const Script::Line& line) {
        gateway::CommandOrder order{
            .is_manual = !script_.is_file(), .hazardous_check = !options_.confirm, .username = user_};
        std::shared_ptr<const targets::Packet> definition;
        bool is_parsed = false;
        try {
            const targets::CommandText text(line.text);
            order.request.target_name = text.target_name();
            order.text = text.target_name() + " " + text.command_name();
            definition = definitions_.find({targets::PacketKind::command, text.target_name(), text.command_name()});
            order.request = text.to_request(*definition);
            is_parsed = true;
            return check(*definition, order, line.number);
        } catch (const gateway::RedisError&) {
            throw;
        } catch (const RefusedCommand&) {
            throw;
        } catch (const std::runtime_error& error) {
            // A complaint about the text quotes it, and it may hold a secret.
            const bool could_show_secret =
                !is_parsed && (order.text.empty() || (definition && definition->has_secrets()));
            throw RefusedCommand(
                error.what(),
                could_show_secret
                    ? record_of(order, Refusal::malformed, "Malformed request: its text cannot be read")
                    : record_of(order, definition && definition->disabled ? Refusal::disabled : Refusal::invalid,
                                error.what()));
        }
    }

    Checked check(const targets::Packet& definition, gateway::CommandOrder& order, std::size_t line) {
        order.request.raw = options_.raw;
        order.request.range_check = !options_.no_range_check;
        Checked checked{.shown = describe_request(definition, order.request), .is_blanked = definition.has_secrets()};
        order.text = as_script_call(checked.shown, order.request);
        const bool is_whole = !has_hosted_write_conversion(definition);
        order.request.skips_hosted_conversions = !is_whole;
        const targets::BuiltCommand built = build_command(definition, order.request);
        if (const auto altered = is_whole ? altered_parameters(built, order.request) : accessors::Object();
            !altered.empty()) {
            checked.shown = describe_request(definition, with_parameters(order.request, altered));
            order.text = as_script_call(checked.shown, order.request);
            for (const auto& [name, value] : altered) {
                const targets::Item& parameter = find_parameter(definition, name);
                checked.warnings.push_back(fmt::format("warning: {} cannot hold the value given, and is sent as {}",
                                                       parameter.name,
                                                       parameter.obfuscate ? "another" : quote_value(value)));
            }
        }
        // A status of 1 after it had gone would invite sending it again.
        if (until_ > gateway::Stage::acknowledged && !can_reach(definition, until_)) {
            throw targets::CommandError(fmt::format("{} has no verifier that could show it {}; see operations.txt",
                                                    definition.full_name(), options_.until));
        }
        order.cop1 = options_.bypass                          ? gateway::Cop1Use::bypass
                     : until_ == gateway::Stage::acknowledged ? gateway::Cop1Use::required
                                                              : gateway::Cop1Use::if_there;
        order.waivers = gateway::waived_preconditions(definition, options_.waivers);
        checked.longest_window = gateway::longest_window(definition);
        if (definition.restricted) {
            const std::string reason = restricted_command(definition).what();
            first_restricted_.try_emplace(definition.target_name, line,
                                          RefusedCommand(reason, record_of(order, Refusal::restricted, reason)));
        }
        if (built.hazard && order.hazardous_check) {
            throw RefusedCommand(hazard_message(*built.hazard), record_of(order, Refusal::hazardous, *built.hazard));
        }
        checked.bytes = is_whole ? obfuscated(definition, built.bytes) : "";
        checked.order = std::move(order);
        return checked;
    }

    bool check_all() {
        constexpr std::size_t most_reported = 20;
        std::size_t faulty = 0;
        std::size_t warnings = 0;
        accessors::Array refusals;
        for (const Script::Line& line : script_.lines()) {
            try {
                const Checked command = check(line);
                target_names_.insert(command.order.request.target_name);
                for (const std::string& warning : command.warnings) {
                    if (++warnings <= most_reported) {
                        script_.report(line.number, warning);
                    }
                }
            } catch (const RefusedCommand& refused) {
                if (++faulty <= most_reported) {
                    script_.report(line.number, fmt::format("refused: {}", refused.what()));
                    refusals.push_back(refused.record);
                }
            }
        }
        if (faulty > 0 && script_.is_file()) {
            complain(
                fmt::format("{} of {} commands failed the checks, so none was sent", faulty, script_.lines().size()));
        }
        if (faulty > 0 && !options_.dry_run) {
            CommandSender::report_refusals(place_, user_, std::move(refusals));
        }
        return faulty == 0;
    }

    bool send_all() {
        CommandSender sender(place_,
                             gateway::from_seconds(options_.timeout > 0 ? options_.timeout : CmdOptions{}.timeout));
        for (const auto& [target, prospect] : sender.require_gateways(target_names_)) {
            if (const auto found = first_restricted_.find(target);
                found != first_restricted_.end() && !prospect.allows_restricted) {
                const auto& [line, refused] = found->second;
                script_.report(line, fmt::format("refused: {}", refused.what()));
                CommandSender::report_refusals(place_, user_, {refused.record});
                return false;
            }
            if (!waits_ && !prospect.obstacle.empty()) {
                complain("warning: the gateway is refusing such commands just now: " + prospect.obstacle);
            }
        }
        if (until_ != gateway::Stage::written) {
            stages_.emplace(place_);
        }
        std::size_t failed_line = 0;
        try {
            for (const Script::Line& line : script_.lines()) {
                failed_line = line.number;
                send_one(sender, line);
            }
            sender.flush();
            if (!waits_) {
                const std::size_t count = script_.lines().size();
                announce(
                    fmt::format("queued: {}\n", script_.is_file() ? fmt::format("{} commands", count) : last_shown_));
            }
            return true;
        } catch (const SendFailure& failure) {
            script_.report(failed_line = failure.line, explain(failure.outcome));
        } catch (const std::runtime_error& error) {
            script_.report(failed_line, fmt::format("not sent: {}", error.what()));
        }
        if (const std::size_t last = sender.last_line_offered(); last > failed_line) {
            complain(fmt::format("the commands up to line {} were already queued; none after that was sent", last));
        } else if (script_.is_file()) {
            complain(fmt::format("no command after line {} was sent", last));
        }
        return false;
    }

    void send_one(CommandSender& sender, const Script::Line& line) {
        if (options_.interval > 0 && &line != script_.lines().data()) {
            sender.flush();
            std::this_thread::sleep_for(gateway::from_seconds(options_.interval));
        }
        // Checked again, since its definition may have changed while the lines before it went out.
        Checked command = check(line);
        last_shown_ = std::move(command.shown);
        if (waits_) {
            const gateway::StreamId request = sender.send_and_wait(command.order, line.number);
            announce(fmt::format("written: {}\n", last_shown_));
            if (stages_) {
                follow(command, request, line.number);
            }
        } else {
            sender.send(command.order, line.number);
        }
    }

    void follow(const Checked& command, gateway::StreamId request, std::size_t line) {
        const auto show = [](const Outcome& stage) { announce(describe_stage(stage) + "\n"); };
        // One window may start only when another has ended.
        const gateway::Duration patience = 2 * command.longest_window + gateway::from_seconds(options_.timeout);
        const Outcome last = stages_->follow(command.order.request.target_name, request, until_, patience, show);
        if (!last.has_reached(until_)) {
            throw SendFailure(line, last);
        }
        show(last);
    }

    const CmdOptions& options_;
    bool waits_;
    gateway::Stage until_;
    Script script_;
    RedisPlace place_;
    StoredDefinitions definitions_;
    std::optional<StageFollower> stages_;  ///< Only for a stage after `written`.
    std::string user_ = user_name();
    std::set<std::string> target_names_;
    std::map<std::string, std::pair<std::size_t, RefusedCommand>> first_restricted_;  ///< By target: line and refusal.
    std::string last_shown_;
};

}  // namespace

int cmd(const CmdOptions& options) {
    if (options.until != "written" && (options.no_wait || options.timeout == 0)) {
        throw UsageError("--until has to wait, so it cannot go with --no-wait");
    }
    if (options.until == "acknowledged" && options.bypass) {
        throw UsageError("nothing acknowledges a command that is sent with --bypass");
    }
    std::signal(SIGPIPE, SIG_IGN);
    try {
        return CommandRun(options).run();
    } catch (const gateway::RedisError& error) {
        throw std::runtime_error(
            fmt::format("{}; nothing was sent. The console and `groundgate queue` need no Redis", error.what()));
    }
}

}  // namespace groundgate::tools
