#include "gateway/links/link_config.hpp"

#include <algorithm>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/links/link_code.hpp"
#include "gateway/links/link_options.hpp"
#include "gateway/links/packet_lookup.hpp"
#include "gateway/links/query_session.hpp"
#include "gateway/links/space_link_config.hpp"
#include "gateway/links/uplink_session.hpp"
#include "gateway/transports/registry.hpp"
#include "protocols/registry.hpp"
#include "targets/model/plugin_code.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {
namespace {

using targets::ConfigError;

/// Builds the protocols once, to find any mistake in their lines and to learn the link's rules for queries.
void try_protocols(LinkConfig& config, const std::vector<targets::ProtocolLine>& lines, const targets::Plugin& plugin) {
    PacketLookup lookup(*config.interface);
    protocols::Definitions definitions = lookup.for_protocols(config.is_router);
    definitions.has_packet = [&plugin](std::string_view target, std::string_view packet) {
        const protocols::Label label{.target = target, .packet = packet};
        return labelled_packet(*plugin.catalog, label, targets::PacketKind::telemetry) != nullptr ||
               labelled_packet(*plugin.catalog, label, targets::PacketKind::command) != nullptr;
    };
    try {
        const protocols::ProtocolStack stack = config.make_stack(definitions, lines);
        if (stack.query_rules() != nullptr && !config.is_router) {
            config.query_rules = *stack.query_rules();
        }
    } catch (const protocols::UnsupportedProtocol& error) {
        config.obstacle = config.obstacle.empty() ? error.what() : config.obstacle;
    }
}

void read_topics(LinkConfig& config, TransportConfig& transport, targets::Plugin& plugin) {
    const targets::Interface& interface = *config.interface;
    for (const bool is_read : {true, false}) {
        const bool of_commands = is_read == config.is_router;
        for (const targets::MappedTarget& target :
             of_commands ? interface.command_targets : interface.telemetry_targets) {
            const auto kind = of_commands ? targets::PacketKind::command : targets::PacketKind::telemetry;
            for (const targets::Packet& packet : plugin.catalog->find(target.name)->packets(kind)) {
                const std::string topic = packet.topic();
                if (topic.empty() && !packet.is_virtual && packet.target_name != targets::unknown_name) {
                    plugin.warnings.add(packet.where, "{} has no META TOPIC, so {} does not carry it",
                                        packet.full_name(), config.name());
                } else if (is_read && !topic.empty()) {
                    const bool is_shared = config.packets_by_topic.contains(topic);
                    config.packets_by_topic[topic] =
                        is_shared ? targets::PacketName() : targets::PacketName{packet.target_name, packet.name};
                }
            }
        }
    }
    std::vector<std::string> topics;
    topics.reserve(config.packets_by_topic.size());
    for (const auto& [topic, name] : config.packets_by_topic) {
        topics.push_back(topic);
    }
    transport.subscribe(topics);
}

/// Gives the transport, which is null if the link cannot have one.
std::shared_ptr<TransportConfig> read_layers(LinkConfig& config, targets::Plugin& plugin) {
    const targets::Interface& interface = *config.interface;
    const LineWords line{interface.words, interface.where};
    std::shared_ptr<TransportConfig> transport = names_own_interface(interface) ? nullptr : read_transport(line);
    if (transport && !transport->protocol.empty()) {
        config.protocols.push_back({.where = interface.where, .words = transport->protocol});
    }
    config.protocols.insert(config.protocols.end(), interface.protocols.begin(), interface.protocols.end());
    direct_frame_lines(config);
    const bool has_code = has_own_code(config);
    if ((has_code && plugin.code) || (transport && transport->takes_secrets())) {
        read_secrets(config);
    }
    if (has_code && plugin.code) {
        if (config.obstacle.empty()) {
            try_protocols(config, read_link_code(config, transport, plugin), plugin);
        }
        return transport;
    }
    plugin.has_unrun_code = plugin.has_unrun_code || has_code;
    if (!transport) {
        config.obstacle = fmt::format("groundgate cannot run the interface '{}'", line[0]);
    }
    if (names_program(config)) {
        config.obstacle = "a PROGRAM runs only with --allow-plugin-code";
    } else {
        try_protocols(config, config.protocols, plugin);
    }
    return transport;
}

LinkConfig read_link_config(const targets::Interface& interface, bool is_router, targets::Plugin& plugin) {
    LinkConfig config;
    config.interface = std::make_shared<const targets::Interface>(interface);
    config.is_router = is_router;
    config.options = interface.options;
    std::shared_ptr<TransportConfig> transport = read_layers(config, plugin);
    transport = transport ? transport : no_transport();
    config.transport = transport;
    if (!config.obstacle.empty()) {
        config.code.reset();
        plugin.warnings.add(interface.where, "{} will not start: {}", interface.name, config.obstacle);
        return config;
    }
    read_options(config, *transport, *plugin.catalog, plugin.warnings);
    const std::string problem = failure_from([&] {
        transport->check_options();
        if (transport->traits.has_topics) {
            read_topics(config, *transport, plugin);
        }
    });
    if (!problem.empty()) {
        throw ConfigError(interface.where, "{}", problem);
    }
    read_space_link(config, plugin.warnings);
    const auto has_telemetry = [&plugin](const targets::MappedTarget& target) {
        return plugin.catalog->find(target.name)->telemetry.size() > 0;
    };
    const bool reads_packets = is_router || std::ranges::any_of(interface.telemetry_targets, has_telemetry);
    if (transport->read_from && reads_packets && !config.code && !transport->traits.keeps_boundaries &&
        std::ranges::none_of(config.protocols, &targets::ProtocolLine::reads)) {
        plugin.warnings.add(interface.where, "{} has no protocol, so each read is a packet, however {} cuts the stream",
                            interface.name, transport->traits.stream_name);
    }
    return config;
}

std::string version_of_layouts(const targets::Catalog& catalog) {
    std::size_t hash = 0;
    for (const targets::Target& target : catalog.targets()) {
        for (const targets::PacketList* packets : {&target.telemetry, &target.commands}) {
            for (const targets::Packet& packet : *packets) {
                hash = std::hash<std::string>()(std::to_string(hash) + accessors::to_json(definition_to_json(packet)));
            }
        }
    }
    return std::to_string(hash);
}

}  // namespace

std::string LinkConfig::signature() const {
    const targets::Interface& block = *interface;
    std::string text =
        fmt::format("{}\n{} {} {} {} {}", accessors::join(block.words, "\t"), block.connect_on_startup,
                    block.auto_reconnect, block.disable_disconnect, block.log_stream, block.reconnect_delay);
    for (const auto* mapped : {&block.telemetry_targets, &block.command_targets}) {
        text += '\n';
        for (const targets::MappedTarget& target : *mapped) {
            text += fmt::format("{} {}\t", target.name, target.enabled);
        }
    }
    for (const targets::ProtocolLine& line : block.protocols) {
        text += fmt::format("\n{} {} {}", line.reads, line.writes, accessors::join(line.words, "\t"));
    }
    for (const targets::OptionLine& option : options) {
        text += fmt::format("\n{} {}", option.name, accessors::join(option.values, "\t"));
    }
    for (const auto& [topic, name] : packets_by_topic) {
        text += fmt::format("\n{}\t{} {}", topic, name.target, name.packet);
    }
    if (code) {
        for (const auto& [name, value] : code->environment) {
            text += fmt::format("\n{}={}", name, value);
        }
        text += fmt::format("\n{} {} {}", code->plugin->fingerprint, code->program_version, layouts_version);
    }
    return text;
}

protocols::ProtocolStack LinkConfig::make_stack(const protocols::Definitions& definitions) const {
    return make_stack(definitions, protocols);
}

protocols::ProtocolStack LinkConfig::make_stack(const protocols::Definitions& definitions,
                                                const std::vector<targets::ProtocolLine>& lines) const {
    using enum protocols::Direction;
    protocols::ProtocolStack stack;
    for (const targets::ProtocolLine& line : lines) {
        if (protocols::is_space_link_layer(line.words.front()) && !is_space_link_line(line, *interface)) {
            throw protocols::UnsupportedProtocol(
                fmt::format("groundgate cannot run the protocol '{}'", line.words.front()));
        }
        try {
            stack.add(protocols::make_protocol(line.words, definitions), !line.writes ? read
                                                                         : line.reads ? read_write
                                                                                      : write);
        } catch (const protocols::UnsupportedProtocol&) {
            throw;
        } catch (const protocols::UnknownProtocol& error) {
            // On the INTERFACE line, a plugin's own protocol goes by such a short name too.
            if (interface->has_own_protocol) {
                throw protocols::UnsupportedProtocol(
                    fmt::format("groundgate cannot run the protocol '{}'", line.words.front()));
            }
            throw ConfigError(line.where, "{}", error.what());
        } catch (const protocols::ProtocolError& error) {
            throw ConfigError(line.where, "{}", error.what());
        }
    }
    return stack;
}

std::unique_ptr<Session> LinkConfig::make_session(const protocols::Definitions& definitions) const {
    if (uplink) {
        return std::make_unique<UplinkSession>(*this, definitions);
    }
    return query_rules ? std::make_unique<QuerySession>(*query_rules) : std::make_unique<Session>();
}

const targets::MappedTarget* find_mapped(const std::vector<targets::MappedTarget>& mapped, std::string_view target) {
    const auto found = std::ranges::find(mapped, target, &targets::MappedTarget::name);
    return found != mapped.end() ? &*found : nullptr;
}

std::vector<LinkConfig> read_link_configs(targets::Plugin& plugin) {
    std::vector<LinkConfig> configs;
    for (const bool is_router : {false, true}) {
        for (const targets::Interface& interface : is_router ? plugin.routers : plugin.interfaces) {
            configs.push_back(read_link_config(interface, is_router, plugin));
        }
    }
    check_clcw_links(configs);
    std::string layouts;
    for (LinkConfig& config : configs) {
        if (config.code && config.code->program.empty()) {
            layouts = layouts.empty() ? version_of_layouts(*plugin.catalog) : layouts;
            config.layouts_version = layouts;
        }
    }
    return configs;
}

}  // namespace groundgate::gateway
