#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "targets/commands/command_request.hpp"

namespace groundgate::targets {

/// A command as operators type it: `TARGET COMMAND with A 1, B 'text', C [1, 2]`.
class CommandText {
public:
    /// Throws CommandError.
    explicit CommandText(std::string_view text);

    const std::string& target_name() const { return target_name_; }
    const std::string& command_name() const { return command_name_; }

    /// What a bare word means depends on its parameter: `007` is a number for a UINT, and text for a STRING.
    /// Throws CommandError.
    CommandRequest to_request(const Packet& command) const;

private:
    struct Argument {
        std::string name;
        std::string text;
    };

    std::string target_name_;
    std::string command_name_;
    std::vector<Argument> arguments_;
};

/// `T P with A 1`: on one line, and without the OBFUSCATE parameters' values.
std::string describe_request(const Packet& command, const CommandRequest& request);
/// That description as COSMOS logs it: `cmd("T P with A 1")`.
std::string as_script_call(std::string_view description, const CommandRequest& request);

}  // namespace groundgate::targets
