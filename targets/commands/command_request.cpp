#include "targets/commands/command_request.hpp"

#include "accessors/text.hpp"

namespace groundgate::targets {

using accessors::printable;

const Packet& find_command(const Catalog& catalog, std::string_view target_name, std::string_view command_name) {
    const Target* target = catalog.find(target_name);
    if (target == nullptr) {
        throw CommandError(fmt::format("Command target '{}' does not exist{}", printable(target_name),
                                       did_you_mean_one_of(target_name, catalog.targets())));
    }
    const Packet* command = target->commands.resolve(command_name);
    if (command == nullptr) {
        throw unknown_command(target_name, command_name, did_you_mean_one_of(command_name, target->commands));
    }
    return *command;
}

CommandError unknown_command(std::string_view target_name, std::string_view command_name, std::string_view suggestion) {
    return CommandError{fmt::format("Command packet '{} {}' does not exist{}", printable(target_name),
                                    printable(command_name), suggestion)};
}

CommandError restricted_command(const Packet& command) {
    return CommandError{fmt::format(
        "Command '{}' is RESTRICTED, and the gateway was not started with --allow-restricted", command.full_name())};
}

const Item& find_parameter(const Packet& command, std::string_view name) {
    const std::string upper_name = accessors::to_upper(name);
    const Item* parameter = command.resolve(upper_name);
    if (parameter == nullptr) {
        throw CommandError(fmt::format("Item '{} {}' does not exist{}", command.full_name(), printable(upper_name),
                                       did_you_mean_one_of(name, command.items)));
    }
    return *parameter;
}

}  // namespace groundgate::targets
