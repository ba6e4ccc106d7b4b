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

/// Sets the link's `code`, or else its `obstacle`. It leaves in `protocols` only those between the code and the wire. A
/// class that extends a built-in interface chooses its transport in its constructor, so this runs the constructor in a
/// child, and sets `transport`. Returns all the link's built-in protocols, wherever they run. Throws ConfigError.
std::vector<targets::ProtocolLine> read_link_code(LinkConfig& config, std::shared_ptr<TransportConfig>& transport,
                                                  targets::Plugin& plugin);

Launch launch_of(const LinkCode& code, const std::string& scope);

}  // namespace groundgate::gateway
