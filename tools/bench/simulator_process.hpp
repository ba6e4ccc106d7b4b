#pragma once

#include <string>
#include <vector>

#include "accessors/json_document.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/waiting.hpp"

namespace groundgate::bench {

/// `groundgate sim` on free ports, sending nothing until it is told to stream.
class SimulatorProcess {
public:
    explicit SimulatorProcess(bool is_stepped) : child_(scratch_, arguments(is_stepped)) {
        wait_until([this] {
            child_.require_running();
            return child_.output().ends_with('\n');
        });
        ports_ = accessors::parse_json_or_throw(child_.output(), "what the simulator printed");
    }

    std::uint16_t inst_port() const { return static_cast<std::uint16_t>(ports_["inst_port"].integer()); }
    std::uint16_t step_port() const { return static_cast<std::uint16_t>(ports_["step_port"].integer()); }

private:
    static std::vector<std::string> arguments(bool is_stepped) {
        std::vector<std::string> words{"sim", "--inst-port=0", "--inst2-port=0", "--step-port=0", "--housekeeping=0"};
        if (is_stepped) {
            words.emplace_back("--stepped");
        }
        return words;
    }

    Scratch scratch_;
    Child child_;
    accessors::Value ports_;
};

}  // namespace groundgate::bench
