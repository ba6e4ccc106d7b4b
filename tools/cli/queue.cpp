#include "tools/cli/queue.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/commands/command_text.hpp"
#include "tools/cli/gateways.hpp"
#include "tools/cli/selection_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using accessors::Value;

Row queue_row(const Value& entry) {
    const std::string state = entry["state"].text() == "in_doubt" ? "MAY HAVE GONE"
                              : entry["has_expired"].is_true()    ? "EXPIRED"
                                                                  : plain_text(entry["state"]);
    return {plain_text(entry["id"]),
            state,
            time_cell(entry["not_before"]),
            time_cell(entry["expires"]),
            plain_text(entry["user"]),
            fmt::format("{}{}{}", entry["text"].text(), entry["hazardous"].is_true() ? "  (HAZARDOUS)" : "",
                        entry["waivers"].elements().empty() ? "" : "  (with a waiver)")};
}

/// A bare 600 is far more likely to mean ten minutes than a time in 1970, at which a command would go at once.
double seconds_in_option(const std::string& text) {
    constexpr double start_of_2001 = 978'307'200;
    const double seconds = gateway::seconds_of(time_option(text));
    if (seconds < start_of_2001) {
        throw UsageError(fmt::format("'{}' is a time before 2001; for one from now, write it as +90s or +10m", text));
    }
    return seconds;
}

class QueueTool {
public:
    explicit QueueTool(const QueueOptions& options)
        : options_(options), target_(accessors::to_upper(options.target)), gateways_(options.redis) {}

    void add() {
        const std::string text = accessors::join(options_.words, " ");
        if (const targets::CommandText command(text); !target_.empty() && command.target_name() != target_) {
            throw UsageError(fmt::format("the command is for {}, but --target is {}", command.target_name(), target_));
        }
        Value question =
            accessors::Object{{"command", text},
                              {"raw", options_.raw},
                              {"no_range_check", options_.no_range_check},
                              {"confirmed", options_.confirm},
                              {"waive", accessors::Array(options_.waivers.begin(), options_.waivers.end())}};
        for (const auto& [key, given] : {std::pair("not_before", options_.not_before), {"expires", options_.expires}}) {
            question.member(key) = given.empty() ? Value() : Value(seconds_in_option(given));
        }
        const Value entry = change(std::move(question));
        show(entry, fmt::format("queued as {}: {}{}", entry["id"].integer(), entry["text"].text(),
                                entry["released"].is_true() ? "  (the queue is released, so it will be sent)" : ""));
    }

    void list() {
        accessors::Array entries;
        std::string text;
        for (const Value& queue : queues()) {
            std::vector<Row> rows{{"ID", "STATE", "NOT BEFORE (UTC)", "EXPIRES", "ADDED BY", "COMMAND"}};
            for (const Value& entry : queue["entries"].elements()) {
                rows.push_back(queue_row(entry));
                entries.emplace_back(entry).member("queue") = queue["released"].is_true() ? "released" : "held";
                entries.back().member("why_held") = queue["why_held"];
            }
            text += accessors::printable(describe_queue(queue), 2000) + "\n";
            text += rows.size() > 1 ? format_table(rows, "  ") : "";
        }
        print(options_.json ? accessors::to_json(entries) + "\n" : text.empty() ? "No command is queued.\n" : text);
    }

    void remove() {
        const Value id = accessors::parse_number(accessors::join(options_.words, " "));
        if (id.get_if<accessors::Integer>() == nullptr) {
            throw UsageError("give the ID of one entry, as `groundgate queue list` shows it");
        }
        const auto has_it = [&id](const Value& queue) {
            return std::ranges::any_of(queue["entries"].elements(),
                                       [&id](const Value& own) { return own["id"] == id; });
        };
        const Value entry = change(accessors::Object{
            {"id", id}, {"target_name", only_target(has_it, "no queue has an entry " + plain_text(id))}});
        show(entry, fmt::format("removed: {}", entry["text"].text()));
    }

    void release() {
        const auto has_work = [](const Value& queue) {
            return queue["commands"].integer() > 0 || !queue["under_way"].is_null();
        };
        const Value queue = change(accessors::Object{{"target_name", only_target(has_work, "no command is queued")}});
        show(queue, describe_queue(queue));
    }

    /// Without a target it holds them all, since that can do no harm.
    void hold() {
        std::vector<std::string> names;
        for (const Value& queue : target_.empty() ? queues() : accessors::Array()) {
            names.emplace_back(queue["target_name"].text());
        }
        for (const std::string& name : target_.empty() ? names : std::vector{target_}) {
            const Value queue = change(accessors::Object{{"target_name", name}});
            show(queue, describe_queue(queue));
        }
    }

private:
    accessors::Array queues() {
        accessors::Array all = gateways_.ask_for_lists("queue");
        std::erase_if(all,
                      [this](const Value& own) { return !target_.empty() && own["target_name"].text() != target_; });
        return all;
    }

    template <typename Test>
    std::string only_target(const Test& is_meant, const std::string& if_none) {
        if (!target_.empty()) {
            return target_;
        }
        std::vector<std::string> names;
        for (const Value& queue : queues()) {
            if (is_meant(queue)) {
                names.emplace_back(queue["target_name"].text());
            }
        }
        if (names.size() > 1) {
            throw UsageError("give --target, since it could be any of " + accessors::join(names, ", "));
        }
        return !names.empty() ? names.front() : throw std::runtime_error(if_none);
    }

    Value change(Value question) {
        constexpr std::chrono::seconds patience(10);
        question.member("ask") = "queue";
        question.member("action") = options_.action;
        question.member("user") = user_name();
        return options_.action == "add" || options_.action == "release"
                   ? gateways_.ask_owner_in_time(question, patience)
                   : gateways_.ask_owner(question, patience);
    }

    void show(const Value& answer, const std::string& words) const {
        print((options_.json ? accessors::to_json(answer) : accessors::printable(words, 5000)) + "\n");
    }

    const QueueOptions& options_;
    std::string target_;
    Gateways gateways_;
};

}  // namespace

std::string describe_queue(const Value& queue) {
    const std::int64_t count = queue["commands"].integer();
    const std::string_view why = queue["why_held"].text();
    return fmt::format("{} has {} command{}, and is {}{}{}{}{}", queue["target_name"].text(), count,
                       count == 1 ? "" : "s", queue["released"].is_true() ? "released" : "held",
                       why.empty() ? "" : ": ", why,
                       queue["under_way"].is_null() ? "" : "; under way: ", queue["under_way"].text());
}

int queue(const QueueOptions& options) {
    const std::string& action = options.action;
    const bool is_about_a_command = !options.not_before.empty() || !options.expires.empty() ||
                                    !options.waivers.empty() || options.confirm || options.raw ||
                                    options.no_range_check;
    if (action != "add" && is_about_a_command) {
        throw UsageError("only `queue add` takes the options of a command");
    }
    if (options.words.empty() == (action == "add" || action == "remove")) {
        throw UsageError("write queue add TEXT, queue remove ID, or else list, release or hold with --target NAME");
    }
    QueueTool tool(options);
    action == "add"       ? tool.add()
    : action == "list"    ? tool.list()
    : action == "remove"  ? tool.remove()
    : action == "release" ? tool.release()
                          : tool.hold();
    return 0;
}

}  // namespace groundgate::tools
