#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/cosmos/gateway_client.hpp"
#include "gateway/telemetry/quality.hpp"
#include "tools/cli/redis_options.hpp"

namespace groundgate::tools {

/// The quality of values that were read from Redis. The gateway judges its own newest packet, which may be a later one.
class ShownQuality {
public:
    struct Verdict {
        gateway::Quality quality = gateway::Quality::never_received;
        std::string why;
        accessors::Value items;  ///< Those that the gateway judges otherwise than their packet.
    };

    ShownQuality(const RedisPlace& place, std::string target, const std::vector<std::string>& packets)
        : place_(place), target_(std::move(target)), packets_(packets.begin(), packets.end()) {}

    /// Asks the gateways. True if any packet's quality has changed.
    bool refresh();
    bool is_live(const std::string& packet) const {
        return answers_[packet]["packet"].text() == name_of(gateway::Quality::live);
    }
    Verdict of(const std::string& packet, const accessors::Value& values) const;

private:
    accessors::Array ask();

    const RedisPlace& place_;
    std::string target_;
    accessors::Array packets_;
    std::optional<gateway::GatewayClient> client_;
    accessors::Value answers_;  ///< By packet.
};

}  // namespace groundgate::tools
