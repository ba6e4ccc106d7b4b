#include <optional>

#include "accessors/json_writer.hpp"
#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/simulator/modem.hpp"
#include "tools/simulator/simulator.hpp"
#include "tools/simulator/step_control.hpp"

namespace groundgate::tools {

int sim(const SimOptions& options) {
    gateway::EventLoop loop;
    loop.on_termination([&loop] { loop.stop(); });
    simulator::Simulator instruments(loop, {.host = options.host,
                                            .inst_port = options.inst_port,
                                            .inst2_port = options.inst2_port,
                                            .reports_per_second = options.housekeeping_rate,
                                            .stepped = options.stepped});
    accessors::Value ports = accessors::Object{
        {"host", options.host}, {"inst_port", instruments.inst_port()}, {"inst2_port", instruments.inst2_port()}};
    std::optional<simulator::StepControl> control;
    if (options.stepped) {
        ports.member("step_port") =
            control.emplace(loop, gateway::Endpoint{options.host, options.step_port}, instruments).port();
    }
    std::optional<simulator::Modem> modem;
    if (options.radio) {
        ports.member("radio_port") =
            modem
                .emplace(loop, gateway::Endpoint{options.host, options.radio_port}, options.housekeeping_rate,
                         simulator::Spacecraft::Radio{options.loss_percent / 100, options.seed})
                .port();
    }
    print(to_json(ports) + "\n");
    flush_output();
    loop.run();
    return 0;
}

}  // namespace groundgate::tools
