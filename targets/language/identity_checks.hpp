#pragma once

#include <span>

#include "targets/model/plugin.hpp"

namespace groundgate::targets {

/// Reports the telemetry packets that no link could tell from another, or that none reads.
void warn_of_identity_clashes(const Target& target, std::span<const Interface> all_links, Warnings& warnings);

}  // namespace groundgate::targets
