#pragma once

#include <functional>
#include <string>
#include <vector>

#include "gateway/io/event_loop.hpp"

namespace groundgate::gateway {

/// Numeric addresses, or why there are none.
using AddressHandler = std::function<void(std::vector<std::string> addresses, const std::string& failure)>;

/// Asks on a thread that is never joined, so a stuck name server holds up neither the loop nor the exit. `done` runs
/// on the loop, and must itself check that its owner is still there.
void look_up(EventLoop& loop, const std::string& host, AddressHandler done);

}  // namespace groundgate::gateway
