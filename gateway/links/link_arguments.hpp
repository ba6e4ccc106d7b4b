#pragma once

#include "gateway/links/link_config.hpp"

// Both throw ConfigError.

namespace groundgate::gateway {

/// The class of the INTERFACE line, and its arguments.
void read_interface_class(LinkConfig& config);
void read_options(LinkConfig& config, const targets::Catalog& catalog, targets::Warnings& warnings);

}  // namespace groundgate::gateway
