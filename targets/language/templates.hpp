#pragma once

#include <filesystem>
#include <memory>

#include "targets/language/plugin_files.hpp"
#include "targets/language/rendered_text.hpp"
#include "targets/language/variables.hpp"

namespace groundgate::targets {

/// Runs the ERB of plugin.txt, or of one target's files, which share their constants. Throws ConfigError.
class Templates {
public:
    Templates(PluginFiles& files, Variables variables);
    /// In COSMOS one Ruby process renders all targets, so a target can use a constant that another has required. To
    /// match that, the files required here are offered to `shared`, and a missing constant is looked for there.
    Templates(PluginFiles& files, Variables variables, Templates* shared);
    Templates(const Templates&) = delete;
    Templates& operator=(const Templates&) = delete;
    ~Templates();

    RenderedText render(const std::filesystem::path& path);
    /// Takes the constants of a Ruby file, if the plugin has it. `from` is the file that asks.
    void require(std::string_view name, const std::filesystem::path& from);
    /// The same, but the file is read only when a target lacks a constant.
    void offer(std::string_view name, const std::filesystem::path& from);

private:
    class Renderer;
    std::unique_ptr<Renderer> renderer_;
};

/// With its ERB left as it is.
RenderedText read_without_templates(const std::filesystem::path& path);

}  // namespace groundgate::targets
