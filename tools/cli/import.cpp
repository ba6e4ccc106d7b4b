#include "targets/language/plugin_files.hpp"
#include "tools/cli/plugin_folder.hpp"
#include "tools/cli/plugin_options.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/importing/cosmos_import.hpp"
#include "tools/importing/yamcs_import.hpp"

namespace groundgate::tools {
namespace {

namespace fs = std::filesystem;

void write_plugin(const ImportOptions& options) {
    const PluginFolder source(options.plugin.folder);
    const fs::path folder = targets::PluginFiles(source.path()).folder();
    const bool is_for_cosmos = fs::exists(folder / "plugin.txt") || fs::exists(folder / "targets");
    if (auto project = is_for_cosmos ? std::nullopt : importing::find_yamcs_project(source.path())) {
        project->instance = options.instance.empty() ? project->instance : options.instance;
        import_yamcs(*project, parse_variables(options.plugin.variables), options.output);
        return;
    }
    if (!options.instance.empty()) {
        throw UsageError(
            fmt::format("--instance is for a Yamcs project, and {} has no etc/yamcs.NAME.yaml", options.plugin.folder));
    }
    complain(
        "This runs the plugin's code with the installed ruby, and with all your rights. Import only what you trust.");
    importing::import_cosmos(source.path(), parse_variables(options.plugin.variables), options.output);
}

}  // namespace

int import_plugin(const ImportOptions& options) {
    const fs::path output = options.output;
    if (fs::exists(output) && (!fs::is_directory(output) || !fs::is_empty(output))) {
        throw std::runtime_error(options.output + " already has something in it; name a new folder");
    }
    const bool existed = fs::exists(output);
    try {
        write_plugin(options);
    } catch (const std::exception&) {
        // Half a plugin could load, and lack commands or their checks.
        std::error_code ignored;
        for (const char* made : {"targets", "lib", "plugin.txt", "operations.txt"}) {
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
