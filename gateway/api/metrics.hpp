#pragma once

#include <string>

#include "gateway/api/call.hpp"

namespace groundgate::gateway::api {

/// In Prometheus's text format.
std::string render_metrics(const Parts& parts);
/// Why the gateway cannot do all its work just now, or nothing.
std::string unreadiness(const Parts& parts);

}  // namespace groundgate::gateway::api
