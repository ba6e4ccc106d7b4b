#include "tools/importing/cosmos_import.hpp"

#include <algorithm>
#include <map>

#include "accessors/text.hpp"
#include "targets/language/cosmos4_project.hpp"
#include "targets/language/operations_file.hpp"
#include "targets/language/plugin_loader.hpp"
#include "targets/language/target_folder.hpp"
#include "targets/language/templates.hpp"
#include "tools/importing/plain_plugin.hpp"
#include "tools/importing/ruby.hpp"

namespace groundgate::importing {
namespace {

namespace fs = std::filesystem;
using targets::SourceLocation;

/// Escapes the ERB tags in rendered text, so that loading the plugin does not render it again. `replacements` are whole
/// lines, by their numbers.
std::string escape_tags(std::string_view text, const std::map<int, std::string>& replacements = {}) {
    std::string plain;
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        plain += replacements.contains(number)            ? replacements.at(number)
                 : accessors::trim(line).starts_with('#') ? std::string(line)
                                                          : with_tags_escaped(line);
        plain += '\n';
    }
    return plain;
}

/// Blanks the lines that `&` joins to one that is replaced.
void blank_continued_lines(std::string_view text, std::map<int, std::string>& replacements) {
    int first = 1;
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        for (; first < number && replacements.contains(number); ++first) {
            replacements[first] = "";
        }
        first = accessors::trim(line).ends_with('&') && line.find('#') == std::string_view::npos ? first : number + 1;
    }
}

std::string line_of(const targets::Statement& statement) {
    std::string line =
        (statement.keyword == "INTERFACE" || statement.keyword == "ROUTER" ? "\n" : "  ") + statement.keyword;
    for (const targets::Token& token : statement.args) {
        line += ' ' + as_word(token.text);
    }
    return line + '\n';
}

class CosmosImporter {
public:
    CosmosImporter(const fs::path& root, fs::path output, const targets::Variables& overrides)
        : library_(root / "lib"), files_(root), source_(files_.folder()), output_(std::move(output)), ruby_(root) {
        job_.variables =
            fs::exists(source_ / "plugin.txt") ? targets::read_variables(source_ / "plugin.txt", overrides) : overrides;
        for (const fs::directory_entry& target : fs::is_directory(source_ / "targets")
                                                     ? fs::directory_iterator(source_ / "targets")
                                                     : fs::directory_iterator()) {
            job_.library_folders.push_back(target.path() / "lib");
        }
        std::ranges::sort(job_.library_folders);
        job_.library_folders.insert(job_.library_folders.begin(), library_);
    }

    void run() {
        const fs::path path = source_ / "operations.txt";
        std::string operations = fs::exists(path) ? escape_tags(render(path)) + '\n' : "";
        const bool is_project = targets::is_cosmos4_project(source_);
        const bool is_cosmos4 = source_.filename() == "config" || is_project;
        operations +=
            is_cosmos4 ? "# Names may have what COSMOS 4 allowed, such as two underscores.\nALLOW_COSMOS4_NAMES\n" : "";
        const bool has_cosmos4_names = read_operations(as_rendered(operations, path), warnings_).has_cosmos4_names;
        if (is_project) {
            import_project();
        } else {
            import_plugin(has_cosmos4_names);
        }
        copy_files(library_, output_ / "lib");
        if (!operations.empty()) {
            write_file(output_ / "operations.txt", operations + not_carried_over_);
        }
    }

private:
    static targets::RenderedText as_rendered(std::string text, const fs::path& file) {
        return {.text = std::move(text), .files = {SourceLocation::of_file(file.string())}};
    }

    void import_plugin(bool has_cosmos4_names) {
        const fs::path path = source_ / "plugin.txt";
        const std::string text = fs::exists(path) ? render(path) : "";
        const targets::PluginFile file =
            fs::exists(path)
                ? read_plugin_statements(targets::StatementReader(as_rendered(text, path), warnings_).rest(),
                                         SourceLocation::of_file(path.string()), has_cosmos4_names, warnings_)
                : targets::imply_plugin_file(source_, has_cosmos4_names);
        // A folder renders differently under each name, so each name gets a folder.
        std::map<int, std::string> target_lines;
        for (const targets::TargetLine& line : file.targets) {
            import_target(line);
            target_lines[line.where.line] = fmt::format("TARGET {0} {0}", line.name);
        }
        blank_continued_lines(text, target_lines);
        if (fs::exists(path)) {
            write_file(output_ / "plugin.txt", escape_tags(text, target_lines));
        }
    }

    void import_project() {
        targets::Warnings of_project;
        const targets::Cosmos4Project project = read_cosmos4_project(
            files_, [this](const fs::path& file) { return as_rendered(render(file), file); }, of_project);
        for (const targets::LeftOut& part : of_project.left_out) {
            not_carried_over_ += left_out_line(part);
        }
        std::string text;
        for (const targets::TargetLine& line : project.targets) {
            import_target(line);
            text += fmt::format("TARGET {0} {0}\n", as_word(line.name));
        }
        for (const targets::Statement& statement : project.links) {
            text += line_of(statement);
        }
        write_file(output_ / "plugin.txt", text);
    }

    std::string render(const fs::path& file) {
        job_.file = file;
        std::string text = targets::read_without_templates(file).text;
        if (text.find("<%") != std::string::npos) {
            text = ruby_.render(job_);
            job_.required.clear();
        }
        return text;
    }

    static std::vector<fs::path> files_under(const fs::path& folder) {
        std::vector<fs::path> files;
        for (const fs::directory_entry& entry :
             fs::is_directory(folder) ? fs::recursive_directory_iterator(folder) : fs::recursive_directory_iterator()) {
            if (entry.is_regular_file()) {
                files.push_back(entry.path().lexically_relative(folder));
            }
        }
        // In the order in which they are loaded, since one file's template may use what an earlier one has set.
        std::ranges::sort(files, {}, &fs::path::native);
        return files;
    }

    static void copy_files(const fs::path& from, const fs::path& to) {
        for (const fs::path& file : files_under(from)) {
            copy_writable(from / file, to / file);
        }
    }

    void import_target(const targets::TargetLine& line) {
        if (line.name.find('/') != std::string::npos || line.name.starts_with('.')) {
            throw targets::ConfigError(line.where, "the target name {} cannot be that of a folder", line.name);
        }
        const fs::path from = source_ / "targets" / find_target_folder(source_, line);
        const fs::path to = output_ / "targets" / line.name;
        const auto import_file = [&](const fs::path& file, const fs::path& new_name) {
            const std::string text = uses_templates(line, from / file)
                                         ? render(from / file)
                                         : targets::read_without_templates(from / file).text;
            write_file(to / new_name, uses_templates(line, to / new_name) ? escape_tags(text) : text);
            return text;
        };
        copy_files(from, to);
        job_.variables["target_name"] = line.name;
        std::erase(job_.library_folders, from / "lib");
        job_.library_folders.insert(job_.library_folders.begin(), from / "lib");
        std::vector<fs::path> listed;
        files_.check_inside(from / line.target_file, line.where);
        const bool has_target_file = line.target_file != "target.txt" || fs::exists(from / line.target_file);
        targets::StatementReader reader(
            as_rendered(has_target_file ? import_file(line.target_file, "target.txt") : "", from / line.target_file),
            warnings_);
        while (const auto statement = reader.next()) {
            if (statement->keyword == "REQUIRE" && !statement->args.empty() && !statement->arg(0).ends_with(".py")) {
                job_.required.push_back(statement->arg(0));
            } else if (statement->keyword == "COMMANDS" || statement->keyword == "TELEMETRY") {
                listed.emplace_back(fs::path(statement->arg_or_empty(0)).lexically_normal());
            }
        }
        for (const fs::path& file : files_under(from / "cmd_tlm")) {
            const std::string name = accessors::to_upper(file.filename().string());
            if (listed.empty() ? name.ends_with(".TXT") && name.find_first_of("_.") != 0
                               : std::ranges::count(listed, file) > 0) {
                import_file("cmd_tlm" / file, "cmd_tlm" / file);
            }
        }
    }

    fs::path library_;
    targets::PluginFiles files_;
    fs::path source_;
    fs::path output_;
    Ruby ruby_;
    std::string not_carried_over_;
    RubyJob job_;
    targets::Warnings warnings_;  ///< Checking the result gives them again.
};

}  // namespace

void import_cosmos(const fs::path& root, const targets::Variables& overrides, const fs::path& output) {
    CosmosImporter(root, output, overrides).run();
}

}  // namespace groundgate::importing
