#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <string>

#include "gateway/io/event_loop.hpp"
#include "gateway/io/socket.hpp"
#include "tools/simulator/instrument.hpp"

namespace groundgate::simulator {

struct SimulatorOptions {
    std::string host = "127.0.0.1";
    std::uint16_t inst_port = 7778;  ///< 0 takes a free port.
    std::uint16_t inst2_port = 7780;
    std::uint32_t reports_per_second = 2;
    bool stepped = false;  ///< The clock moves only by step().
};

/// Plays INST and INST2, each as a TCP server for any number of clients.
class Simulator {
public:
    /// Throws std::runtime_error if it cannot listen.
    Simulator(gateway::EventLoop& loop, const SimulatorOptions& options);
    ~Simulator();

    std::uint16_t inst_port() const { return inst_.listener.port(); }
    std::uint16_t inst2_port() const { return inst2_.listener.port(); }

    /// Obeys the commands that have arrived, moves the clock on, and sends what falls due. Returns the new time, and
    /// for each instrument what it has received and sent since the last step.
    accessors::Value step(SimTime span);

private:
    class Client;

    struct Server {
        Server(Simulator& simulator, std::unique_ptr<Instrument> played, std::uint16_t port);
        ~Server();

        std::unique_ptr<Instrument> instrument;
        std::list<Client> clients;
        gateway::Listener listener;
    };

    SimTime now() const;
    void remove_closed_clients();

    gateway::EventLoop& loop_;
    SimulatorOptions options_;
    gateway::Instant started_at_ = gateway::Clock::now();
    accessors::Time epoch_;
    SimTime stepped_time_{};
    gateway::Deferred sweeper_;
    Server inst_;
    Server inst2_;
};

}  // namespace groundgate::simulator
