#pragma once

#include "gateway/io/event_loop.hpp"
#include "gateway/io/socket.hpp"
#include "tools/simulator/spacecraft.hpp"

namespace groundgate::simulator {

/// Plays a ground station's modem, with a Spacecraft in view: a TCP server whose newest client has the radio.
class Modem {
public:
    /// Throws std::runtime_error if it cannot listen.
    Modem(gateway::EventLoop& loop, const gateway::Endpoint& local, std::uint32_t reports_per_second,
          const Spacecraft::Radio& radio);

    std::uint16_t port() const { return listener_.port(); }

private:
    SimTime now() const { return gateway::Clock::now() - started_at_; }
    void take_client(std::unique_ptr<gateway::Socket> socket);
    void wait_for_uplink();
    void send_downlink();
    void close();

    gateway::Instant started_at_ = gateway::Clock::now();
    Spacecraft spacecraft_;
    std::unique_ptr<gateway::Socket> socket_;
    accessors::Bytes unsent_;
    gateway::Timer timer_;
    gateway::Listener listener_;
};

}  // namespace groundgate::simulator
