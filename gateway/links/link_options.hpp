#pragma once

#include "gateway/links/link_config.hpp"

namespace groundgate::gateway {

/// Reads the block's OPTION lines. Throws ConfigError.
void read_options(LinkConfig& config, TransportConfig& transport, const targets::Catalog& catalog,
                  targets::Warnings& warnings);

/// The variables of the gateway's environment that the link's SECRET lines name. One that is not set is left out.
std::map<std::string, std::string> secret_variables(const targets::Interface& interface);
/// Adds the options that its SECRET lines give. A secret that is missing becomes an obstacle. Throws ConfigError.
void read_secrets(LinkConfig& config);

}  // namespace groundgate::gateway
