#include "gateway/links/link_code.hpp"

#include <algorithm>

#include "accessors/text.hpp"
#include "gateway/hosts/language_hosts.hpp"
#include "gateway/hosts/packet_calls.hpp"
#include "gateway/links/link_options.hpp"
#include "gateway/links/space_link_config.hpp"
#include "gateway/transports/registry.hpp"
#include "protocols/registry.hpp"
#include "targets/language/code_folders.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Array;
using accessors::class_key;
using accessors::Object;
using accessors::Value;
using targets::ProtocolLine;

bool is_program(const std::vector<std::string>& words) {
    return accessors::equal_ignoring_case(words.front(), "PROGRAM");
}

bool is_program_line(const ProtocolLine& line) {
    return is_program(line.words);
}

bool is_simulated(const targets::Interface& interface) {
    return class_key(interface.words.front()) == "SIMULATEDTARGETINTERFACE" && interface.words.size() > 1 &&
           interface.own_files.contains(interface.words[1]);
}

bool is_own_class(const ProtocolLine& line, const targets::Interface& interface) {
    return interface.own_files.contains(line.words.front()) && !protocols::is_built_in(line.words.front());
}

Array texts(const std::vector<std::string>& words) {
    return {words.begin(), words.end()};
}

std::vector<std::string> names_of(const std::vector<targets::MappedTarget>& mapped) {
    std::vector<std::string> names(mapped.size());
    std::ranges::transform(mapped, names.begin(), &targets::MappedTarget::name);
    return names;
}

/// For code that reaches the instrument by itself. The link's HostedLink does all that a transport would.
class OwnTransportConfig final : public TransportConfig {
public:
    explicit OwnTransportConfig(const std::string& name) { write_to = read_from = Endpoint{.host = name}; }

    std::unique_ptr<Transport> make(TransportParts /*parts*/) const override { return nullptr; }
};

Value start_of(const LinkConfig& config, const targets::PluginCode& plugin) {
    const targets::Interface& interface = *config.interface;
    std::vector<std::string> all = names_of(interface.telemetry_targets);
    for (const std::string& name : names_of(interface.command_targets)) {
        if (std::ranges::count(all, name) == 0) {
            all.push_back(name);
        }
    }
    Array options;
    for (const targets::OptionLine& option : config.options) {
        options.emplace_back(Array{option.name, texts(option.values)});
    }
    Object secrets;
    for (const targets::SecretLine& secret : interface.secrets) {
        secrets.push_back({secret.name, secret.is_file
                                            ? Object{{"file", std::filesystem::absolute(secret.place).string()}}
                                            : Object{{"variable", secret.place}}});
    }
    Value start = start_call(plugin, all);
    start.member("link") = Object{{"name", interface.name},
                                  {"router", config.is_router},
                                  {"targets", texts(all)},
                                  {"telemetry_targets", texts(names_of(interface.telemetry_targets))},
                                  {"command_targets", texts(names_of(interface.command_targets))},
                                  {"options", std::move(options)},
                                  {"secrets", std::move(secrets)}};
    return start;
}

void read_program(LinkConfig& config, LinkCode& code) {
    const targets::Interface& interface = *config.interface;
    std::vector<ProtocolLine>& lines = config.protocols;
    code.is_transport = is_program(interface.words);
    const auto own = code.is_transport ? lines.end() : std::ranges::find_if(lines, is_program_line);
    const std::vector<std::string>& words = code.is_transport ? interface.words : own->words;
    if (words.size() < 2) {
        throw targets::ConfigError(code.is_transport ? interface.where : own->where,
                                   "write PROGRAM <program> [arguments...]");
    }
    const auto has_code = [&interface](const ProtocolLine& line) {
        return is_program_line(line) || is_own_class(line, interface);
    };
    if (std::ranges::count_if(lines, has_code) + (names_own_interface(interface) ? 1 : 0) > 1) {
        throw std::runtime_error("a link with a PROGRAM can have no other code of its own");
    }
    code.program.assign(words.begin() + 1, words.end());
    code.name = words[1];
    code.program_version = targets::version_of_file(code.plugin->root / code.name);
    code.start = Object{{"call", "start"}, {"version", host_protocol_version}, {"link", Value(code.start["link"])}};
    code.reads = code.is_transport || own->reads;
    code.writes = code.is_transport || own->writes;
    code.inner_protocols.assign(code.is_transport ? lines.begin() : own + 1, lines.end());
    lines.erase(code.is_transport ? lines.begin() : own, lines.end());
}

void choose_language(const LinkConfig& config, LinkCode& code) {
    const targets::Interface& interface = *config.interface;
    std::vector<std::string> names;
    if (names_own_interface(interface)) {
        names.push_back(interface.words[is_simulated(interface) ? 1 : 0]);
    }
    for (const ProtocolLine& line : config.protocols) {
        if (is_own_class(line, interface)) {
            names.push_back(line.words.front());
        }
    }
    code.name = names.front();
    code.language = language_of(interface.own_files.at(code.name));
    for (const std::string& name : names) {
        if (language_of(interface.own_files.at(name)) != code.language) {
            throw std::runtime_error(fmt::format("{} and {} are not in one language", code.name, name));
        }
    }
}

/// The hosts have no stand-ins for the protocols of a space link, so the gateway runs those itself. Those on the wire's
/// side of the plugin's classes stay in `config.protocols`, and those on the packets' side go to `inner`, each with any
/// built-in protocols that lie further from the classes. Returns the lines that are left for the host.
std::vector<ProtocolLine> keep_space_link_layers(LinkConfig& config, std::vector<ProtocolLine>& inner) {
    const targets::Interface& interface = *config.interface;
    const auto is_own = [&interface](const ProtocolLine& line) { return is_own_class(line, interface); };
    const auto is_layer = [&interface](const ProtocolLine& line) { return is_space_link_line(line, interface); };
    std::vector<ProtocolLine> lines = std::exchange(config.protocols, {});
    const auto after_own = std::ranges::find_if(lines.rbegin(), lines.rend(), is_own).base();
    const auto first_inner = std::ranges::find_if(after_own, lines.end(), is_layer);
    inner.assign(first_inner, lines.end());
    lines.erase(first_inner, lines.end());
    if (!names_own_interface(interface)) {
        const auto outer_end =
            std::find_if(std::make_reverse_iterator(std::ranges::find_if(lines, is_own)), lines.rend(), is_layer)
                .base();
        config.protocols.assign(lines.begin(), outer_end);
        lines.erase(lines.begin(), outer_end);
    }
    if (const auto layer = std::ranges::find_if(lines, is_layer); layer != lines.end()) {
        throw std::runtime_error(layer->words.front() + " cannot run between two classes of the plugin's own");
    }
    return lines;
}

/// The host runs the protocols, and has the gateway do the work of those that are built in.
void list_classes(LinkConfig& config, LinkCode& code) {
    const targets::Interface& interface = *config.interface;
    Array lines;
    for (const ProtocolLine& line : keep_space_link_layers(config, code.inner_protocols)) {
        // A sequence count is taken when the command is released, so that the journal has it.
        if (class_key(line.words.front()).starts_with("CCSDSSEQUENCE") && !is_own_class(line, interface)) {
            code.inner_protocols.push_back(line);
        } else {
            lines.emplace_back(Object{{"words", texts(line.words)}, {"reads", line.reads}, {"writes", line.writes}});
        }
    }
    Object files;
    for (const auto& [word, file] : interface.own_files) {
        if (!protocols::is_built_in(word) && !is_built_in_transport(word)) {
            files.push_back({word, file});
        }
    }
    Value& link = code.start.member("link");
    link.member("interface") = names_own_interface(interface) ? Value(texts(interface.words)) : Value();
    link.member("protocols") = std::move(lines);
    link.member("files") = std::move(files);
}

Value ask_for_description(const LinkCode& code, const targets::Catalog& catalog) {
    Value start = code.start;
    start.member("purpose") = "describe";
    Host host(launch_of(code, "DEFAULT"), std::make_shared<HostStatus>("", [](Level, const std::string&) {}),
              [&](const Value& call) {
                  host.answer(call["id"], answer_from([&] { return answer_about_packets(call, &catalog); }));
              });
    std::optional<Value> answer;
    host.call(std::move(start), {host_load_time}, [&answer](const Value& own) { answer = own; });
    host.exchange_until([&answer] { return answer.has_value(); });
    if (const std::string problem = answer ? error_in(*answer) : host.failure(); !problem.empty() || !answer) {
        throw std::runtime_error(problem);
    }
    return (*answer)["value"];
}

std::vector<ProtocolLine> read_classes(LinkConfig& config, LinkCode& code, std::shared_ptr<TransportConfig>& transport,
                                       const targets::Catalog& catalog) {
    const targets::SourceLocation& where = config.interface->where;
    choose_language(config, code);
    list_classes(config, code);
    const Value description = ask_for_description(code, catalog);
    if (const std::vector<std::string> words = words_in(description["transport"]); !transport && !words.empty()) {
        transport = read_transport({words, where});
        for (const auto& [name, values] : transport ? description["options"].members() : Object()) {
            transport->read_option(name, {words_in(values), where});
        }
    }
    code.is_transport = !transport;
    std::vector<ProtocolLine> built_in;
    for (const Value& words : description["built_in"].elements()) {
        built_in.push_back({.where = where, .words = words_in(words)});
    }
    return built_in;
}

}  // namespace

bool names_own_interface(const targets::Interface& interface) {
    const std::string& name = interface.words.front();
    return is_program(interface.words) || is_simulated(interface) ||
           (interface.own_files.contains(name) && !is_built_in_transport(name));
}

bool names_program(const LinkConfig& config) {
    return is_program(config.interface->words) || std::ranges::any_of(config.protocols, is_program_line);
}

bool has_own_code(const LinkConfig& config) {
    const targets::Interface& interface = *config.interface;
    return names_own_interface(interface) ||
           (is_built_in_transport(interface.words.front()) &&
            std::ranges::any_of(config.protocols, [&interface](const ProtocolLine& line) {
                return is_program_line(line) || is_own_class(line, interface);
            }));
}

std::vector<ProtocolLine> read_link_code(LinkConfig& config, std::shared_ptr<TransportConfig>& transport,
                                         targets::Plugin& plugin) {
    const auto code =
        std::make_shared<LinkCode>(LinkCode{.plugin = plugin.code, .environment = secret_variables(*config.interface)});
    code->environment.insert(config.interface->environment.begin(), config.interface->environment.end());
    code->start = start_of(config, *plugin.code);
    std::vector<ProtocolLine> built_in;
    try {
        if (names_program(config)) {
            read_program(config, *code);
        } else {
            built_in = read_classes(config, *code, transport, *plugin.catalog);
        }
    } catch (const targets::ConfigError&) {
        throw;
    } catch (const std::runtime_error& error) {
        config.obstacle = error.what();
        return {};
    }
    if (code->is_transport) {
        transport = std::make_shared<OwnTransportConfig>(code->name);
    }
    config.code = code;
    built_in.insert(built_in.end(), config.protocols.begin(), config.protocols.end());
    built_in.insert(built_in.end(), code->inner_protocols.begin(), code->inner_protocols.end());
    return built_in;
}

Launch launch_of(const LinkCode& code, const std::string& scope) {
    Launch launch = code.program.empty() ? host_launch(code.language, *code.plugin, scope)
                                         : Launch{.words = code.program, .folder = code.plugin->root};
    launch.environment.insert(code.environment.begin(), code.environment.end());
    return launch;
}

}  // namespace groundgate::gateway
