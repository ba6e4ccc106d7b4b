#include "tools/cli/command_sender.hpp"

#include <algorithm>

#include "gateway/cosmos/ack_words.hpp"
#include "gateway/cosmos/request_fields.hpp"
#include "tools/cli/stream_entries.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

using accessors::Value;
using gateway::Clock;
using gateway::Outcome;
using namespace std::chrono_literals;

constexpr std::size_t most_pipelined = 256;
constexpr std::size_t most_pipelined_bytes = std::size_t{1} << 20;
/// Well inside a link's queue, so that a slow instrument slows us down and has nothing refused.
constexpr std::size_t most_unanswered_requests = 1024;

}  // namespace

CommandSender::CommandSender(const RedisPlace& place, gateway::Duration timeout)
    : place_(place), client_(place.streams), gateways_(place.streams, place.keys), timeout_(timeout) {}

std::map<std::string, CommandSender::Prospect> CommandSender::require_gateways(
    const std::set<std::string>& target_names) {
    const gateway::Answers asked =
        gateways_.ask(accessors::Object{{"ask", "targets"}}, std::clamp<gateway::Duration>(timeout_, 1s, 3s));
    std::map<std::string, Prospect> prospects;
    for (const std::string& target : target_names) {
        const auto reader = std::ranges::find_if(
            asked.answers, [&target](const Value& answer) { return answer["targets"][target]["reading"].is_true(); });
        if (reader == asked.answers.end()) {
            throw std::runtime_error(fmt::format("no gateway is reading the commands of {}{}; nothing was sent", target,
                                                 asked.silent > 0 ? " (one is connected, but does not answer)" : ""));
        }
        prospects[target] = {.obstacle = std::string((*reader)["targets"][target]["obstacle"].text()),
                             .allows_restricted = (*reader)["allows_restricted"].is_true()};
    }
    return prospects;
}

void CommandSender::report_refusals(const RedisPlace& place, const std::string& user, accessors::Array commands) {
    try {
        gateway::GatewayClient gateways(place.streams, place.keys);
        const accessors::Array answers = gateways.ask(accessors::Object{{"ask", "targets"}}, 1s).answers;
        if (answers.empty()) {
            return;
        }
        for (Value& command : commands) {
            const auto reader = std::ranges::find_if(answers, [&command](const Value& answer) {
                return answer["targets"][command["target"].text()]["reading"].is_true();
            });
            command.member("gateway") = (reader != answers.end() ? *reader : answers.front())["id"];
        }
        gateways.ask(accessors::Object{{"ask", "refused"}, {"user", user}, {"commands", std::move(commands)}}, 1s);
    } catch (const gateway::RedisError& error) {
        complain(fmt::format("warning: the refusal is not in the gateway's record: {}", error.what()));
    }
}

gateway::StreamId CommandSender::send_and_wait(const gateway::CommandOrder& order, std::size_t line) {
    send(order, line);
    flush();
    const gateway::StreamId request = unanswered_.rbegin()->first;
    await_acks(0);
    return request;
}

void CommandSender::send(const gateway::CommandOrder& order, std::size_t line) {
    if (order.request.target_name != target_) {
        switch_target(order.request.target_name);
    }
    if (unsent_lines_.empty() && !unanswered_.empty()) {
        // A refusal that is already known stops the rest.
        read_acks({});
        await_acks(window_);
    }
    append_request_entry(unsent_, place_.keys.requests(target_), order);
    unsent_lines_.push_back(line);
    if (unsent_lines_.size() >= most_pipelined || unsent_.size() >= most_pipelined_bytes) {
        flush();
    }
}

/// Each target has its own stream, so order between targets holds only if one is finished before the next begins.
void CommandSender::switch_target(const std::string& target) {
    flush();
    await_acks(0);
    target_ = target;
    ack_offset_ = newest_id(client_, place_.keys.acks(target));
}

void CommandSender::flush() {
    if (unsent_lines_.empty()) {
        return;
    }
    last_line_offered_ = unsent_lines_.back();
    try {
        const accessors::Array ids = client_.pipeline(unsent_, unsent_lines_.size());
        for (std::size_t index = 0; index < ids.size(); ++index) {
            unanswered_.emplace(gateway::StreamId::parse(ids[index].text()), unsent_lines_[index]);
        }
    } catch (const gateway::RedisRefusal& refusal) {
        report_unstored(refusal);
    } catch (const gateway::RedisError& error) {
        give_up(error.what());
    }
    // Large requests fill the link's queue long before their number does.
    const bool is_bulky = unsent_.size() >= most_pipelined_bytes;
    window_ = is_bulky ? 0 : most_unanswered_requests - most_pipelined;
    unsent_.clear();
    unsent_lines_.clear();
}

/// Redis judges each request of a pipeline by itself, so it may have stored some that follow the first that it refused.
void CommandSender::report_unstored(const gateway::RedisRefusal& refusal) {
    std::vector<std::size_t> refused_lines;
    std::size_t last_stored = 0;
    for (std::size_t index = 0; index < refusal.replies.size(); ++index) {
        if (refusal.replies[index].is_null()) {
            refused_lines.push_back(unsent_lines_[index]);
        } else {
            last_stored = unsent_lines_[index];
        }
    }
    last_line_offered_ = std::max(refused_lines.front(), last_stored);
    const auto gaps = std::ranges::lower_bound(refused_lines, last_stored) - refused_lines.begin();
    throw SendFailure(
        refused_lines.front(),
        Outcome::refused(gateway::Refusal::unstated,
                         fmt::format("Redis did not take the request{}: {}",
                                     gaps > 1 ? fmt::format(", nor {} more before line {}", gaps - 1, last_stored) : "",
                                     refusal.what())));
}

void CommandSender::await_acks(std::size_t most_unanswered) {
    gateway::Instant deadline = Clock::now() + timeout_;
    while (unanswered_.size() > most_unanswered) {
        if (read_acks(std::clamp<gateway::Duration>(deadline - Clock::now(), 1ms, 1s))) {
            deadline = Clock::now() + timeout_;
        } else if (Clock::now() >= deadline) {
            give_up(fmt::format("no ack came in {} s, and it may yet be sent until its --max-command-age is over",
                                gateway::to_seconds(timeout_)));
        } else if (!gateway_is_connected()) {
            read_acks({});
            if (unanswered_.size() > most_unanswered) {
                give_up("the gateway went away before it answered");
            }
        }
    }
}

/// True if any of our requests was answered.
bool CommandSender::read_acks(gateway::Duration patience) {
    const std::string stream = place_.keys.acks(target_);
    const std::size_t before = unanswered_.size();
    Value reply;
    try {
        reply = patience < 1ms ? client_.call({"XREAD", "COUNT", "4096", "STREAMS", stream, ack_offset_})
                               : client_.call({"XREAD", "COUNT", "4096", "BLOCK", std::to_string(patience / 1ms),
                                               "STREAMS", stream, ack_offset_},
                                              patience);
    } catch (const gateway::RedisError& error) {
        give_up(error.what());
    }
    for (const StreamEntry& ack : entries_of(reply)) {
        ack_offset_ = ack.id;
        const auto request = unanswered_.find(gateway::StreamId::parse(ack.field("id")));
        if (request == unanswered_.end()) {
            continue;
        }
        if (const Outcome outcome = gateway::outcome_of_ack(ack.field("result")); !outcome.is_written()) {
            throw SendFailure(request->second, outcome);
        }
        unanswered_.erase(request);
    }
    return unanswered_.size() < before;
}

bool CommandSender::gateway_is_connected() {
    try {
        return gateways_.count_gateways() > 0;
    } catch (const gateway::RedisError& error) {
        give_up(error.what());
    }
}

void CommandSender::give_up(std::string_view reason) const {
    throw SendFailure(unanswered_.empty() ? unsent_lines_.front() : unanswered_.begin()->second,
                      Outcome::uncertain(std::string(reason)));
}

}  // namespace groundgate::tools
