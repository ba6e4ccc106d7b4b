#include "targets/language/plugin_file.hpp"

#include <algorithm>
#include <array>

#include "accessors/text.hpp"
#include "targets/language/keyword.hpp"
#include "targets/language/list_index.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/templates.hpp"

namespace groundgate::targets {
namespace {

using accessors::to_upper;

enum class Block { none, target, interface, router, passed_over };

struct PluginContext {
    PluginFile& file;
    Warnings& warnings;
    bool has_cosmos4_names = false;
    Block block = Block::none;

    std::vector<std::string> passed_over;
    SourceLocation first_passed_over;
    ListIndex lists;

    Interface& interface(const Statement& statement) const {
        if (block != Block::interface && block != Block::router) {
            throw ConfigError(statement.where, "{} must follow an INTERFACE or ROUTER line", statement.keyword);
        }
        return (block == Block::router ? file.routers : file.interfaces).back();
    }

    void pass_over(const Statement& statement) {
        first_passed_over = passed_over.empty() ? statement.where : first_passed_over;
        if (std::ranges::count(passed_over, statement.keyword) == 0) {
            passed_over.push_back(statement.keyword);
        }
    }
};

void start_target(const Statement& statement, PluginContext& context) {
    const std::string name = name_arg(statement, 1, "target", context.has_cosmos4_names);
    if (name == unknown_name ||
        context.lists.find("targets", context.file.targets, name, &TargetLine::name) != nullptr) {
        throw ConfigError(statement.where, "there is already a target {}", name);
    }
    context.file.targets.push_back({.where = statement.where, .folder_name = statement.arg(0), .name = name});
    context.block = Block::target;
}

void start_interface(const Statement& statement, PluginContext& context) {
    const std::string name = name_arg(statement, 0, "interface", context.has_cosmos4_names);
    const bool is_router = statement.keyword == "ROUTER";
    if (context.lists.find("interfaces", context.file.interfaces, name, &Interface::name) != nullptr ||
        context.lists.find("routers", context.file.routers, name, &Interface::name) != nullptr) {
        throw ConfigError(statement.where, "there is already an interface or a router {}", name);
    }
    (is_router ? context.file.routers : context.file.interfaces)
        .push_back({.name = name, .where = statement.where, .words = statement.args_from(1)});
    context.block = is_router ? Block::router : Block::interface;
}

void pass_over_block(const Statement& statement, PluginContext& context) {
    context.pass_over(statement);
    const std::size_t name = statement.keyword == "MICROSERVICE" || statement.keyword == "TOOL" ? 1 : 0;
    context.warnings.left_out.push_back({LeftOut::Kind::other,
                                         fmt::format("{} {}", statement.keyword, statement.arg_or_empty(name)),
                                         statement.where, "only COSMOS can run it"});
    context.block = Block::passed_over;
}

void disable_templates(const Statement& statement, PluginContext& context) {
    if (context.block == Block::target) {
        context.file.targets.back().without_templates =
            statement.args.empty() ? std::vector<std::string>{"."} : statement.args_from(0);
    }
}

void map_target(const Statement& statement, PluginContext& context) {
    Interface& interface = context.interface(statement);
    const MappedTarget target{.name = to_upper(statement.arg(0)),
                              .where = statement.where,
                              .enabled = statement.args.size() < 2 ||
                                         choice_arg(statement, 1, "initial state", {"ENABLED", "DISABLED"}) == 0};
    const auto add_to = [&](std::vector<MappedTarget>& mapped, std::string_view way) {
        const std::string key = fmt::format("{} of {}", way, interface.name);
        context.lists.find_or_add(key, mapped, target.name, &MappedTarget::name) = target;
    };
    if (statement.keyword != "MAP_CMD_TARGET") {
        add_to(interface.telemetry_targets, "telemetry");
    }
    if (statement.keyword != "MAP_TLM_TARGET") {
        add_to(interface.command_targets, "commands");
    }
}

void add_protocol(const Statement& statement, PluginContext& context) {
    const std::size_t direction = choice_arg(statement, 0, "direction", {"READ", "WRITE", "READ_WRITE"});
    context.interface(statement).protocols.push_back(
        {.where = statement.where, .reads = direction != 1, .writes = direction != 0, .words = statement.args_from(1)});
}

void add_option(const Statement& statement, PluginContext& context) {
    Interface& interface = context.interface(statement);
    interface.options.push_back(
        {.where = statement.where, .name = to_upper(statement.arg(0)), .values = statement.args_from(1)});
    if (interface.options.back().name == "ROOT_CONTAINER") {
        for (const std::string& root : interface.options.back().values) {
            interface.root_containers.push_back(to_upper(root));
        }
    }
}

void add_secret(const Statement& statement, PluginContext& context) {
    context.interface(statement).secrets.push_back({.where = statement.where,
                                                    .is_file = to_upper(statement.arg(0)) == "FILE",
                                                    .name = statement.arg(1),
                                                    .place = statement.arg(2),
                                                    .option = to_upper(statement.arg_or_empty(3))});
}

void set_environment(const Statement& statement, PluginContext& context) {
    context.interface(statement).environment[statement.arg(0)] = statement.arg(1);
}

template <bool Interface::* Flag, bool Setting>
void set_flag(const Statement& statement, PluginContext& context) {
    context.interface(statement).*Flag = Setting;
}

void set_reconnect_delay(const Statement& statement, PluginContext& context) {
    constexpr double longest = 86400;
    const double seconds = float_arg(statement, 0, "delay");
    if (seconds < 0 || seconds > longest) {
        throw ConfigError(statement.where, "the delay must be 0 to {} seconds", longest);
    }
    context.interface(statement).reconnect_delay = seconds;
}

void set_stored_limits(const Statement& statement, PluginContext& context) {
    if (context.block != Block::target) {
        throw ConfigError(statement.where, "STORED_LIMITS_MODE must follow a TARGET line");
    }
    context.file.targets.back().stored_limits =
        static_cast<StoredLimits>(choice_arg(statement, 0, "mode", stored_limits_names));
}

/// COSMOS keeps each shard in a Redis of its own. What we install names no shard, so its tools look in shard 0.
void check_db_shard(const Statement& statement, PluginContext& context) {
    if (context.block == Block::none) {
        throw ConfigError(statement.where, "DB_SHARD must follow a TARGET, INTERFACE or ROUTER line");
    }
    if (const std::int64_t shard = integer_arg(statement, 0, "shard"); shard != 0) {
        context.warnings.add(
            statement.where,
            "DB_SHARD {} is not followed: {} is published to the one Redis of --redis, as shard 0; "
            "point --redis at COSMOS's shard 0, and remove this line",
            shard,
            context.block == Block::target ? context.file.targets.back().name : context.interface(statement).name);
    }
}

constexpr auto top_level_keywords = std::to_array<Keyword<PluginContext>>({
    {"VARIABLE", "<name> <value...>", 2, any_number, nullptr},
    {"VARIABLE_DESCRIPTION", "<text>", 1, any_number, nullptr},
    {"VARIABLE_STATE", "<label> [value]", 1, 2, nullptr},
    {"NEEDS_DEPENDENCIES", "", 0, 0,
     [](const Statement& statement, PluginContext& context) { context.pass_over(statement); }},
    {"TARGET", "<folder> <name>", 2, 2, start_target},
    {"INTERFACE", "<name> <class> [arguments...]", 2, any_number, start_interface},
    {"ROUTER", "<name> <class> [arguments...]", 2, any_number, start_interface},
    {"MICROSERVICE", "", 0, any_number, pass_over_block},
    {"TOOL", "", 0, any_number, pass_over_block},
    {"WIDGET", "", 0, any_number, pass_over_block},
    {"SCRIPT_ENGINE", "", 0, any_number, pass_over_block},
});

constexpr auto modifiers = std::to_array<Keyword<PluginContext>>({
    {"DISABLE_ERB", "[patterns...]", 0, any_number, disable_templates},
    {"MAP_TARGET", "<name> [ENABLED|DISABLED]", 1, 2, map_target},
    {"MAP_CMD_TARGET", "<name> [ENABLED|DISABLED]", 1, 2, map_target},
    {"MAP_TLM_TARGET", "<name> [ENABLED|DISABLED]", 1, 2, map_target},
    {"PROTOCOL", "<READ|WRITE|READ_WRITE> <class> [arguments...]", 2, any_number, add_protocol},
    {"OPTION", "<name> <values...>", 2, any_number, add_option},
    {"DONT_CONNECT", "", 0, 0, set_flag<&Interface::connect_on_startup, false>},
    {"DONT_RECONNECT", "", 0, 0, set_flag<&Interface::auto_reconnect, false>},
    {"DISABLE_DISCONNECT", "", 0, 0, set_flag<&Interface::disable_disconnect, true>},
    {"RECONNECT_DELAY", "<seconds>", 1, 1, set_reconnect_delay},
    {"LOG_STREAM", "", 0, any_number, set_flag<&Interface::log_stream, true>},
    {"LOG_RAW", "", 0, any_number, set_flag<&Interface::log_stream, true>},
    {"DB_SHARD", "<number>", 1, 1, check_db_shard},
    {"STORED_LIMITS_MODE", "<PROCESS|LOG|DISABLE>", 1, 1, set_stored_limits},
});

/// Applies SECRET and ENV under an INTERFACE or a ROUTER. Anywhere else, or with other arguments, it returns false, and
/// they are ignored as deployment settings.
bool apply_link_setting(const Statement& statement, PluginContext& context) {
    const bool is_secret = statement.keyword == "SECRET" && statement.args.size() >= 3;
    if ((context.block != Block::interface && context.block != Block::router) ||
        (!is_secret && (statement.keyword != "ENV" || statement.args.size() != 2))) {
        return false;
    }
    is_secret ? add_secret(statement, context) : set_environment(statement, context);
    return true;
}

/// How COSMOS stores and deploys a target or an interface. None of it bears on packets.
bool is_deployment_setting(std::string_view keyword) {
    constexpr auto names = std::to_array<std::string_view>({"BUFFER_DEPTH",
                                                            "LOG_CYCLE_TIME",
                                                            "LOG_CYCLE_SIZE",
                                                            "LOG_RETAIN_TIME",
                                                            "DECOM_RETAIN_TIME",
                                                            "DECOM_FLUSH_PERIOD",
                                                            "CLEANUP_POLL_TIME",
                                                            "TARGET_MICROSERVICE",
                                                            "PACKET",
                                                            "SHARD",

                                                            "DONT_LOG",
                                                            "LOG",
                                                            "LOG_STORED",
                                                            "SECRET",
                                                            "ENV",
                                                            "PORT",
                                                            "WORK_DIR",
                                                            "CMD",
                                                            "CONTAINER",
                                                            "ROUTE_PREFIX"});
    keyword.remove_prefix(keyword.starts_with("CMD_") || keyword.starts_with("TLM_") ? 4 : 0);
    return std::ranges::count(names, keyword) > 0 || keyword.starts_with("DECOM_LOG_") ||
           keyword.starts_with("REDUCED_") || keyword.starts_with("REDUCER_") || keyword.starts_with("BRIDGE");
}

}  // namespace

Variables read_variables(const std::filesystem::path& path, const Variables& overrides) {
    Variables variables;
    Warnings repeated_later;
    StatementReader reader(read_without_templates(path), repeated_later);
    while (const auto statement = reader.next()) {
        if (statement->keyword == "VARIABLE" && statement->args.size() >= 2) {
            variables[statement->arg(0)] = accessors::join(statement->args_from(1), " ");
        }
    }
    variables.try_emplace("scope", "DEFAULT");
    for (const auto& [name, value] : overrides) {
        if (!variables.contains(name)) {
            throw ConfigError(SourceLocation::of_file(path.string()), "{}", unknown_variable(name, variables));
        }
        variables[name] = value;
    }

    return variables;
}

PluginFile read_plugin_file(RenderedText text, Warnings& warnings) {
    const SourceLocation whole_file = text.files.front();
    return read_plugin_statements(StatementReader(std::move(text), warnings).rest(), whole_file, false, warnings);
}

PluginFile read_plugin_statements(std::span<const Statement> statements, const SourceLocation& whole_file,
                                  bool has_cosmos4_names, Warnings& warnings, std::vector<TargetLine> targets) {
    PluginFile file{.targets = std::move(targets)};
    PluginContext context{.file = file, .warnings = warnings, .has_cosmos4_names = has_cosmos4_names};
    for (const Statement& statement : statements) {
        if (apply_keyword(top_level_keywords, statement, context) || context.block == Block::passed_over ||
            apply_keyword(modifiers, statement, context) || apply_link_setting(statement, context)) {
            continue;
        }
        if (context.block == Block::none || !is_deployment_setting(statement.keyword)) {
            refuse_unknown_keyword(statement, top_level_keywords, modifiers);
        }
        context.pass_over(statement);
    }
    if (!context.passed_over.empty()) {
        warnings.add(context.first_passed_over,
                     "note: these only say how COSMOS deploys a plugin, and are passed over: {}",
                     accessors::join(context.passed_over, ", "));
    }
    if (file.targets.empty()) {
        warnings.add(whole_file, "there is no TARGET");
    }
    return file;
}

}  // namespace groundgate::targets
