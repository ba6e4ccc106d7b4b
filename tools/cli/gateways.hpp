#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gateway/cosmos/gateway_client.hpp"
#include "tools/cli/subcommands.hpp"

namespace groundgate::tools {

/// The running gateways that the options mean: the one in the data directory, which can be reached without Redis; or,
/// with only `--redis`, all on that server.
class Gateways {
public:
    explicit Gateways(const RedisOptions& options);

    /// Throws std::runtime_error if there is none, or if one is silent.
    accessors::Array ask(const accessors::Value& question, gateway::Duration timeout);
    /// The answer of the gateway that has what the question names. If none has, this throws the first one's error.
    accessors::Value ask_owner(const accessors::Value& question, gateway::Duration timeout);
    /// The same, for a question that causes a transmission. A gateway on this machine shares our clock, so it is told
    /// to ignore the question after half of `timeout`. It then cannot act after we have reported a failure.
    accessors::Value ask_owner_in_time(accessors::Value question, gateway::Duration timeout);
    /// What they all have in the `list` of their answers.
    accessors::Array ask_for_lists(std::string_view subject);

private:
    std::filesystem::path folder_;
    std::optional<gateway::GatewayClient> client_;
    std::string place_;
};

}  // namespace groundgate::tools
