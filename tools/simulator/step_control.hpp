#pragma once

#include <string_view>

#include "gateway/io/line_server.hpp"
#include "tools/simulator/simulator.hpp"

namespace groundgate::simulator {

/// The port that drives a stepped simulator. Each line `step(SECONDS)` gets one line of JSON in reply.
class StepControl {
public:
    StepControl(gateway::EventLoop& loop, const gateway::Endpoint& local, Simulator& simulator);

    std::uint16_t port() const { return listener_.port(); }

private:
    accessors::Value answer(std::string_view line);

    Simulator& simulator_;
    gateway::LineServer server_;
    gateway::Listener listener_;
};

}  // namespace groundgate::simulator
