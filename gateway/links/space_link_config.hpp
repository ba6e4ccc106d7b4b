// What a link's protocols of the space link mean for the link as a whole.
#pragma once

#include "gateway/links/link_config.hpp"

namespace groundgate::gateway {

/// Whether the line names such a protocol, and not a class of the plugin's own that has the same name.
bool is_space_link_line(const targets::ProtocolLine& line, const targets::Interface& interface);

/// CCSDS frames go one way. So READ_WRITE on such a line means the way that they go, and never wraps a command in a
/// downlink frame.
void direct_frame_lines(LinkConfig& config);

/// For a link whose protocols are all known to be valid. Throws ConfigError.
void read_space_link(LinkConfig& config, targets::Warnings& warnings);

/// Checks that each COP-1 can get its CLCWs. Throws ConfigError.
void check_clcw_links(const std::vector<LinkConfig>& configs);

}  // namespace groundgate::gateway
