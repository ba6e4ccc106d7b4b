#include "targets/language/target_folder.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "accessors/text.hpp"
#include "targets/language/definition_file.hpp"
#include "targets/language/keyword.hpp"
#include "targets/language/literals.hpp"

namespace groundgate::targets {
namespace {

namespace fs = std::filesystem;
using accessors::to_upper;

struct Context {
    Target& target;
    fs::path definitions_folder;
    std::vector<std::string> files;
};

void set_language(const Statement& statement, Context& context) {
    context.target.language = choice_arg(statement, 0, "language", {"RUBY", "PYTHON"}) == 0 ? "ruby" : "python";
}

void list_file(const Statement& statement, Context& context) {
    const fs::path path = context.definitions_folder / statement.arg(0);
    if (!fs::is_regular_file(path)) {
        throw ConfigError(statement.where, "there is no file {}", path.string());
    }
    context.files.push_back(path.string());
}

template <std::vector<std::string> Target::* List>
void ignore_name(const Statement& statement, Context& context) {
    (context.target.*List).push_back(to_upper(statement.arg(0)));
}

constexpr auto keywords = std::to_array<Keyword<Context>>({
    {"LANGUAGE", "<ruby|python>", 1, 1, set_language},
    {"COMMANDS", "<file>", 1, 1, list_file},
    {"TELEMETRY", "<file>", 1, 1, list_file},
    {"IGNORE_ITEM", "<name>", 1, 1, ignore_name<&Target::ignored_items>},
    {"IGNORE_PARAMETER", "<name>", 1, 1, ignore_name<&Target::ignored_parameters>},
    {"REQUIRE", "<file>", 1, 1, nullptr},
    {"CMD_UNIQUE_ID_MODE", "", 0, 0, nullptr},
    {"TLM_UNIQUE_ID_MODE", "", 0, 0, nullptr},
});

std::vector<std::string> find_definition_files(const fs::path& folder, Warnings& warnings) {
    std::vector<std::string> files;
    if (!fs::is_directory(folder)) {
        return files;
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        const std::string name = to_upper(entry.path().filename().string());
        // Partials start with an underscore; what editors and archivers leave behind, with a dot.
        if (name.starts_with('_') || name.starts_with('.') || entry.is_directory()) {
            continue;
        }
        if (name.ends_with(".TXT")) {
            files.push_back(entry.path().string());
        } else if (name.ends_with(".XTCE")) {
            warnings.add(SourceLocation::of_file(entry.path().string()), "XTCE is not supported, so this is not read");
        }
    }
    std::ranges::sort(files);
    return files;
}

}  // namespace

void read_target_folder(const fs::path& plugin_folder, const Variables* variables, Target& target, Warnings& warnings) {
    const fs::path folder = plugin_folder / "targets" / target.folder_name;
    Context context{.target = target, .definitions_folder = folder / "cmd_tlm"};
    if (fs::exists(folder / "target.txt")) {
        StatementReader reader(folder / "target.txt", variables, warnings);
        while (const auto statement = reader.next()) {
            if (!apply_keyword(keywords, *statement, context)) {
                refuse_unknown_keyword(*statement, keywords);
            }
        }
    }
    if (context.files.empty()) {
        context.files = find_definition_files(context.definitions_folder, warnings);
    }
    if (context.files.empty()) {
        warnings.add(SourceLocation::of_file(folder.string()), "there are no definitions in cmd_tlm/*.txt");
    }
    for (const std::string& file : context.files) {
        read_definition_file(file, plugin_folder, variables, target, warnings);
    }
}

}  // namespace groundgate::targets
