#include "targets/language/cosmos4_project.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "accessors/text.hpp"
#include "targets/language/keyword.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/plugin_loader.hpp"

namespace groundgate::targets {
namespace {

namespace fs = std::filesystem;
using accessors::to_upper;

constexpr std::string_view system_file = "system/system.txt";
constexpr std::string_view server_file = "tools/cmd_tlm_server/cmd_tlm_server.txt";

struct ProjectContext {
    PluginFiles& files;
    const Render& render;
    Warnings& warnings;
    std::vector<TargetLine> targets;
    /// Targets that may be named, though they are not loaded: SYSTEM, which COSMOS 4 always has, and any that were
    /// declared but left out.
    std::set<std::string> absent_targets{"SYSTEM"};
    bool routers_take_commands = false;

    std::vector<std::vector<Statement>> blocks;  ///< Each starts with its INTERFACE or ROUTER line.
    bool is_in_block = false;
    const TargetLine* owner = nullptr;  ///< The target whose file is being read. Null for the project's own.

    const TargetLine* find_target(std::string_view name) const {
        const auto found = std::ranges::find(targets, to_upper(name), &TargetLine::name);
        return found != targets.end() ? &*found : nullptr;
    }

    auto find_block(std::string_view keyword, std::string_view name) {
        return std::ranges::find_if(blocks, [&](const std::vector<Statement>& block) {
            return block.front().keyword == keyword && accessors::equal_ignoring_case(block.front().arg(0), name);
        });
    }

    std::vector<Statement>& open_block(const Statement& statement) {
        if (!is_in_block) {
            throw ConfigError(statement.where, "{} must follow an INTERFACE or ROUTER line", statement.keyword);
        }
        return blocks.back();
    }

    void leave_out_target(const Statement& statement, const std::string& name, std::string why) {
        absent_targets.insert(name);
        warnings.leave_out({LeftOut::Kind::other, "the target " + name, statement.where, std::move(why)});
    }
};

void declare_all_targets(const Statement& /*statement*/, ProjectContext& context) {
    for (TargetLine& line : imply_plugin_file(context.files.folder(), true).targets) {
        if (context.find_target(line.name) == nullptr &&
            std::ranges::count(context.targets, line.folder_name, &TargetLine::folder_name) == 0) {
            context.targets.push_back(std::move(line));
        }
    }
}

void declare_target(const Statement& statement, ProjectContext& context) {
    const bool is_renamed = statement.args.size() > 1 && !accessors::is_nil_word(statement.arg(1));
    const Statement named{.where = statement.where,
                          .args = {{is_renamed ? statement.arg(1) : fs::path(statement.arg(0)).filename().string()}}};
    TargetLine line{
        .where = statement.where, .folder_name = statement.arg(0), .name = name_arg(named, 0, "target", true)};
    if (line.name == unknown_name) {
        throw ConfigError(statement.where, "the target name UNKNOWN is reserved");
    }
    line.target_file =
        statement.args.size() > 2 && !accessors::is_nil_word(statement.arg(2)) ? statement.arg(2) : line.target_file;
    // Some projects keep a target's folder beside its flight software, in another repository.
    if (line.folder_name.find('/') != std::string::npos) {
        const fs::path folder = context.files.folder() / "targets" / line.folder_name;
        if (!fs::is_directory(folder / "cmd_tlm")) {
            context.leave_out_target(statement, line.name,
                                     fmt::format("there is no folder {}/cmd_tlm", line.folder_name));
            return;
        }
        context.files.add_folder(folder);
        line.is_elsewhere = true;
    }
    std::erase_if(context.targets, [&line](const TargetLine& earlier) { return earlier.name == line.name; });
    context.targets.push_back(std::move(line));
}

void declare_gem_target(const Statement& statement, ProjectContext& context) {
    const std::size_t name = statement.keyword == "DECLARE_GEM_TARGET" ? 1 : 2;
    const bool is_renamed = statement.args.size() > name && !accessors::is_nil_word(statement.arg(name));
    // The gem cosmos-xyz has the target XYZ.
    const std::string& own = statement.arg(name - 1);
    context.leave_out_target(statement,
                             to_upper(is_renamed ? statement.arg(name) : own.substr(name == 1 ? own.find('-') + 1 : 0)),
                             "it is in a gem; copy its folder into config/targets, and write DECLARE_TARGET");
}

constexpr auto system_table = std::to_array<Keyword<ProjectContext>>({
    {"AUTO_DECLARE_TARGETS", "", 0, 0, declare_all_targets},
    {"DECLARE_TARGET", "<folder> [name] [target file]", 1, 3, declare_target},
    {"DECLARE_GEM_TARGET", "<gem> [name] [target file]", 1, 3, declare_gem_target},
    {"DECLARE_GEM_MULTI_TARGET", "<gem> <target> [name] [target file]", 2, 4, declare_gem_target},
    {"ALLOW_ROUTER_COMMANDING", "", 0, 0,
     [](const Statement& /*statement*/, ProjectContext& context) { context.routers_take_commands = true; }},
});

/// These say how COSMOS 4's own tools run.
constexpr auto tool_settings = std::to_array<std::string_view>({"ADD_HASH_FILE",
                                                                "ADD_MD5_FILE",
                                                                "ALLOW_ACCESS",
                                                                "ALLOW_HOST",
                                                                "ALLOW_ORIGIN",
                                                                "CLASSIFICATION",
                                                                "COLLECT_METADATA",
                                                                "CONNECT_HOST",
                                                                "DEFAULT_PACKET_LOG_READER",
                                                                "DEFAULT_PACKET_LOG_WRITER",
                                                                "DISABLE_DNS",
                                                                "DONT_LOG",
                                                                "ENABLE_DNS",
                                                                "ENABLE_SOUND",
                                                                "HASHING_ALGORITHM",
                                                                "LISTEN_HOST",
                                                                "LOG",
                                                                "LOG_STORED",
                                                                "META_INIT",
                                                                "PACKET_LOG_WRITER",
                                                                "PATH",
                                                                "PORT",
                                                                "STALENESS_SECONDS",
                                                                "STOPPED",
                                                                "TIME_ZONE_UTC",
                                                                "TITLE",
                                                                "X_CSRF_TOKEN"});

void read_server_file(const fs::path& path, ProjectContext& context);

void start_block(const Statement& statement, ProjectContext& context) {
    if (const auto earlier = context.find_block(statement.keyword, statement.arg(0)); earlier != context.blocks.end()) {
        context.warnings.add(statement.where, "{} is defined again, which replaces it", to_upper(statement.arg(0)));
        context.blocks.erase(earlier);
    }
    context.blocks.push_back({statement});
    context.is_in_block = true;
}

void add_to_block(const Statement& statement, ProjectContext& context) {
    context.open_block(statement).push_back(statement);
}

void map_to_block(const Statement& statement, ProjectContext& context) {
    std::vector<Statement>& block = context.open_block(statement);
    const bool is_owner =
        context.owner != nullptr &&
        accessors::equal_ignoring_case(statement.arg(0), fs::path(context.owner->folder_name).filename().string());
    const std::string name = is_owner ? context.owner->name : to_upper(statement.arg(0));
    if (context.find_target(name) != nullptr || !context.absent_targets.contains(name)) {
        block.push_back({.where = statement.where, .keyword = "MAP_TARGET", .args = {{name}}});
    }
}

void route(const Statement& statement, ProjectContext& context) {
    std::vector<Statement>& block = context.open_block(statement);
    const auto routed = context.find_block("INTERFACE", statement.arg(0));
    if (block.front().keyword != "ROUTER" || routed == context.blocks.end()) {
        throw ConfigError(statement.where,
                          "ROUTE must follow a ROUTER line, and name an INTERFACE that came before it");
    }
    for (const Statement& line : *routed) {
        if (line.keyword == "MAP_TARGET") {
            block.push_back({.where = statement.where,
                             .keyword = context.routers_take_commands ? "MAP_TARGET" : "MAP_TLM_TARGET",
                             .args = line.args});
        }
    }
    if (!context.routers_take_commands) {
        context.warnings.add(statement.where, "{} takes no commands, since system.txt has no ALLOW_ROUTER_COMMANDING",
                             to_upper(block.front().arg(0)));
    }
}

void read_links_of(const TargetLine& target, const std::string& file, const Statement& statement,
                   ProjectContext& context) {
    if (context.owner != nullptr) {
        throw ConfigError(statement.where, "{} belongs in the project's own cmd_tlm_server.txt", statement.keyword);
    }
    const fs::path path =
        context.files.folder() / "targets" / find_target_folder(context.files.folder(), target) / file;
    context.files.check_inside(path, statement.where);
    if (statement.keyword == "INTERFACE_TARGET" || fs::exists(path)) {
        context.owner = &target;
        read_server_file(path, context);
        context.owner = nullptr;
    }
}

void read_links_of_one(const Statement& statement, ProjectContext& context) {
    if (const TargetLine* target = context.find_target(statement.arg(0))) {
        read_links_of(*target, statement.args.size() > 1 ? statement.arg(1) : "cmd_tlm_server.txt", statement, context);
    } else if (!context.absent_targets.contains(to_upper(statement.arg(0)))) {
        throw ConfigError(statement.where, "system.txt declares no target {}{}", statement.arg(0),
                          did_you_mean_one_of(statement.arg(0), context.targets));
    }
}

void read_links_of_all(const Statement& statement, ProjectContext& context) {
    for (const TargetLine& target : context.targets) {
        const auto maps_it = [&target](const Statement& line) {
            return line.keyword == "MAP_TARGET" && line.arg(0) == target.name;
        };
        if (std::ranges::none_of(context.blocks,
                                 [&](const auto& block) { return std::ranges::any_of(block, maps_it); })) {
            read_links_of(target, "cmd_tlm_server.txt", statement, context);
        }
    }
}

void leave_out_task(const Statement& statement, ProjectContext& context) {
    context.warnings.leave_out({LeftOut::Kind::action, "BACKGROUND_TASK " + statement.arg(0), statement.where,
                                "groundgate cannot run its class"});
}

constexpr auto server_table = std::to_array<Keyword<ProjectContext>>({
    {"AUTO_INTERFACE_TARGETS", "", 0, 0, read_links_of_all},
    {"INTERFACE_TARGET", "<target> [file]", 1, 2, read_links_of_one},
    {"INTERFACE", "<name> <class> [arguments...]", 2, any_number, start_block},
    {"ROUTER", "<name> <class> [arguments...]", 2, any_number, start_block},
    {"TARGET", "<name>", 1, 1, map_to_block},
    {"ROUTE", "<interface>", 1, 1, route},
    {"BACKGROUND_TASK", "<class> [arguments...]", 1, any_number, leave_out_task},
    // These are as in plugin.txt, whose reader checks them.
    {"PROTOCOL", "", 0, any_number, add_to_block},
    {"OPTION", "", 0, any_number, add_to_block},
    {"DONT_CONNECT", "", 0, any_number, add_to_block},
    {"DONT_RECONNECT", "", 0, any_number, add_to_block},
    {"RECONNECT_DELAY", "", 0, any_number, add_to_block},
    {"DISABLE_DISCONNECT", "", 0, any_number, add_to_block},
    {"LOG_RAW", "", 0, any_number, add_to_block},
});

template <typename Table>
void read_project_file(RenderedText text, const Table& table, ProjectContext& context) {
    for (const Statement& statement : StatementReader(std::move(text), context.warnings).rest()) {
        if (!apply_keyword(table, statement, context) && std::ranges::count(tool_settings, statement.keyword) == 0) {
            refuse_unknown_keyword(statement, table);
        }
    }
}

void read_server_file(const fs::path& path, ProjectContext& context) {
    RenderedText text;
    try {
        text = context.render(path);
    } catch (const ConfigError& error) {
        // This is not fatal: the definitions are still useful for work that needs no link.
        context.warnings.leave_out({LeftOut::Kind::link, "each link of " + path.filename().string(),
                                    SourceLocation::of_file(path.string()), error.what()});
        return;
    }
    context.is_in_block = false;
    read_project_file(std::move(text), server_table, context);
    context.is_in_block = false;
}

}  // namespace

bool is_cosmos4_project(const fs::path& folder) {
    return !fs::exists(folder / "plugin.txt") && (fs::exists(folder / system_file) || fs::exists(folder / server_file));
}

Cosmos4Project read_cosmos4_project(PluginFiles& files, const Render& render, Warnings& warnings) {
    ProjectContext context{.files = files, .render = render, .warnings = warnings};
    if (fs::exists(files.folder() / system_file)) {
        read_project_file(render(files.folder() / system_file), system_table, context);
    } else {
        declare_all_targets({}, context);
    }
    if (fs::exists(files.folder() / server_file)) {
        read_server_file(files.folder() / server_file, context);
    }
    Cosmos4Project project{.targets = std::move(context.targets)};
    for (std::vector<Statement>& block : context.blocks) {
        std::ranges::move(block, std::back_inserter(project.links));
    }
    return project;
}

}  // namespace groundgate::targets
