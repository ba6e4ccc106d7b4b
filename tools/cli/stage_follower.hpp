#pragma once

#include "gateway/cosmos/gateway_client.hpp"
#include "gateway/journal/command_note.hpp"
#include "tools/cli/redis_options.hpp"

namespace groundgate::tools {

/// Reads what becomes of a command after its ack, from the gateway's stream of stages.
class StageFollower {
public:
    /// It sees the stages that come after this. Throws RedisError.
    explicit StageFollower(const RedisPlace& place);

    /// Shows each stage on the way, and returns `wanted`, a later one, or whichever ends the verification before
    /// that. It is `unknown` if nothing comes within `patience`, or if Redis or the gateway goes away.
    gateway::Outcome follow(const std::string& target, gateway::StreamId request, gateway::Stage wanted,
                            gateway::Duration patience, const std::function<void(const gateway::Outcome&)>& show);

private:
    std::string stream_;
    gateway::BlockingClient client_;
    gateway::GatewayClient gateways_;
    std::string offset_;
};

}  // namespace groundgate::tools
