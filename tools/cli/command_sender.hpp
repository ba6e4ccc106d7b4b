#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "gateway/commanding/command.hpp"
#include "gateway/cosmos/gateway_client.hpp"
#include "tools/cli/redis_options.hpp"

namespace groundgate::tools {

/// A request that was refused, or whose outcome is not known.
class SendFailure : public std::runtime_error {
public:
    SendFailure(std::size_t failed_line, gateway::Outcome failure)
        : std::runtime_error(failure.reason), line(failed_line), outcome(std::move(failure)) {}

    std::size_t line;
    gateway::Outcome outcome;
};

/// Puts requests in the gateway's streams, in order, and follows their acks. Its members throw SendFailure.
class CommandSender {
public:
    /// `timeout` is how long any one ack may take.
    CommandSender(const RedisPlace& place, gateway::Duration timeout);

    struct Prospect {
        std::string obstacle;  ///< Why the gateway would refuse any command just now, if it would.
        bool allows_restricted = false;
    };
    /// Throws std::runtime_error unless a gateway reads the requests of each target.
    std::map<std::string, Prospect> require_gateways(const std::set<std::string>& target_names);

    /// Has the gateways record commands that were refused before any request was made, each by the one that reads its
    /// target. Each has `target`, `text`, `refusal` and `reason`. It does its best, and throws nothing.
    static void report_refusals(const RedisPlace& place, const std::string& user, accessors::Array commands);

    /// Returns the ID of its request, once the command has been written to its link.
    gateway::StreamId send_and_wait(const gateway::CommandOrder& order, std::size_t line);
    /// Waits only while too many requests are unanswered. Follow the last with flush().
    void send(const gateway::CommandOrder& order, std::size_t line);
    void flush();

    /// The line of the last request that may have reached Redis.
    std::size_t last_line_offered() const { return last_line_offered_; }

private:
    void switch_target(const std::string& target);
    [[noreturn]] void report_unstored(const gateway::RedisRefusal& refusal);
    void await_acks(std::size_t most_unanswered);
    bool read_acks(gateway::Duration patience);
    bool gateway_is_connected();
    [[noreturn]] void give_up(std::string_view reason) const;

    const RedisPlace& place_;
    gateway::BlockingClient client_;
    gateway::GatewayClient gateways_;
    gateway::Duration timeout_;
    std::string target_;
    std::string ack_offset_;
    std::string unsent_;
    std::vector<std::size_t> unsent_lines_;
    std::map<gateway::StreamId, std::size_t> unanswered_;  ///< Each request's line.
    std::size_t window_ = 0;  ///< How many may be unanswered when the next pipeline starts.
    std::size_t last_line_offered_ = 0;
};

}  // namespace groundgate::tools
