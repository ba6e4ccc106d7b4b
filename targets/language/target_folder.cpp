#include "targets/language/target_folder.hpp"

#include <regex.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <vector>

#include "accessors/text.hpp"
#include "targets/language/code_folders.hpp"
#include "targets/language/definition_file.hpp"
#include "targets/language/keyword.hpp"
#include "targets/language/literals.hpp"
#include "targets/language/templates.hpp"
#include "targets/language/text_file.hpp"
#include "targets/language/unread_files.hpp"
#include "targets/xtce/xtce_files.hpp"

namespace groundgate::targets {
namespace {

namespace fs = std::filesystem;
using accessors::to_upper;

struct FolderContext {
    Target& target;
    PluginFiles& plugin;
    Templates& templates;
    fs::path definitions_folder;
    std::vector<std::string> files;
    std::vector<std::string> required;
};

void set_language(const Statement& statement, FolderContext& context) {
    context.target.language = choice_arg(statement, 0, "language", {"RUBY", "PYTHON"}) == 0 ? "ruby" : "python";
}

void list_file(const Statement& statement, FolderContext& context) {
    const fs::path path = context.definitions_folder / statement.arg(0);
    context.plugin.check_inside(path, statement.where);
    if (!fs::is_regular_file(path)) {
        throw ConfigError(statement.where, "there is no file {}", path.string());
    }
    context.files.push_back(path.string());
}

void require_file(const Statement& statement, FolderContext& context) {
    context.templates.require(statement.arg(0), context.definitions_folder);
    context.required.push_back(statement.arg(0));
}

template <std::vector<std::string> Target::* List>
void ignore_name(const Statement& statement, FolderContext& context) {
    (context.target.*List).push_back(to_upper(statement.arg(0)));
}

constexpr auto target_table = std::to_array<Keyword<FolderContext>>({
    {"LANGUAGE", "<ruby|python>", 1, 1, set_language},
    {"COMMANDS", "<file>", 1, 1, list_file},
    {"TELEMETRY", "<file>", 1, 1, list_file},
    {"IGNORE_ITEM", "<name>", 1, 1, ignore_name<&Target::ignored_items>},
    {"IGNORE_PARAMETER", "<name>", 1, 1, ignore_name<&Target::ignored_parameters>},
    {"REQUIRE", "<file>", 1, 1, require_file},
    {"AUTO_SCREEN_SUBSTITUTE", "", 0, 0, nullptr},
    {"CMD_UNIQUE_ID_MODE", "", 0, 0, nullptr},
    {"TLM_UNIQUE_ID_MODE", "", 0, 0, nullptr},
});

/// Any other XML is left alone, since it may be a command's template.
bool is_xtce(const std::string& path) {
    const std::string name = to_upper(path);
    if (!name.ends_with(".XML")) {
        return name.ends_with(".XTCE");
    }
    Bytes content = read_file(path, {});
    std::erase(content, '\0');  // As in UTF-16.
    return content.find("SpaceSystem") != Bytes::npos;
}

std::vector<std::string> find_definition_files(const fs::path& folder) {
    std::vector<std::string> files;
    for (const fs::path& file : visible_files_in(folder)) {
        if (to_upper(file.string()).ends_with(".TXT") || is_xtce(file.string())) {
            files.push_back(file.string());
        }
    }
    return files;
}

/// Those that operations.txt names come first.
void read_xtce(XtceSources sources, const std::vector<std::string>& found, const fs::path& folder,
               TargetContext& shared) {
    for (XtceFile& file : sources.files) {
        file.path = (folder / file.path).lexically_normal().string();
        shared.files.check_inside(file.path, file.where);
        if (!fs::is_regular_file(file.path)) {
            throw ConfigError(file.where, "there is no file {}", file.path);
        }
    }
    for (const std::string& path : found) {
        if (std::ranges::count(sources.files, fs::path(path).lexically_normal().string(), &XtceFile::path) == 0) {
            sources.files.push_back({path});
        }
    }
    for (const XtceFile& file : sources.files) {
        shared.files.note_read(file.path);
    }
    sources.read = read_text_file;
    if (!sources.files.empty()) {
        read_xtce_files(sources, shared.target, shared.warnings);
    }
}

}  // namespace

bool uses_templates(const TargetLine& line, const fs::path& file) {
    const auto matches = [&](const std::string& pattern) {
        regex_t compiled;
        if (::regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
            throw ConfigError(line.where, "DISABLE_ERB: '{}' is not a regular expression", pattern);
        }
        const bool found = ::regexec(&compiled, file.c_str(), 0, nullptr, 0) == 0;
        ::regfree(&compiled);
        return found;
    };
    return std::ranges::none_of(line.without_templates, matches);
}

void read_target_folder(const TargetLine& line, const Variables& variables, TargetContext shared) {
    read_target_folder(line, variables, std::move(shared), {}, nullptr);
}

void read_target_folder(const TargetLine& line, const Variables& variables, TargetContext shared, XtceSources xtce,
                        Templates* constants) {
    Warnings& warnings = shared.warnings;
    Templates templates(shared.files, variables, constants);
    const auto read = [&](const fs::path& file) {
        return uses_templates(line, file) ? templates.render(file) : read_without_templates(file);
    };
    const fs::path folder = shared.files.folder() / "targets" / shared.target.folder_name;
    FolderContext context{.target = shared.target,
                          .plugin = shared.files,
                          .templates = templates,
                          .definitions_folder = folder / "cmd_tlm"};
    leave_out_misnamed(folder, line.target_file, warnings);
    const bool has_target_file = line.target_file != "target.txt" || fs::exists(folder / line.target_file);
    shared.may_borrow_classes = shared.may_borrow_classes || has_target_file;
    if (has_target_file) {
        shared.files.check_inside(folder / line.target_file, line.where);
        StatementReader reader(read(folder / line.target_file), warnings);
        while (const auto statement = reader.next()) {
            shared.states_language = shared.states_language || statement->keyword == "LANGUAGE";
            if (!apply_keyword(target_table, *statement, context)) {
                refuse_unknown_keyword(*statement, target_table);
            }
        }
    }
    if (context.files.empty()) {
        context.files = find_definition_files(context.definitions_folder);
    }
    if (context.files.empty() && xtce.files.empty()) {
        warnings.add(SourceLocation::of_file(folder.string()), "there are no definitions in cmd_tlm/");
    }
    // XTCE comes first, so that the other files can add to its packets.
    std::vector<std::string> xtce_files;
    std::vector<std::string> texts;
    std::ranges::partition_copy(context.files, std::back_inserter(xtce_files), std::back_inserter(texts), is_xtce);
    read_xtce(std::move(xtce), xtce_files, context.definitions_folder, shared);
    for (const std::string& file : texts) {
        read_definition_file(file, read(file), shared);
    }
    if (shared.files.allowed_code) {
        add_code_folder(*shared.files.allowed_code,
                        {.target = shared.target.name, .path = folder, .required = std::move(context.required)}, read);
    }
}

}  // namespace groundgate::targets
