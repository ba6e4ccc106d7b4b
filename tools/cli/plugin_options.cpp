#include "tools/cli/plugin_options.hpp"

#include "accessors/text.hpp"
#include "gateway/hosts/write_conversions.hpp"
#include "targets/language/plugin_loader.hpp"
#include "tools/cli/plugin_folder.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {

targets::Variables parse_variables(const std::vector<std::string>& assignments) {
    targets::Variables variables;
    for (const std::string& assignment : assignments) {
        const std::size_t equals = assignment.find('=');
        if (equals == 0 || equals == std::string::npos) {
            throw UsageError(fmt::format("--var takes NAME=VALUE, not '{}'", assignment));
        }
        variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
    return variables;
}

targets::Plugin load_plugin(const PluginOptions& options, const std::vector<std::string>& only_interfaces) {
    const auto folder = std::make_shared<const PluginFolder>(options.folder);
    const auto code = options.allows_code ? std::make_shared<targets::PluginCode>() : nullptr;
    if (code) {
        code->files = folder;
        code->write_runner = std::make_shared<gateway::WriteConversions>(make_host_context(nullptr));
    }
    return targets::load_plugin(folder->path(), parse_variables(options.variables), only_interfaces, code);
}

std::shared_ptr<gateway::HostContext> make_host_context(std::shared_ptr<const targets::Catalog> catalog) {
    auto context =
        std::make_shared<gateway::HostContext>([](gateway::Level, const std::string& line) { complain(line); });
    if (catalog) {
        context->catalog = [catalog = std::move(catalog)]() -> const targets::Catalog& { return *catalog; };
    }
    return context;
}

std::string_view advice_on_code(const targets::Plugin& plugin) {
    return plugin.has_unrun_code
               ? "The plugin has code of its own. If you trust it, --allow-plugin-code runs it, with your rights."
               : "";
}

void print_warnings(const targets::Plugin& plugin, std::size_t first) {
    for (const std::string& warning : std::span(plugin.warnings.messages).subspan(first)) {
        complain("warning: " + warning);
    }
}

LoadedPlugin::LoadedPlugin(const PluginOptions& options, const std::vector<std::string>& only_interfaces)
    : plugin(load_plugin(options, only_interfaces)), links(gateway::read_link_configs(plugin)) {
    print_warnings(plugin);
}

const targets::Target& LoadedPlugin::target(std::string_view name) const {
    const targets::Target* found = plugin.catalog->find(accessors::to_upper(name));
    if (found == nullptr) {
        throw std::runtime_error(fmt::format("the plugin has no target '{}'{}", name,
                                             targets::did_you_mean_one_of(name, plugin.catalog->targets())));
    }
    return *found;
}

}  // namespace groundgate::tools
