#include "tools/simulator/step_control.hpp"

#include <cmath>
#include <utility>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::simulator {

using gateway::Socket;

StepControl::StepControl(gateway::EventLoop& loop, const gateway::Endpoint& local, Simulator& simulator)
    : simulator_(simulator),
      server_([this](std::string_view line, const Socket& /*caller*/, const gateway::LineServer::Respond& respond) {
          respond(to_json(answer(line)));
      }),
      listener_(loop, local, [this](std::unique_ptr<Socket> socket) { server_.serve(std::move(socket)); }) {}

accessors::Value StepControl::answer(std::string_view line) {
    constexpr std::string_view opening = "step(";
    constexpr double longest_step = 3600;
    const std::string_view argument = line.starts_with(opening) && line.ends_with(')')
                                          ? line.substr(opening.size(), line.size() - opening.size() - 1)
                                          : "";
    const double seconds = accessors::parse_number(accessors::trim(argument)).to_double().value_or(-1);
    if (seconds < 0 || seconds > longest_step) {
        return accessors::Object{{"error", "write step(SECONDS), with SECONDS from 0 to 3600"}};
    }
    return simulator_.step(SimTime(std::llround(seconds * 1e9)));
}

}  // namespace groundgate::simulator
