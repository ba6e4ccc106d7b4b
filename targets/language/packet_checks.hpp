#pragma once

#include "accessors/json_path.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::targets {

/// Completes the packets, and checks what can be judged only once every file is read, since a later one may reopen a
/// packet. Throws ConfigError.
void complete_targets(std::span<Target> targets, Warnings& warnings);
/// The same, but given the links, it allows packets to share ID values if no link can receive both.
void complete_targets(std::span<Target> targets, std::span<const Interface> links, Warnings& warnings);

}  // namespace groundgate::targets
