#pragma once

#include <array>
#include <deque>
#include <memory>

#include "protocols/protocol.hpp"
#include "targets/model/plugin.hpp"
#include "targets/packets/identifier.hpp"

// What protocols need to know of the definitions, which they do not see.

namespace groundgate::gateway {

/// Identifies packets among some targets. It costs nothing until it is asked.
class PacketLookup {
public:
    using Targets = std::vector<targets::MappedTarget>;

    PacketLookup(Targets telemetry, Targets commands, std::vector<std::string> root_containers)
        : targets_{std::move(telemetry), std::move(commands)}, root_containers_(std::move(root_containers)) {}
    explicit PacketLookup(const targets::Interface& interface)
        : PacketLookup(interface.telemetry_targets, interface.command_targets, interface.root_containers) {}
    PacketLookup(const PacketLookup&) = delete;
    PacketLookup& operator=(const PacketLookup&) = delete;

    /// This must precede the rest.
    void use(std::shared_ptr<const targets::Catalog> catalog);
    /// Null if nothing matches.
    const targets::Packet* find(accessors::ByteView bytes, targets::PacketKind kind);
    /// It refers to this object.
    protocols::Definitions for_protocols(bool reads_commands);

private:
    std::array<Targets, 2> targets_;  ///< By PacketKind, as is the next.
    std::array<std::optional<std::deque<targets::Identifier>>, 2> identifiers_;
    std::vector<std::string> root_containers_;
    std::shared_ptr<const targets::Catalog> catalog_;
    std::unique_ptr<targets::PacketBytes> bytes_;
};

/// The packet that a protocol has named, if it has and there is one.
const targets::Packet* labelled_packet(const targets::Catalog& catalog, const protocols::Label& label,
                                       targets::PacketKind kind);

/// It refers to both arguments.
protocols::Outgoing outgoing_for(const targets::Packet& packet, const accessors::Bytes& bytes, protocols::Label label);

}  // namespace groundgate::gateway
