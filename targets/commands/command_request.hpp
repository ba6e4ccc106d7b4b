#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "targets/model/catalog.hpp"

namespace groundgate::targets {

/// A command as someone asked for it.
struct CommandRequest {
    std::string target_name;  ///< In upper case, as is the next.
    std::string command_name;
    Object parameters;
    bool range_check = true;
    bool raw = false;  ///< Skip state names and write conversions.
    /// For checking a request against a stored definition, where the plugin's own code cannot run. A parameter with a
    /// hosted conversion is checked but not written, so the bytes that result must not be sent.
    bool skips_hosted_conversions = false;
};

/// Why a command is not sent, in words for its sender.
class CommandError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// One that is the fault of a single parameter.
class ParameterError : public CommandError {
public:
    /// `words` follow the parameter's name, and start with their own space or colon.
    ParameterError(const Packet& command, const Item& parameter, const std::string& words)
        : CommandError("Command parameter '" + command.full_name() + " " + parameter.name + "'" + words),
          name(parameter.name),
          problem(parameter.name + words) {}

    std::string name;
    std::string problem;  ///< Without the command's name.
};

/// Throws CommandError, which suggests the nearest name.
const Packet& find_command(const Catalog& catalog, std::string_view target_name, std::string_view command_name);
CommandError unknown_command(std::string_view target_name, std::string_view command_name, std::string_view suggestion);
CommandError restricted_command(const Packet& command);
const Item& find_parameter(const Packet& command, std::string_view name);

}  // namespace groundgate::targets
