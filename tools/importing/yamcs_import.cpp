#include "tools/importing/yamcs_import.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <sstream>

#include "accessors/text.hpp"
#include "targets/language/text_file.hpp"
#include "tools/importing/plain_plugin.hpp"
#include "tools/importing/yamcs_mission.hpp"

namespace groundgate::importing {
namespace {

namespace fs = std::filesystem;
using targets::ConfigError;
using targets::SourceLocation;

/// Empty unless the name is `yamcs.INSTANCE.yaml`.
std::string instance_in(const fs::path& file) {
    const std::string stem = file.stem().string();
    return file.extension() == ".yaml" && stem.starts_with("yamcs.") ? stem.substr(stem.find('.') + 1) : "";
}

std::vector<std::string> instances_in(const fs::path& etc) {
    std::vector<std::string> names;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(etc, ignored)) {
        if (std::string name = instance_in(entry.path()); !name.empty()) {
            names.push_back(std::move(name));
        }
    }
    std::ranges::sort(names);
    return names;
}

std::string choose_instance(const YamcsProject& project, const targets::Variables& properties) {
    const std::vector<std::string> all = instances_in(project.etc);
    const auto where = SourceLocation::of_file(project.etc.string());
    if (!project.instance.empty()) {
        if (std::ranges::count(all, project.instance) == 0) {
            throw ConfigError(where, "there is no instance '{}'; there are {}", project.instance,
                              accessors::join(all, ", "));
        }
        return project.instance;
    }
    std::vector<std::string> started;
    if (const fs::path server = project.etc / "yamcs.yaml"; fs::exists(server)) {
        for (const Setting& name : Setting::of_file(server, properties)["instances"].each()) {
            if (std::ranges::count(all, name.text()) > 0) {
                started.push_back(name.text());
            }
        }
    }
    if (const std::vector<std::string>& choices = started.empty() ? all : started; choices.size() == 1) {
        return choices.front();
    }
    throw ConfigError(where, "there are several instances; choose one with --instance: {}", accessors::join(all, ", "));
}

/// A property that was given with --var takes precedence over the file's.
void add_application_properties(const fs::path& file, targets::Variables& properties) {
    std::istringstream lines(fs::exists(file) ? targets::read_text_file(file) : "");
    for (std::string line; std::getline(lines, line);) {
        if (const std::size_t equals = line.find_first_of("=:"); equals != std::string::npos) {
            properties.try_emplace(std::string(accessors::trim(std::string_view(line).substr(0, equals))),
                                   accessors::trim(std::string_view(line).substr(equals + 1)));
        }
    }
}

/// An instance has its list, or names one in mdb.yaml.
Setting loaders_of(const Setting& instance, const fs::path& etc, const targets::Variables& properties) {
    Setting own = instance["mdbSpec"] ? instance["mdbSpec"] : instance["mdb"];
    return own.is_text() ? Setting::of_file(etc / "mdb.yaml", properties)[own.text()] : own;
}

void leave_out_services(Mission& mission) {
    // The journal and the gateway itself do the work of these.
    constexpr auto replaced =
        std::to_array<std::string_view>({"org.yamcs.archive.", "org.yamcs.parameterarchive.", "org.yamcs.parameter.",
                                         "org.yamcs.plists.", "org.yamcs.ProcessorCreatorService"});
    for (const Setting& service : mission.instance["services"].each()) {
        const std::string name = service.is_text() ? service.text() : service["class"].text();
        if (std::ranges::none_of(replaced, [&name](std::string_view start) { return name.starts_with(start); })) {
            mission.leave_out(targets::LeftOut::Kind::action, name, "groundgate cannot run a service of Yamcs");
        }
    }
}

/// Gives the lines of operations.txt that name the copies.
std::string copy_xtce(const Mission& mission, const fs::path& folder) {
    std::map<fs::path, std::string> names;  // A file may be loaded into several systems.
    std::set<std::string> taken;
    std::string lines;
    for (const targets::XtceFile& file : mission.sources.files) {
        const fs::path source = fs::canonical(file.path);
        const auto [entry, is_new] = names.try_emplace(source);
        for (int number = 1; is_new && (entry->second.empty() || !taken.insert(entry->second).second); ++number) {
            entry->second = fmt::format("{}{}.xtce", plain_name(source.stem().string(), "xtce"),
                                        number > 1 ? fmt::format("-{}", number) : "");
        }
        if (is_new) {
            copy_writable(source, folder / entry->second);
        }
        lines += fmt::format("XTCE_FILE {} {}{}\n", mission.target.name, entry->second,
                             file.parent_system.empty() ? "" : ' ' + as_word(file.parent_system));
    }
    return lines;
}

}  // namespace

std::optional<YamcsProject> find_yamcs_project(const fs::path& path) {
    constexpr int deepest = 8;
    if (!fs::is_directory(path)) {
        const bool is_config =
            fs::is_regular_file(path) && (path.filename() == "yamcs.yaml" || !instance_in(path).empty());
        return is_config ? std::optional(YamcsProject{fs::absolute(path).parent_path(), instance_in(path)})
                         : std::nullopt;
    }
    for (const fs::path& etc : {path / "src/main/yamcs/etc", path / "etc", path}) {
        if (!instances_in(etc).empty()) {
            return YamcsProject{etc};
        }
    }
    std::vector<std::string> found;
    for (auto entry = fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied);
         entry != fs::end(entry); ++entry) {
        const std::string name = entry->path().filename().string();
        // Maven copies the configuration into `target`.
        if (name.starts_with('.') || name == "target" || name == "node_modules" || entry.depth() == deepest) {
            entry.disable_recursion_pending();
        } else if (name == "etc" && !instances_in(entry->path()).empty()) {
            found.push_back(entry->path().string());
        }
    }
    std::ranges::sort(found);
    if (found.size() > 1) {
        throw ConfigError(SourceLocation::of_file(path.string()), "this has several Yamcs projects; name one: {}",
                          accessors::join(found, ", "));
    }
    return found.empty() ? std::nullopt : std::optional(YamcsProject{found.front()});
}

void import_yamcs(const YamcsProject& project, targets::Variables properties, const fs::path& output) {
    add_application_properties(project.etc / "application.properties", properties);
    const std::string instance = choose_instance(project, properties);
    Mission mission{.instance = Setting::of_file(project.etc / fmt::format("yamcs.{}.yaml", instance), properties),
                    .target = {.name = accessors::to_upper(plain_name(instance, "sat"))},
                    .sources = {.dialect = targets::XtceDialect::yamcs, .read = targets::read_text_file}};
    const std::string& target = mission.target.name;
    read_loaders(loaders_of(mission.instance, project.etc, properties), (project.etc / "..").lexically_normal(),
                 mission);
    if (mission.sources.files.empty()) {
        throw ConfigError({mission.instance.where().file}, "its mdb list has no XTCE file that can be read{}",
                          mission.left_out.empty()
                              ? ""
                              : fmt::format("; {}: {}", mission.left_out.front().what, mission.left_out.front().why));
    }
    targets::Warnings repeated_later;
    read_xtce_files(mission.sources, mission.target, repeated_later);
    mission.roots = root_containers_in(mission.sources);
    read_data_links(mission);
    leave_out_services(mission);
    if (const Setting script = mission.instance["streamConfig"]["sqlFile"]) {
        mission.leave_out(targets::LeftOut::Kind::other, script.text(),
                          "groundgate has no streams to run StreamSQL on");
    }

    std::string operations =
        fmt::format("XTCE_DIALECT {} YAMCS\n{}{}", target, copy_xtce(mission, output / "targets" / target / "cmd_tlm"),
                    mission.operations);
    operations += mission.left_out.empty() ? ""
                                           : "\n# These were not carried over from Yamcs. Remove each line once you "
                                             "have seen to it, or can do without.\n";
    for (const targets::LeftOut& part : mission.left_out) {
        operations += left_out_line(part);
    }
    write_file(output / "operations.txt", operations);
    write_file(output / "plugin.txt",
               fmt::format("{}\nTARGET {} {}\n{}", mission.variables, target, target, mission.interfaces));
}

}  // namespace groundgate::importing
