#pragma once

#include <list>
#include <memory>
#include <string>

#include "gateway/io/tcp_socket.hpp"
#include "tools/simulator/simulator.hpp"

namespace groundgate::simulator {

/// The port that drives a stepped simulator. Each line `step(SECONDS)` gets one line of JSON in reply.
class StepControl {
public:
    StepControl(gateway::EventLoop& loop, const gateway::Endpoint& local, Simulator& simulator);

    std::uint16_t port() const { return listener_.port(); }

private:
    struct Caller {
        std::unique_ptr<gateway::TcpSocket> socket;
        std::string input;
        std::string output;
    };
    using Callers = std::list<Caller>;

    void read(Callers::iterator caller);
    void write(Callers::iterator caller);
    accessors::Value answer(std::string_view line);

    Simulator& simulator_;
    Callers callers_;
    gateway::TcpListener listener_;
};

}  // namespace groundgate::simulator
