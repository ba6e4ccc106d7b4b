#include "gateway/links/link_config.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "protocols/registry.hpp"

namespace groundgate::gateway {
namespace {

using accessors::is_nil_word;
using targets::ConfigError;
using targets::SourceLocation;

std::optional<Duration> read_seconds(const std::string& word, std::string_view what, const SourceLocation& where) {
    constexpr double longest = 1'000'000;
    if (is_nil_word(word)) {
        return std::nullopt;
    }
    const auto seconds = accessors::parse_number(word).to_double();
    if (!seconds || *seconds < 0 || *seconds > longest) {
        throw ConfigError(where, "the {} must be 0 to {} seconds or nil, not '{}'", what, longest, word);
    }
    return from_seconds(*seconds);
}

std::optional<Duration> read_timeout(const std::string& word, std::string_view what, const SourceLocation& where) {
    const auto timeout = read_seconds(word, what, where);
    if (timeout == Duration::zero()) {
        throw ConfigError(where, "a {} of 0 would drop the link at once; write nil for the default", what);
    }
    return timeout;
}

std::optional<Endpoint> read_endpoint(const std::string& host, const std::string& port, const SourceLocation& where) {
    if (is_nil_word(port)) {
        return std::nullopt;
    }
    const auto number = accessors::parse_integer(port);
    if (!number || *number < 1 || *number > 65535) {
        throw ConfigError(where, "a port must be 1 to 65535 or nil, not '{}'", port);
    }
    return Endpoint{.host = host, .port = static_cast<std::uint16_t>(*number)};
}

void read_tcp_client(LinkConfig& config) {
    const std::vector<std::string>& words = config.interface->words;
    const SourceLocation& where = config.interface->where;
    if (words.size() < 6) {
        throw ConfigError(where,
                          "too few arguments; write {} <host> <write port> <read port> <write timeout> <read timeout> "
                          "[protocol arguments...]",
                          words[0]);
    }
    config.write_to = read_endpoint(words[1], words[2], where);
    config.read_from = read_endpoint(words[1], words[3], where);
    if (!config.write_to && !config.read_from) {
        throw ConfigError(where, "the write port and the read port cannot both be nil");
    }
    config.write_timeout = read_timeout(words[4], "write timeout", where).value_or(config.write_timeout);
    config.read_timeout = read_timeout(words[5], "read timeout", where);
    if (words.size() > 6 && !is_nil_word(words[6])) {
        config.protocols.push_back({.where = where, .words = {words.begin() + 6, words.end()}});
    }
}

void read_class(LinkConfig& config) {
    const std::string& name = config.interface->words.front();
    const std::string key = accessors::class_key(name);
    if (key == "TCPIPCLIENTINTERFACE") {
        read_tcp_client(config);
        return;
    }
    const bool is_other_cosmos_class = key == "TCPIPSERVERINTERFACE" || key == "HTTPCLIENTINTERFACE";
    if (!is_other_cosmos_class && !targets::did_you_mean(key, {"TCPIPCLIENTINTERFACE"}).empty() &&
        key.starts_with("TC")) {
        throw ConfigError(config.interface->where,
                          "there is no interface '{}'; did you mean tcpip_client_interface.rb?", name);
    }
    config.obstacle = fmt::format("the interface '{}' is not supported; tcpip_client_interface.rb is", name);
}

void read_options(LinkConfig& config, targets::Warnings& warnings) {
    for (const targets::OptionLine& option : config.interface->options) {
        if (option.name == "UPDATE_INTERVAL" || option.name == "OPTIMIZE_THROUGHPUT") {
            config.update_interval = read_seconds(option.values.front(), "interval", option.where);
        } else if (option.name == "COMMAND_GAP") {
            config.command_gap = read_seconds(option.values.front(), "gap", option.where).value_or(Duration{});
        } else if (option.name == "STORED_TELEMETRY") {
            const auto flag = accessors::parse_boolean(option.values.front());
            if (!flag) {
                throw ConfigError(option.where, "STORED_TELEMETRY takes TRUE or FALSE, not '{}'",
                                  option.values.front());
            }
            config.carries_stored_telemetry = *flag;
        } else if (const std::string hint = targets::did_you_mean(option.name, {"COMMAND_GAP", "STORED_TELEMETRY"});
                   !hint.empty()) {
            // Running without a safeguard that was asked for is worse than not running.
            throw ConfigError(option.where, "there is no option {}{}", option.name, hint);
        } else if (option.name != "SYNC_PACKET_COUNT_DELAY_SECONDS") {  // Counts are always current.
            warnings.add(option.where, "the option {} is not supported, and has no effect{}", option.name,
                         targets::did_you_mean(option.name, {"UPDATE_INTERVAL", "OPTIMIZE_THROUGHPUT"}));
        }
    }
}

}  // namespace

std::string LinkConfig::address() const {
    if (write_to && read_from && !shares_socket()) {
        return fmt::format("{} (commands) and {} (telemetry)", write_to->text(), read_from->port);
    }
    return read_from ? read_from->text() : write_to ? write_to->text() : "";
}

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
    for (const targets::OptionLine& option : block.options) {
        text += fmt::format("\n{} {}", option.name, accessors::join(option.values, "\t"));
    }
    return text;
}

protocols::ProtocolStack LinkConfig::make_stack() const {
    using enum protocols::Direction;
    protocols::ProtocolStack stack;
    for (const targets::ProtocolLine& line : protocols) {
        try {
            stack.add(protocols::make_protocol(line.words), !line.writes ? read : line.reads ? read_write : write);
        } catch (const protocols::UnsupportedProtocol&) {
            throw;
        } catch (const protocols::ProtocolError& error) {
            throw ConfigError(line.where, "{}", error.what());
        }
    }
    return stack;
}

std::vector<LinkConfig> read_link_configs(targets::Plugin& plugin) {
    std::vector<LinkConfig> configs;
    for (const targets::Interface& interface : plugin.interfaces) {
        LinkConfig& config =
            configs.emplace_back(LinkConfig{.interface = std::make_shared<const targets::Interface>(interface)});
        read_class(config);
        config.protocols.insert(config.protocols.end(), interface.protocols.begin(), interface.protocols.end());
        try {
            config.make_stack();
        } catch (const protocols::UnsupportedProtocol& error) {
            config.obstacle = config.obstacle.empty() ? error.what() : config.obstacle;
        }
        if (!config.obstacle.empty()) {
            plugin.warnings.add(interface.where, "{} will not start: {}", interface.name, config.obstacle);
            continue;
        }
        read_options(config, plugin.warnings);
        if (config.read_from && std::ranges::none_of(config.protocols, &targets::ProtocolLine::reads)) {
            plugin.warnings.add(interface.where,
                                "{} has no protocol, so each read is a packet, however TCP cuts the stream",
                                interface.name);
        }
    }
    return configs;
}

}  // namespace groundgate::gateway
