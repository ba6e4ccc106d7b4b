// Works out which parts of a link are the plugin's own, and which the gateway runs.
#pragma once

#include "gateway/hosts/child_process.hpp"
#include "gateway/links/link_config.hpp"

namespace groundgate::gateway {

/// Its class is a file of the plugin, a simulated target or a PROGRAM.
bool names_own_interface(const targets::Interface& interface);
// These two look at `protocols`, which must have all the link's lines.
bool names_program(const LinkConfig& config);
bool has_own_code(const LinkConfig& config);

/// Gives the link its `code`, or else an obstacle, and leaves in `protocols` those on the wire's side of it. A class
/// that extends a built-in interface decides on the transport in its constructor, so this runs that in a child, and
/// sets `transport`. Returns all the built-in protocols that it has, wherever they are. Throws ConfigError.
std::vector<targets::ProtocolLine> read_link_code(LinkConfig& config, std::shared_ptr<TransportConfig>& transport,
                                                  targets::Plugin& plugin);

Launch launch_of(const LinkCode& code, const std::string& scope);

}  // namespace groundgate::gateway
