#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/io/clock.hpp"
#include "gateway/io/socket.hpp"
#include "protocols/protocol_stack.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

/// What an INTERFACE block means.
struct LinkConfig {
    std::shared_ptr<const targets::Interface> interface;
    std::string obstacle;  ///< Why the link cannot run, if it cannot.
    std::optional<Endpoint> write_to;
    std::optional<Endpoint> read_from;
    Duration write_timeout = std::chrono::seconds(10);
    std::optional<Duration> read_timeout;
    std::optional<Duration> update_interval;  ///< The longest that a write to Redis may be held.
    Duration command_gap{};                   ///< The least time from the end of one command to the start of the next.
    bool carries_stored_telemetry = false;
    std::vector<targets::ProtocolLine> protocols;

    const std::string& name() const { return interface->name; }
    bool shares_socket() const { return write_to && read_from && write_to->port == read_from->port; }
    std::string address() const;
    /// The same for two blocks that say the same, wherever they stand in their files.
    std::string signature() const;
    /// Throws ConfigError, or UnsupportedProtocol.
    protocols::ProtocolStack make_stack() const;
};

/// Throws ConfigError for a mistake. What is valid but not supported becomes an obstacle, and a warning.
std::vector<LinkConfig> read_link_configs(targets::Plugin& plugin);

}  // namespace groundgate::gateway
