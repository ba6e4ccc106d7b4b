#include "gateway/links/link_options.hpp"

#include "accessors/text.hpp"
#include "gateway/io/failure.hpp"
#include "gateway/io/file.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/commands/command_text.hpp"

namespace groundgate::gateway {
namespace {

using targets::ConfigError;

void read_automatic_command(LinkConfig& config, const LineWords& line, bool is_periodic,
                            const targets::Catalog& catalog, targets::Warnings& warnings) {
    constexpr std::chrono::milliseconds shortest_period(1);
    const std::size_t count = is_periodic ? 3 : 2;
    line.require(count, count,
                 is_periodic ? R"(OPTION PERIODIC_CMD <LOG|DONT_LOG> <seconds> "<command>")"
                             : R"(OPTION CONNECT_CMD <LOG|DONT_LOG> "<command>")");
    const AutomaticCommand automatic{.command = line.words.back(),
                                     .is_logged = line.choice(0, "the first argument", {"LOG", "DONT_LOG"}) == 0,
                                     .period = is_periodic ? line.seconds(1, "period") : std::nullopt};
    if (is_periodic && automatic.period < shortest_period) {
        throw ConfigError(line.where, "the period must be at least 0.001 seconds");
    }
    config.automatic_commands.push_back(automatic);
    try {
        const targets::CommandText text(automatic.command);
        if (build_command(catalog, text.to_request(find_command(catalog, text.target_name(), text.command_name())))
                .hazard) {
            throw targets::CommandError("it is hazardous, and nobody is there to confirm it");
        }
    } catch (const targets::CommandError& error) {
        warnings.add(line.where, "this command will be refused: {}", error.what());
    }
}

}  // namespace

std::map<std::string, std::string> secret_variables(const targets::Interface& interface) {
    std::map<std::string, std::string> variables;
    for (const targets::SecretLine& secret : interface.secrets) {
        if (!secret.is_file && secret.place.starts_with("GROUNDGATE_")) {
            throw ConfigError(secret.where, "{} is the gateway's own, and is not given to a link", secret.place);
        }
        if (const char* value = secret.is_file ? nullptr : std::getenv(secret.place.c_str())) {
            variables[secret.place] = value;
        }
    }
    return variables;
}

void read_secrets(LinkConfig& config) {
    const std::map<std::string, std::string> variables = secret_variables(*config.interface);
    for (const targets::SecretLine& secret : config.interface->secrets) {
        const bool wants_path = secret.option == "CERT" || secret.option == "KEY" || secret.option == "CA_FILE";
        std::string value;
        const std::string problem = failure_from([&] {
            if (!secret.is_file && !variables.contains(secret.place)) {
                throw std::runtime_error(fmt::format("the environment variable {} is not set", secret.place));
            }
            value = secret.is_file ? std::string(accessors::trim(read_whole_file(secret.place)))
                                   : variables.at(secret.place);
        });
        if (!problem.empty()) {
            config.obstacle = "its SECRET is missing: " + problem;
        } else if (!secret.option.empty()) {
            config.options.push_back(
                {secret.where, secret.option, {secret.is_file && wants_path ? secret.place : value}});
        }
    }
}

void read_options(LinkConfig& config, TransportConfig& transport, const targets::Catalog& catalog,
                  targets::Warnings& warnings) {
    for (const targets::OptionLine& option : config.options) {
        const std::string& name = option.name;
        const LineWords line{option.values, option.where};
        // The loader has read the root containers, and checked them against the definitions.
        if (transport.read_option(name, line) || (name == "ROOT_CONTAINER" && !config.is_router)) {
            continue;
        }
        if (name == "UPDATE_INTERVAL" || name == "OPTIMIZE_THROUGHPUT") {
            config.update_interval = line.seconds(0, "interval");
        } else if (name == "COMMAND_GAP") {
            config.command_gap = line.seconds(0, "gap").value_or(Duration{});
        } else if (name == "STORED_TELEMETRY") {
            config.carries_stored_telemetry = line.choice(0, name, {"TRUE", "FALSE"}) == 0;
        } else if ((name == "CONNECT_CMD" || name == "PERIODIC_CMD") && !config.is_router) {
            read_automatic_command(config, line, name == "PERIODIC_CMD", catalog, warnings);
        } else if (const std::string hint =
                       targets::did_you_mean(name, {"COMMAND_GAP", "STORED_TELEMETRY", "ROOT_CONTAINER"});
                   !hint.empty() && name != "ROOT_CONTAINER") {
            // Running without a safeguard that was asked for is worse than not running.
            throw ConfigError(option.where, "there is no option {}{}", name, hint);
        } else if (name != "SYNC_PACKET_COUNT_DELAY_SECONDS" && !config.code) {
            // Counts are always current, and a link's own code is given every option.
            const std::string nearest =
                targets::did_you_mean(name, {"UPDATE_INTERVAL", "OPTIMIZE_THROUGHPUT", "LISTEN_ADDRESS", "CONNECT_CMD",
                                             "PERIODIC_CMD", "FLOW_CONTROL", "DATA_BITS"});
            warnings.add(option.where, "the option {} is not supported here, and has no effect{}", name,
                         nearest.ends_with(" " + name + "?") ? "" : nearest);
            warnings.left_out.push_back({targets::LeftOut::Kind::other,
                                         fmt::format("OPTION {} of {}", name, config.name()), option.where,
                                         "it is not supported here"});
        }
    }
}

}  // namespace groundgate::gateway
