#pragma once

#include <vector>

#include "tools/cli/plugin_options.hpp"

namespace groundgate::tools {

/// What of a plugin will run, and what will not.
struct Survey {
    explicit Survey(const LoadedPlugin& loaded);

    std::size_t packets = 0;
    std::size_t commands = 0;
    std::size_t links = 0;
    std::vector<targets::LeftOut> left_out;

private:
    void add_command(const targets::Packet& command);
    void add_telemetry(const targets::Packet& packet);
    void add_null_items(const targets::Packet& layout, const std::string& prefix);
};

}  // namespace groundgate::tools
