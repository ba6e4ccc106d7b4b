#pragma once

#include <optional>
#include <string>

#include "targets/commands/command_request.hpp"

namespace groundgate::targets {

struct BuiltCommand {
    const Packet* definition = nullptr;
    Bytes bytes;
    std::optional<std::string> hazard;  ///< Why it needs confirming, if it does.
    bool messages_disabled = false;
    /// The parameters that went through a write conversion, as they were before it.
    Object unconverted;
};

/// Throws CommandError if the command is disabled, virtual, or needs what groundgate cannot run.
void check_sendable(const Packet& command);

/// Checks the request and makes its bytes. Throws CommandError.
BuiltCommand build_command(const Packet& command, const CommandRequest& request);

/// The same, and if the parameters make the bytes another command's, that command's hazards
/// and restrictions count too.
BuiltCommand build_command(const Catalog& catalog, const CommandRequest& request);

/// Whether the parameter states the size of another, and so is worked out, whatever is given for it.
bool is_computed_length(const Packet& command, const Item& parameter);
/// Whether leaving the parameter out leaves what the command's TEMPLATE has, in place of its own default.
bool defaults_to_template(const Packet& command, const Item& parameter);
/// Whether a write conversion looks at which parameters were given, so that a default is not the same as its value.
bool reads_given_values(const Packet& command);
/// Whether only the process that has loaded the plugin's own code can build it.
bool has_hosted_write_conversion(const Packet& command);
/// The state that the parameter's default names. Null if it names none, or if it is also some state's value.
const State* state_named_by_default(const Item& parameter);

/// The parameters whose values were changed by being written, each with the value that the bytes really hold. An
/// integer loses its fraction, and OVERFLOW can wrap, clamp or shorten a value.
Object altered_parameters(const BuiltCommand& built, const CommandRequest& request);
/// `request` with those values in place of the given ones.
CommandRequest with_parameters(CommandRequest request, const Object& altered);

/// Whether the instrument would take these bytes for `other`. They must have all of its ID values, and either lack
/// those of their own command, or `other` must have more ID parameters than that.
bool could_pass_for(const BuiltCommand& built, const Packet& other);

/// Finds which of the target's commands ready-made bytes are, and whether any that they could be is hazardous.
/// `preferred` settles a tie. The definition is null if they are none. Throws CommandError.
BuiltCommand identify_command(const Target& target, ByteView bytes, std::string_view preferred);

/// Checks the ranges and states of ready-made bytes, as far as they can be read back. Throws CommandError.
void check_parameters(const Packet& command, ByteView bytes);

/// `bytes` with the OBFUSCATE parameters blanked, for the journal and the logs.
Bytes obfuscated(const Packet& command, ByteView bytes);

}  // namespace groundgate::targets
