#include <algorithm>
#include <fstream>
#include <map>

#include "accessors/text.hpp"
#include "targets/language/plugin_loader.hpp"
#include "targets/language/target_folder.hpp"
#include "targets/language/templates.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/cli/ruby.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

namespace fs = std::filesystem;
using targets::SourceLocation;

/// So that loading it does not take what is now plain text for ERB. `replacements` are whole lines, by their numbers.
void write_plain(const fs::path& path, std::string_view text, bool will_be_rendered,
                 const std::map<int, std::string>& replacements = {}) {
    fs::create_directories(path.parent_path());
    std::ofstream file(path, std::ios::binary);
    for (int number = 1; !text.empty(); ++number) {
        std::string line(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(text.size(), line.size() + 1));
        for (std::size_t tag = line.find("<%");
             will_be_rendered && tag != std::string::npos && !accessors::trim(line).starts_with('#');
             tag = line.find("<%", tag + 3)) {
            line.insert(tag + 1, 1, '%');
        }
        file << (replacements.contains(number) ? replacements.at(number) : line) << '\n';
    }
    if (!file.flush()) {
        throw std::runtime_error("cannot write " + path.string());
    }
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

class Importer {
public:
    Importer(const fs::path& root, fs::path output, const targets::Variables& overrides)
        : library_(root / "lib"), source_(targets::PluginFiles(root).folder()), output_(std::move(output)) {
        job_.variables =
            fs::exists(source_ / "plugin.txt") ? targets::read_variables(source_ / "plugin.txt", overrides) : overrides;
        job_.library_folders = {library_};
    }

    void run() {
        const fs::path path = source_ / "plugin.txt";
        const std::string text = fs::exists(path) ? render(path) : "";
        const targets::PluginFile file =
            fs::exists(path)
                ? read_plugin_file({.text = text, .files = {SourceLocation::of_file(path.string())}}, warnings_)
                : targets::imply_plugin_file(source_);
        for (const targets::TargetLine& line : file.targets) {
            job_.library_folders.push_back(source_ / "targets" / find_target_folder(source_, line) / "lib");
        }
        // A folder renders differently under each name, so each name gets a folder.
        std::map<int, std::string> target_lines;
        for (const targets::TargetLine& line : file.targets) {
            import_target(line);
            target_lines[line.where.line] = fmt::format("TARGET {0} {0}", line.name);
        }
        blank_continued_lines(text, target_lines);
        copy_files(library_, output_ / "lib");
        if (fs::exists(path)) {
            write_plain(output_ / "plugin.txt", text, true, target_lines);
        }
    }

private:
    std::string render(const fs::path& file) {
        job_.file = file;
        std::string text = targets::read_without_templates(file).text;
        return text.find("<%") == std::string::npos ? text : render_with_ruby(job_);
    }

    static std::vector<fs::path> files_under(const fs::path& folder) {
        std::vector<fs::path> files;
        for (const fs::directory_entry& entry :
             fs::is_directory(folder) ? fs::recursive_directory_iterator(folder) : fs::recursive_directory_iterator()) {
            if (entry.is_regular_file()) {
                files.push_back(entry.path().lexically_relative(folder));
            }
        }
        return files;
    }

    static void copy_files(const fs::path& from, const fs::path& to) {
        for (const fs::path& file : files_under(from)) {
            fs::create_directories((to / file).parent_path());
            fs::copy_file(from / file, to / file);
            fs::permissions(to / file, fs::perms::owner_write, fs::perm_options::add);
        }
    }

    void import_target(const targets::TargetLine& line) {
        if (line.name.find('/') != std::string::npos || line.name.starts_with('.')) {
            throw targets::ConfigError(line.where, "the target name {} cannot be that of a folder", line.name);
        }
        const fs::path from = source_ / "targets" / find_target_folder(source_, line);
        const fs::path to = output_ / "targets" / line.name;
        const auto import_file = [&](const fs::path& file) {
            const std::string text = uses_templates(line, from / file)
                                         ? render(from / file)
                                         : targets::read_without_templates(from / file).text;
            write_plain(to / file, text, uses_templates(line, to / file));
            return text;
        };
        copy_files(from, to);
        job_.variables["target_name"] = line.name;
        job_.library_folders.insert(job_.library_folders.begin(), from / "lib");
        job_.required.clear();
        std::vector<fs::path> listed;
        targets::StatementReader reader({.text = fs::exists(from / "target.txt") ? import_file("target.txt") : "",
                                         .files = {SourceLocation::of_file((from / "target.txt").string())}},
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
                import_file("cmd_tlm" / file);
            }
        }
    }

    fs::path library_;
    fs::path source_;
    fs::path output_;
    RubyJob job_;
    targets::Warnings warnings_;  ///< Checking the result gives them again.
};

}  // namespace

int import_plugin(const ImportOptions& options) {
    const fs::path output = options.output;
    if (fs::exists(output) && (!fs::is_directory(output) || !fs::is_empty(output))) {
        throw std::runtime_error(options.output + " already has something in it; name a new folder");
    }
    complain(
        "This runs the plugin's code with the installed ruby, and with all your rights. Import only what you trust.");
    const bool existed = fs::exists(output);
    try {
        Importer(options.plugin.folder, output, parse_variables(options.plugin.variables)).run();
    } catch (const std::exception&) {
        // Half a plugin could load, and lack commands or their checks.
        std::error_code ignored;
        for (const char* made : {"targets", "lib", "plugin.txt"}) {
            fs::remove_all(output / made, ignored);
        }
        if (!existed) {
            fs::remove(output, ignored);
        }
        throw;
    }
    complain(fmt::format("The plain files are in {}.", options.output));
    return check({.plugin = {.folder = options.output}});
}

}  // namespace groundgate::tools
