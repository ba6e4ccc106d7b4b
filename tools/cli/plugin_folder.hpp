#pragma once

#include <filesystem>

namespace groundgate::tools {

/// Where the files of a plugin are. A `.gem` is unpacked into a temporary folder, which lasts as long as this does.
class PluginFolder {
public:
    /// Throws ConfigError.
    explicit PluginFolder(std::filesystem::path given);
    PluginFolder(const PluginFolder&) = delete;
    PluginFolder& operator=(const PluginFolder&) = delete;
    ~PluginFolder();

    const std::filesystem::path& path() const { return path_; }

private:
    void unpack(const std::filesystem::path& gem);

    std::filesystem::path path_;
    std::filesystem::path temporary_;
};

}  // namespace groundgate::tools
