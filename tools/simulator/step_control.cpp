#include "tools/simulator/step_control.hpp"

#include <cmath>
#include <utility>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::simulator {

using gateway::TcpSocket;

StepControl::StepControl(gateway::EventLoop& loop, const gateway::Endpoint& local, Simulator& simulator)
    : simulator_(simulator), listener_(loop, local, [this](std::unique_ptr<TcpSocket> socket) {
          write(callers_.insert(callers_.end(), Caller{.socket = std::move(socket)}));
      }) {}

void StepControl::read(Callers::iterator caller) {
    constexpr std::size_t longest_line = 1024;
    const TcpSocket::Transfer transfer = caller->socket->read();
    std::string& input = caller->input += transfer.bytes;
    for (std::size_t end = input.find('\n'); end != std::string::npos; end = input.find('\n')) {
        caller->output += to_json(answer(accessors::trim(std::string_view(input).substr(0, end)))) + "\n";
        input.erase(0, end + 1);
    }
    if (!transfer.failure.empty() || input.size() > longest_line) {
        callers_.erase(caller);
    } else {
        write(caller);
    }
}

/// A caller is not read again until it has taken its replies.
void StepControl::write(Callers::iterator caller) {
    const TcpSocket::Transfer transfer = caller->socket->write(caller->output);
    caller->output.erase(0, transfer.bytes.size());
    if (!transfer.failure.empty()) {
        callers_.erase(caller);
    } else if (caller->output.empty()) {
        caller->socket->when_readable([this, caller] { read(caller); });
    } else {
        caller->socket->when_writable([this, caller] { write(caller); });
    }
}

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
