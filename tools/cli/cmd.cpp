#include <pwd.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "accessors/text.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/commands/command_text.hpp"
#include "targets/language/text_file.hpp"
#include "tools/cli/command_sender.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using gateway::Outcome;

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

std::string user_name() {
    const passwd* user = ::getpwuid(::getuid());
    return user != nullptr ? user->pw_name : "anonymous";
}

std::string hazard_message(std::string_view why) {
    return fmt::format("hazardous: {}. To send it, add --confirm", why);
}

std::string explain(const SendFailure& failure) {
    std::string_view result = failure.what();
    if (failure.kind == Outcome::Kind::unanswered) {
        return fmt::format("written, no reply {}", result.substr(Outcome::unanswered_prefix.size()));
    }
    if (failure.kind == Outcome::Kind::uncertain) {
        return fmt::format("uncertain: {}. Check the instrument before sending it again",
                           result.substr(Outcome::uncertain_prefix.size()));
    }
    if (!result.starts_with(Outcome::hazardous_prefix)) {
        return fmt::format("refused: {}", result);
    }
    result.remove_prefix(Outcome::hazardous_prefix.size());
    return "refused: " + hazard_message(result.substr(0, result.find('\n')));
}

class CommandRun {
public:
    explicit CommandRun(const CmdOptions& options)
        : options_(options),
          waits_(!options.no_wait && options.timeout > 0),
          script_(options),
          place_(options.redis),
          definitions_(place_) {}

    int run() {
        if (!check_all()) {
            return 1;
        }
        if (options_.dry_run) {
            for (const Script::Line& line : script_.lines()) {
                const Checked command = check(line);
                print(fmt::format("would send: {}  {}{}\n", command.shown, accessors::to_hex(command.bytes),
                                  command.is_blanked ? "  (OBFUSCATE parameters blanked)" : ""));
            }
            return 0;
        }
        return send_all() ? 0 : 1;
    }

private:
    struct Checked {
        gateway::CommandOrder order;
        accessors::Bytes bytes;
        std::string shown;
        bool is_blanked;
    };

    /// The gateway makes the same checks. Making them here explains a mistake before anything is sent.
    Checked check(const Script::Line& line) {
        const targets::CommandText text(line.text);
        const auto definition =
            definitions_.find({targets::PacketKind::command, text.target_name(), text.command_name()});
        gateway::CommandOrder order{
            .request = text.to_request(*definition), .hazardous_check = !options_.confirm, .username = user_};
        order.request.raw = options_.raw;
        order.request.range_check = !options_.no_range_check;
        const targets::BuiltCommand built = build_command(*definition, order.request);
        if (definition->restricted) {
            first_restricted_.try_emplace(definition->target_name, line.number, restricted_command(*definition).what());
        }
        if (built.hazard && order.hazardous_check) {
            throw targets::CommandError(hazard_message(*built.hazard));
        }
        std::string shown = describe_request(*definition, order.request);
        order.text = as_script_call(shown, order.request);
        return {.order = std::move(order),
                .bytes = obfuscated(*definition, built.bytes),
                .shown = std::move(shown),
                .is_blanked = definition->has_secrets()};
    }

    bool check_all() {
        constexpr std::size_t most_reported = 20;
        std::size_t faulty = 0;
        for (const Script::Line& line : script_.lines()) {
            try {
                target_names_.insert(check(line).order.request.target_name);
            } catch (const gateway::RedisError&) {
                throw;
            } catch (const std::runtime_error& error) {
                if (++faulty <= most_reported) {
                    script_.report(line.number, fmt::format("refused: {}", error.what()));
                }
            }
        }
        if (faulty > 0 && script_.is_file()) {
            complain(
                fmt::format("{} of {} commands failed the checks, so none was sent", faulty, script_.lines().size()));
        }
        return faulty == 0;
    }

    bool send_all() {
        CommandSender sender(place_,
                             gateway::from_seconds(options_.timeout > 0 ? options_.timeout : CmdOptions{}.timeout));
        for (const auto& [target, prospect] : sender.require_gateways(target_names_)) {
            if (const auto found = first_restricted_.find(target);
                found != first_restricted_.end() && !prospect.allows_restricted) {
                script_.report(found->second.first, "refused: " + found->second.second);
                return false;
            }
            if (!waits_ && !prospect.obstacle.empty()) {
                complain("warning: the gateway is refusing such commands just now: " + prospect.obstacle);
            }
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
            script_.report(failed_line = failure.line, explain(failure));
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
            sender.send_and_wait(command.order, line.number);
            announce(fmt::format("written: {}\n", last_shown_));
        } else {
            sender.send(command.order, line.number);
        }
    }

    const CmdOptions& options_;
    bool waits_;
    Script script_;
    RedisPlace place_;
    StoredDefinitions definitions_;
    std::string user_ = user_name();
    std::set<std::string> target_names_;
    std::map<std::string, std::pair<std::size_t, std::string>> first_restricted_;  ///< By target: line and refusal.
    std::string last_shown_;
};

}  // namespace

int cmd(const CmdOptions& options) {
    std::signal(SIGPIPE, SIG_IGN);
    return CommandRun(options).run();
}

}  // namespace groundgate::tools
