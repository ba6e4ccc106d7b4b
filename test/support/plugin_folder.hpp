#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "targets/language/plugin_loader.hpp"

namespace groundgate::test {

/// A temporary folder, usually for a plugin.
class PluginFolder {
public:
    PluginFolder();
    PluginFolder(const PluginFolder&) = delete;
    PluginFolder& operator=(const PluginFolder&) = delete;
    ~PluginFolder();

    const std::filesystem::path& path() const { return path_; }
    PluginFolder& write(const std::string& name, std::string_view content);
    targets::Plugin load(const targets::Variables& variables = {}) const {
        return targets::load_plugin(path_, variables);
    }

private:
    std::filesystem::path path_;
};

/// A plugin with the one target LAB, whose definitions are in `lab.txt`.
targets::Plugin load_lab(std::string_view definitions);

accessors::Bytes hex(std::string_view digits);

/// The message of what `action` throws.
template <typename Action>
std::string error_of(const Action& action) {
    try {
        action();
    } catch (const std::exception& error) {
        return error.what();
    }
    return "(nothing was thrown)";
}

}  // namespace groundgate::test
