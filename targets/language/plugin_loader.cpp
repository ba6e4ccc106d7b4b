#include "targets/language/plugin_loader.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "accessors/text.hpp"
#include "targets/language/code_folders.hpp"
#include "targets/language/cosmos4_project.hpp"
#include "targets/language/interface_choice.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/operations_file.hpp"
#include "targets/language/packet_checks.hpp"
#include "targets/language/plugin_file.hpp"
#include "targets/language/rule_keywords.hpp"
#include "targets/language/target_folder.hpp"
#include "targets/language/templates.hpp"
#include "targets/language/text_file.hpp"
#include "targets/language/unread_files.hpp"
#include "targets/xtce/xtce_files.hpp"

namespace groundgate::targets {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> target_folders(const fs::path& plugin_folder) {
    std::vector<std::string> names;
    if (fs::is_directory(plugin_folder / "targets")) {
        for (const fs::directory_entry& entry : fs::directory_iterator(plugin_folder / "targets")) {
            if (const std::string name = entry.path().filename().string(); entry.is_directory() && name[0] != '.') {
                names.push_back(name);
            }
        }
    }
    std::ranges::sort(names);
    return names;
}

/// The folders under `targets/`, listed once.
class TargetFolders {
public:
    explicit TargetFolders(const fs::path& plugin_folder) : names_(target_folders(plugin_folder)) {
        for (const std::string& name : names_) {
            by_upper_case_.emplace(accessors::to_upper(name), name);
        }
    }

    std::string of(const TargetLine& line) const {
        // Only a COSMOS 4 project may name a folder elsewhere, and that has been looked for.
        if (std::ranges::binary_search(names_, line.folder_name) || line.is_elsewhere) {
            return line.folder_name;
        }
        // A plugin written on a file system that ignores case.
        const auto found = by_upper_case_.find(accessors::to_upper(line.folder_name));
        if (found == by_upper_case_.end()) {
            throw ConfigError(line.where, "there is no folder targets/{}{}", line.folder_name,
                              did_you_mean(line.folder_name, {names_.begin(), names_.end()}));
        }
        return found->second;
    }

private:
    std::vector<std::string> names_;
    std::map<std::string, std::string> by_upper_case_;
};

void check_mappings(const Interface& interface, std::vector<Target>& targets, ListIndex& lists, Warnings& warnings) {
    for (const auto* mapped : {&interface.telemetry_targets, &interface.command_targets}) {
        for (const MappedTarget& target : *mapped) {
            if (target.name != unknown_name && lists.find("targets", targets, target.name, &Target::name) == nullptr) {
                throw ConfigError(target.where, "there is no TARGET {}{}", target.name,
                                  did_you_mean_one_of(target.name, targets));
            }
        }
    }
    if (interface.telemetry_targets.empty() && interface.command_targets.empty()) {
        warnings.add(interface.where, "{} has no MAP_TARGET, so all that it reads is UNKNOWN", interface.name);
    }
}

void check_roots(const Interface& interface, const std::vector<Target>& targets) {
    for (const OptionLine& option : interface.options) {
        for (const std::string& root : option.name == "ROOT_CONTAINER" ? option.values : std::vector<std::string>()) {
            const auto has_it = [&, name = accessors::to_upper(root)](const Target& target) {
                return std::ranges::count(interface.telemetry_targets, target.name, &MappedTarget::name) > 0 &&
                       std::ranges::any_of(target.telemetry,
                                           [&name](const Packet& packet) { return packet.descends_from(name); });
            };
            if (std::ranges::none_of(targets, has_it)) {
                throw ConfigError(option.where, "no packet that {} reads is the container {}, or derived from it",
                                  interface.name, root);
            }
        }
    }
}

Plugin load_xtce(const fs::path& file, const Variables& overrides) {
    Plugin plugin;
    std::vector<Target> targets(1);
    XtceSources sources{.files = {{file.string()}}, .read = read_text_file};
    if (const auto dialect = overrides.find("dialect"); dialect != overrides.end()) {
        sources.dialect = dialect_arg({.args = {{dialect->second}}}, 0);
    }
    read_xtce_files(sources, targets.front(), plugin.warnings);
    if (targets.front().name == unknown_name) {
        throw ConfigError(SourceLocation::of_file(file.string()), "the target name UNKNOWN is reserved");
    }
    complete_targets(targets, plugin.warnings);
    plugin.rules = std::make_shared<const Rules>();
    add_command_checks({}, targets, *plugin.rules, plugin.warnings);
    plugin.catalog = std::make_shared<const Catalog>(std::move(targets));
    return plugin;
}

/// Reads a plugin's folder, or a COSMOS 4 project's.
class FolderLoader {
public:
    FolderLoader(const fs::path& root, const Variables& overrides, std::shared_ptr<PluginCode> code)
        : root_(root),
          files_(root),
          path_(files_.folder() / "plugin.txt"),
          variables_(fs::exists(path_) ? read_variables(path_, overrides) : overrides),
          is_cosmos4_(is_cosmos4_project(files_.folder())) {
        files_.allowed_code = std::move(code);
    }

    Plugin load(const std::vector<std::string>& only_interfaces) && {
        leave_out_misnamed(files_.folder(), "plugin.txt", plugin_.warnings);
        leave_out_misnamed(files_.folder(), "operations.txt", plugin_.warnings);
        if (const fs::path path = files_.folder() / "operations.txt"; fs::exists(path)) {
            operations_ = read_operations(render(path), plugin_.warnings);
        }
        operations_.has_cosmos4_names =
            operations_.has_cosmos4_names || files_.folder().filename() == "config" || is_cosmos4_;
        PluginFile file = read_layout();
        if (const std::shared_ptr<PluginCode>& code = files_.allowed_code) {
            code->root = fs::weakly_canonical(fs::absolute(root_));
            add_code_folder(*code, {.path = root_}, std::bind_front(&FolderLoader::render, this));
        }
        read_targets(file.targets);
        apply_operations(operations_, targets_, plugin_.warnings);
        complete_targets(targets_, file.interfaces, plugin_.warnings);
        Rules rules = read_rules(operations_.rules, targets_);
        add_command_checks(operations_.command_blocks, targets_, rules, plugin_.warnings);
        plugin_.interfaces = std::move(file.interfaces);
        plugin_.routers = std::move(file.routers);
        check_links();
        if (!only_interfaces.empty()) {
            const SourceLocation where = SourceLocation::of_file(path_.string());
            choose_interfaces(only_interfaces, where, plugin_, targets_);
            leave_out_unserved(rules, targets_, where, plugin_.warnings);
        }
        plugin_.rules = std::make_shared<const Rules>(std::move(rules));
        plugin_.catalog = std::make_shared<const Catalog>(std::move(targets_));
        plugin_.code = files_.allowed_code;
        plugin_.has_unrun_code = files_.has_unrun_code;
        return std::move(plugin_);
    }

private:
    RenderedText render(const fs::path& path) { return Templates(files_, variables_, &constants_).render(path); }

    PluginFile read_layout() {
        Warnings& warnings = plugin_.warnings;
        if (fs::exists(path_)) {
            return read_plugin_statements(StatementReader(render(path_), warnings).rest(),
                                          SourceLocation::of_file(path_.string()), operations_.has_cosmos4_names,
                                          warnings);
        }
        if (!is_cosmos4_) {
            return imply_plugin_file(files_.folder(), operations_.has_cosmos4_names);
        }
        Cosmos4Project project = read_cosmos4_project(files_, std::bind_front(&FolderLoader::render, this), warnings);
        return read_plugin_statements(project.links, SourceLocation::of_file(files_.folder().string()), true, warnings,
                                      std::move(project.targets));
    }

    /// COSMOS 4 runs every target's REQUIRE lines before it reads any definitions.
    void offer_required_files(const TargetLine& line, const Target& target) {
        const fs::path folder = files_.folder() / "targets" / target.folder_name;
        Warnings repeated_later;
        for (const Statement& statement :
             fs::is_regular_file(folder / line.target_file)
                 ? StatementReader(read_without_templates(folder / line.target_file), repeated_later).rest()
                 : std::vector<Statement>()) {
            if (statement.keyword == "REQUIRE" && !statement.args.empty()) {
                constants_.offer(statement.arg(0), folder / "cmd_tlm");
            }
        }
    }

    void read_targets(const std::vector<TargetLine>& lines) {
        targets_.reserve(lines.size());
        const TargetFolders folders(files_.folder());
        for (const TargetLine& line : lines) {
            targets_.push_back(
                {.name = line.name, .folder_name = folders.of(line), .stored_limits = line.stored_limits});
            if (is_cosmos4_) {
                offer_required_files(line, targets_.back());
            }
        }
        check_target_names(operations_, targets_);
        // SYSTEM may reopen the packets of the others, so it comes last.
        for (const bool is_system : {false, true}) {
            for (std::size_t index = 0; index < targets_.size(); ++index) {
                if (Target& target = targets_[index]; (target.name == "SYSTEM") == is_system) {
                    variables_["target_name"] = target.name;
                    read_target_folder(lines[index], variables_,
                                       {.target = target,
                                        .all_targets = targets_,
                                        .files = files_,
                                        .warnings = plugin_.warnings,
                                        .may_borrow_classes = operations_.has_cosmos4_names,
                                        .lists = lists_,
                                        .has_cosmos4_names = operations_.has_cosmos4_names},
                                       operations_.xtce[target.name], &constants_);
                }
            }
        }
        const bool has_packets = std::ranges::any_of(
            targets_, [](const Target& target) { return target.telemetry.size() + target.commands.size() > 0; });
        for (const Target& target : targets_) {
            leave_out_screens(target, files_, plugin_.warnings);
            for (LeftOut& file : definitions_in_other_forms(target, files_)) {
                if (!has_packets) {
                    throw ConfigError(file.where, "the plugin defines no packet: {}", file.why);
                }
                plugin_.warnings.leave_out(std::move(file));
            }
        }
    }

    void check_links() {
        for (std::vector<Interface>* blocks : {&plugin_.interfaces, &plugin_.routers}) {
            for (Interface& interface : *blocks) {
                interface.has_own_protocol = std::ranges::any_of(interface.words, [&](const std::string& word) {
                    return files_.find_code(word + "_protocol", files_.folder(), ".rb").has_value();
                });
                check_mappings(interface, targets_, *lists_, plugin_.warnings);
                check_roots(interface, targets_);
                find_own_files(interface);
            }
        }
    }

    void find_own_files(Interface& interface) {
        const auto& mapped =
            interface.telemetry_targets.empty() ? interface.command_targets : interface.telemetry_targets;
        const Target* target =
            mapped.empty() ? nullptr : lists_->find("targets", targets_, mapped.front().name, &Target::name);
        const fs::path near =
            target != nullptr ? files_.folder() / "targets" / target->folder_name / "lib" : files_.folder();
        const bool is_python =
            interface.words.front().ends_with(".py") || (target != nullptr && target->language == "python");
        std::vector<std::string> words = interface.words;
        for (const ProtocolLine& line : interface.protocols) {
            words.push_back(line.words.front());
        }
        for (const std::string& word : words) {
            const char* extension = word.ends_with(".py") || (is_python && !word.ends_with(".rb")) ? ".py" : ".rb";
            // On the INTERFACE line, a protocol is named without its `_protocol`.
            auto file = files_.find_code(word + "_protocol", near, extension);
            file = file ? file : files_.find_code(word, near, extension);
            if (file) {
                interface.own_files[word] = fs::weakly_canonical(fs::absolute(*file)).string();
            }
        }
    }

    fs::path root_;
    PluginFiles files_;
    fs::path path_;
    Variables variables_;
    bool is_cosmos4_;
    Templates constants_{files_, {}};
    Operations operations_;
    std::shared_ptr<ListIndex> lists_ = std::make_shared<ListIndex>();
    std::vector<Target> targets_;
    Plugin plugin_;
};

}  // namespace

PluginFile imply_plugin_file(const fs::path& folder) {
    return imply_plugin_file(folder, false);
}

PluginFile imply_plugin_file(const fs::path& folder, bool has_cosmos4_names) {
    PluginFile file;
    for (const std::string& name : target_folders(folder)) {
        const Statement line{.where = SourceLocation::of_file((folder / "targets" / name).string()), .args = {{name}}};
        file.targets.push_back(
            {.where = line.where, .folder_name = name, .name = name_arg(line, 0, "target", has_cosmos4_names)});
    }
    if (file.targets.empty()) {
        throw ConfigError(SourceLocation::of_file(folder.string()), "{}",
                          fs::is_directory(folder) ? "this is not a plugin: it has no plugin.txt and no targets/"
                                                   : "there is no such folder");
    }
    return file;
}

std::string find_target_folder(const fs::path& plugin_folder, const TargetLine& line) {
    return TargetFolders(plugin_folder).of(line);
}

Plugin load_plugin(const fs::path& folder, const Variables& overrides,
                   const std::vector<std::string>& only_interfaces) {
    return load_plugin(folder, overrides, only_interfaces, nullptr);
}

Plugin load_plugin(const fs::path& folder, const Variables& overrides, const std::vector<std::string>& only_interfaces,
                   const std::shared_ptr<PluginCode>& code) {
    try {
        if (!fs::is_regular_file(folder)) {
            return FolderLoader(folder, overrides, code).load(only_interfaces);
        }
        if (folder.filename() == "plugin.txt") {
            return FolderLoader(folder.has_parent_path() ? folder.parent_path() : ".", overrides, code)
                .load(only_interfaces);
        }
        if (folder.extension() == ".txt") {
            throw ConfigError(SourceLocation::of_file(folder.string()),
                              "this is not a plugin; name the folder that has plugin.txt or targets/");
        }
        return load_xtce(folder, overrides);
    } catch (const fs::filesystem_error& error) {
        throw ConfigError(SourceLocation::of_file(error.path1().string()), "{}", error.code().message());
    }
}

}  // namespace groundgate::targets
