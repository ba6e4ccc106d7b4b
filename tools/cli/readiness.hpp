#pragma once

#include "gateway/io/event_loop.hpp"

namespace groundgate::tools {

/// Tells the service manager at NOTIFY_SOCKET, if there is one, that the gateway is up: see sd_notify(3).
///
/// A gateway can run without Redis. So if announce() has not been called once the loop has run for as long as links
/// wait for Redis, this calls it. A gateway that cannot start has exited by then.
class Readiness {
public:
    explicit Readiness(gateway::EventLoop& loop);

    /// Only the first call counts. A failure is a warning.
    void announce();

private:
    gateway::Timer timer_;
    bool is_due_;
};

}  // namespace groundgate::tools
