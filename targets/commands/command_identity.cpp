// Which command some bytes are, as the instrument would take them.
#include <algorithm>
#include <vector>

#include "targets/commands/command_builder.hpp"
#include "targets/commands/hazards.hpp"
#include "targets/packets/packet_decoder.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

bool has_shape_of(const Packet& command, PacketBytes& bytes) {
    if (command.text_template) {
        // Text around the template could be another command.
        const auto values = command.text_template->match(bytes.view());
        return values && command.text_template->fill(*values) == bytes.view();
    }
    return command.accessor != Accessor::binary
               ? bytes.problem_as(command).empty()
               : ExpectedSize(command).allows(bytes) && bytes.view().size() >= command.defined_bytes();
}

/// Whether `command` has ID parameters, and `bytes` hold all their values.
bool has_identity_of(const Packet& command, PacketBytes& bytes) {
    bool has_identifier = false;
    Value value;
    for (const Item& parameter : command.items) {
        if (parameter.is_identifier()) {
            bytes.read(parameter, value);
            if (!(value == parameter.id_value)) {
                return false;
            }
            has_identifier = true;
        }
    }
    return has_identifier;
}

}  // namespace

bool could_pass_for(const BuiltCommand& built, const Packet& other) {
    thread_local PacketBytes bytes;
    bytes.assign(built.bytes);
    const auto identifiers = [](const Packet& packet) {
        return std::ranges::count_if(packet.items, &Item::is_identifier);
    };
    return other.is_identifiable() && has_identity_of(other, bytes) &&
           (!has_identity_of(*built.definition, bytes) || identifiers(other) > identifiers(*built.definition));
}

BuiltCommand identify_command(const Target& target, ByteView bytes, std::string_view preferred) {
    PacketBytes content;
    content.assign(bytes);
    std::vector<const Packet*> matches;
    std::vector<const Packet*> without_identity;
    for (const Packet& command : target.commands) {
        const bool could_be = command.is_identifiable() && has_shape_of(command, content);
        if (command.is_identifiable() && has_identity_of(command, content)) {
            if (!could_be && (command.hazard || command.name == preferred)) {
                throw CommandError(fmt::format("These {} bytes have the ID of '{}', but not its length", bytes.size(),
                                               command.full_name()));
            }
            if (could_be) {
                matches.push_back(&command);
            }
        } else if (could_be && std::ranges::none_of(command.items, &Item::is_identifier)) {
            without_identity.push_back(&command);
        }
    }
    BuiltCommand built{.bytes = Bytes(bytes)};
    for (const Packet* command : matches.empty() ? without_identity : matches) {
        check_sendable(*command);
        // The command that is chosen decides what is journaled and whether it may be sent. So a RESTRICTED match wins
        // over any other, even the preferred one.
        const bool is_settled = built.definition != nullptr && built.definition->restricted;
        if (built.definition == nullptr || (!is_settled && (command->restricted || command->name == preferred))) {
            built.definition = command;
        }
        built.hazard = built.hazard ? built.hazard : find_hazard(*command, bytes);
    }
    return built;
}

}  // namespace groundgate::targets
