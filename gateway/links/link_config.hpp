#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/links/session.hpp"
#include "gateway/transports/transport.hpp"
#include "protocols/ccsds/tc_frames_protocol.hpp"
#include "targets/model/plugin.hpp"

namespace groundgate::gateway {

/// A CONNECT_CMD, or with a period a PERIODIC_CMD.
struct AutomaticCommand {
    std::string command;
    bool is_logged = true;
    std::optional<Duration> period;
};

/// The part of a link that runs in a child process.
struct LinkCode {
    std::shared_ptr<const targets::PluginCode> plugin;
    std::string name;                  ///< Of its interface's class, or else its first protocol's, or of its program.
    std::string language;              ///< Empty for a program.
    std::vector<std::string> program;  ///< With its arguments.
    std::map<std::string, std::string> environment;
    bool is_transport = false;  ///< It reaches the instrument by itself.
    // A program that is the protocol for one direction is left out of the other.
    bool reads = true;
    bool writes = true;
    accessors::Value start;  ///< Its first call.
    std::string program_version;
    /// The built-in protocols that the gateway runs between the child and the packets.
    std::vector<targets::ProtocolLine> inner_protocols;
};

/// A TC_FRAMES line whose work a session does.
struct Uplink {
    targets::SourceLocation where;
    std::size_t depth;  ///< Among the link's protocols.
    protocols::ccsds::TcFormat format;
    std::optional<protocols::ccsds::Cop1Rules> cop1;
};

/// What an INTERFACE or ROUTER block means.
struct LinkConfig {
    std::shared_ptr<const targets::Interface> interface;
    bool is_router = false;
    std::shared_ptr<const TransportConfig> transport;
    std::string obstacle;                     ///< Why the link cannot run, if it cannot.
    std::optional<Duration> update_interval;  ///< The longest that a write to Redis may be held.
    Duration command_gap{};                   ///< The least time from the end of one command to the start of the next.
    bool carries_stored_telemetry = false;
    std::vector<targets::ProtocolLine> protocols;  ///< If it has code, only those between that and the wire.
    std::shared_ptr<const LinkCode> code;
    /// A hash of all packet definitions, for a link with classes. Their host caches definitions, so the link has to
    /// restart when any changes.
    std::string layouts_version;
    std::vector<targets::OptionLine> options;  ///< With those that its SECRET lines give.
    /// The topics that it reads. Where several packets share a topic the names are empty, and ID items tell them apart.
    std::map<std::string, targets::PacketName, std::less<>> packets_by_topic;
    std::optional<protocols::QueryRules> query_rules;
    std::vector<AutomaticCommand> automatic_commands;
    bool reads_frames = false;  ///< CADUs or transfer frames.
    bool reads_clcws = false;
    std::optional<Uplink> uplink;

    const std::string& name() const { return interface->name; }
    std::string address() const { return transport->address(is_router); }
    bool runs_cop1() const { return uplink && uplink->cop1; }
    /// For a link that runs COP-1: the interface that reads its CLCWs.
    const std::string& clcw_link() const { return uplink->cop1->clcw_link.empty() ? name() : uplink->cop1->clcw_link; }
    /// The same for two blocks that say the same, wherever they stand in their files.
    std::string signature() const;
    /// Throws ConfigError, or UnsupportedProtocol.
    protocols::ProtocolStack make_stack(const protocols::Definitions& definitions) const;
    protocols::ProtocolStack make_stack(const protocols::Definitions& definitions,
                                        const std::vector<targets::ProtocolLine>& lines) const;
    /// The one that a packet goes through first when it is written.
    protocols::ProtocolStack make_writing_stack(const protocols::Definitions& definitions) const {
        return make_stack(definitions, code ? code->inner_protocols : protocols);
    }
    std::unique_ptr<Session> make_session(const protocols::Definitions& definitions = {}) const;
};

/// The interfaces, then the routers. Throws ConfigError for a mistake. What is valid but not supported becomes an
/// obstacle, and a warning.
std::vector<LinkConfig> read_link_configs(targets::Plugin& plugin);

/// Null if the target is not among them.
const targets::MappedTarget* find_mapped(const std::vector<targets::MappedTarget>& mapped, std::string_view target);

}  // namespace groundgate::gateway
