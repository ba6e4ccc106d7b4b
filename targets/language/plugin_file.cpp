#include "targets/language/plugin_file.hpp"

#include <algorithm>
#include <array>

#include "accessors/text.hpp"
#include "targets/language/keyword.hpp"
#include "targets/language/literals.hpp"

namespace groundgate::targets {
namespace {

using accessors::to_upper;

enum class Block { none, target, interface, passed_over };

struct Context {
    PluginFile& file;
    Warnings& warnings;
    Block block = Block::none;

    Interface& interface(const Statement& statement) const {
        if (block != Block::interface) {
            throw ConfigError(statement.where, "{} must follow an INTERFACE line", statement.keyword);
        }
        return file.interfaces.back();
    }
};

void start_target(const Statement& statement, Context& context) {
    const std::string name = name_arg(statement, 1, "target");
    if (name == unknown_name || std::ranges::count(context.file.targets, name, &TargetLine::name) > 0) {
        throw ConfigError(statement.where, "there is already a target {}", name);
    }
    context.file.targets.push_back({.where = statement.where, .folder_name = statement.arg(0), .name = name});
    context.block = Block::target;
}

void start_interface(const Statement& statement, Context& context) {
    const std::string name = name_arg(statement, 0, "interface");
    if (std::ranges::count(context.file.interfaces, name, &Interface::name) > 0) {
        throw ConfigError(statement.where, "there is already an interface {}", name);
    }
    context.file.interfaces.push_back({.name = name, .where = statement.where, .words = statement.args_from(1)});
    context.block = Block::interface;
}

void pass_over_block(const Statement& statement, Context& context) {
    context.warnings.add(statement.where, "{} is not supported, and its block is passed over", statement.keyword);
    context.block = Block::passed_over;
}

void disable_templates(const Statement& statement, Context& context) {
    if (context.block == Block::target && statement.args.empty()) {
        context.file.targets.back().uses_templates = false;
    }
}

void map_target(const Statement& statement, Context& context) {
    Interface& interface = context.interface(statement);
    const MappedTarget target{.name = to_upper(statement.arg(0)),
                              .where = statement.where,
                              .enabled = statement.args.size() < 2 ||
                                         choice_arg(statement, 1, "initial state", {"ENABLED", "DISABLED"}) == 0};
    const auto add_to = [&target](std::vector<MappedTarget>& mapped) {
        const auto earlier = std::ranges::find(mapped, target.name, &MappedTarget::name);
        (earlier != mapped.end() ? *earlier : mapped.emplace_back()) = target;
    };
    if (statement.keyword != "MAP_CMD_TARGET") {
        add_to(interface.telemetry_targets);
    }
    if (statement.keyword != "MAP_TLM_TARGET") {
        add_to(interface.command_targets);
    }
}

void add_protocol(const Statement& statement, Context& context) {
    const std::size_t direction = choice_arg(statement, 0, "direction", {"READ", "WRITE", "READ_WRITE"});
    context.interface(statement).protocols.push_back(
        {.where = statement.where, .reads = direction != 1, .writes = direction != 0, .words = statement.args_from(1)});
}

void add_option(const Statement& statement, Context& context) {
    context.interface(statement).options.push_back(
        {.where = statement.where, .name = to_upper(statement.arg(0)), .values = statement.args_from(1)});
}

template <bool Interface::* Flag, bool Setting>
void set_flag(const Statement& statement, Context& context) {
    context.interface(statement).*Flag = Setting;
}

void set_reconnect_delay(const Statement& statement, Context& context) {
    constexpr double longest = 86400;
    const double seconds = float_arg(statement, 0, "delay");
    if (seconds < 0 || seconds > longest) {
        throw ConfigError(statement.where, "the delay must be 0 to {} seconds", longest);
    }
    context.interface(statement).reconnect_delay = seconds;
}

void set_stored_limits(const Statement& statement, Context& context) {
    if (context.block != Block::target) {
        throw ConfigError(statement.where, "STORED_LIMITS_MODE must follow a TARGET line");
    }
    context.file.targets.back().stored_limits =
        static_cast<StoredLimits>(choice_arg(statement, 0, "mode", stored_limits_names));
}

constexpr auto top_level_keywords = std::to_array<Keyword<Context>>({
    {"VARIABLE", "<name> <value...>", 2, any_number, nullptr},
    {"VARIABLE_DESCRIPTION", "<text>", 1, any_number, nullptr},
    {"VARIABLE_STATE", "<label> [value]", 1, 2, nullptr},
    {"NEEDS_DEPENDENCIES", "", 0, 0, nullptr},
    {"TARGET", "<folder> <name>", 2, 2, start_target},
    {"INTERFACE", "<name> <class> [arguments...]", 2, any_number, start_interface},
    {"ROUTER", "", 0, any_number, pass_over_block},
    {"MICROSERVICE", "", 0, any_number, pass_over_block},
    {"TOOL", "", 0, any_number, pass_over_block},
    {"WIDGET", "", 0, any_number, pass_over_block},
    {"SCRIPT_ENGINE", "", 0, any_number, pass_over_block},
});

constexpr auto modifiers = std::to_array<Keyword<Context>>({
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
    {"STORED_LIMITS_MODE", "<PROCESS|LOG|DISABLE>", 1, 1, set_stored_limits},
});

/// How COSMOS stores and deploys a target or an interface. None of it bears on packets.
bool is_deployment_setting(std::string_view keyword) {
    constexpr auto names = std::to_array<std::string_view>(
        {"BUFFER_DEPTH", "LOG_CYCLE_TIME", "LOG_CYCLE_SIZE", "LOG_RETAIN_TIME", "DECOM_RETAIN_TIME",
         "DECOM_FLUSH_PERIOD", "CLEANUP_POLL_TIME", "TARGET_MICROSERVICE", "PACKET", "SHARD", "DB_SHARD",

         "DONT_LOG", "SECRET", "ENV", "PORT", "WORK_DIR", "CMD", "CONTAINER", "ROUTE_PREFIX"});
    keyword.remove_prefix(keyword.starts_with("CMD_") || keyword.starts_with("TLM_") ? 4 : 0);
    return std::ranges::count(names, keyword) > 0 || keyword.starts_with("DECOM_LOG_") ||
           keyword.starts_with("REDUCED_") || keyword.starts_with("REDUCER_") || keyword.starts_with("BRIDGE");
}

/// Variables hold for the whole file, so they are read before anything is substituted.
Variables read_variables(const std::filesystem::path& path, const Variables& overrides) {
    Variables variables;
    Warnings repeated_later;
    StatementReader reader(path, nullptr, repeated_later);
    while (const auto statement = reader.next()) {
        if (statement->keyword == "VARIABLE" && statement->args.size() >= 2) {
            variables[statement->arg(0)] = accessors::join(statement->args_from(1), " ");
        }
    }
    variables.try_emplace("scope", "DEFAULT");
    for (const auto& [name, value] : overrides) {
        if (!variables.contains(name)) {
            refuse_unknown_variable(name, variables, SourceLocation::of_file(path.string()));
        }
        variables[name] = value;
    }

    return variables;
}

}  // namespace

PluginFile read_plugin_file(const std::filesystem::path& path, const Variables& overrides, Warnings& warnings) {
    PluginFile file{.variables = read_variables(path, overrides)};
    Context context{.file = file, .warnings = warnings};
    StatementReader reader(path, &file.variables, warnings);
    while (const auto statement = reader.next()) {
        const bool understood = apply_keyword(top_level_keywords, *statement, context) ||
                                context.block == Block::passed_over || apply_keyword(modifiers, *statement, context) ||
                                (context.block != Block::none && is_deployment_setting(statement->keyword));
        if (!understood) {
            refuse_unknown_keyword(*statement, top_level_keywords, modifiers);
        }
    }
    if (file.targets.empty()) {
        warnings.add(SourceLocation::of_file(path.string()), "there is no TARGET");
    }
    return file;
}

}  // namespace groundgate::targets
