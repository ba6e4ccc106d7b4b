#pragma once

#include <string_view>
#include <vector>

#include "gateway/hosts/host_context.hpp"
#include "gateway/links/link_config.hpp"
#include "targets/language/variables.hpp"
#include "targets/model/plugin.hpp"
#include "tools/cli/subcommands.hpp"

namespace groundgate::tools {

/// Throws UsageError.
targets::Variables parse_variables(const std::vector<std::string>& assignments);
/// Throws UsageError or ConfigError.
targets::Plugin load_plugin(const PluginOptions& options, const std::vector<std::string>& only_interfaces = {});
void print_warnings(const targets::Plugin& plugin, std::size_t first = 0);

/// For a subcommand that runs the plugin's code with no gateway. What the code logs goes to standard error.
std::shared_ptr<gateway::HostContext> make_host_context(std::shared_ptr<const targets::Catalog> catalog);
/// What to tell someone whose plugin has code that is not running. Empty if it has none.
std::string_view advice_on_code(const targets::Plugin& plugin);

/// The plugin that the command line names, with its interfaces checked. Its warnings go to standard error.
struct LoadedPlugin {
    explicit LoadedPlugin(const PluginOptions& options, const std::vector<std::string>& only_interfaces = {});
    LoadedPlugin(const LoadedPlugin&) = delete;
    LoadedPlugin& operator=(const LoadedPlugin&) = delete;

    /// Ignores case. Throws, with the nearest name.
    const targets::Target& target(std::string_view name) const;

    targets::Plugin plugin;
    std::vector<gateway::LinkConfig> links;
};

}  // namespace groundgate::tools
