#include "targets/language/code_folders.hpp"

#include "targets/language/plugin_files.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::targets {

std::string version_of_file(const std::filesystem::path& file) {
    std::error_code ignored;
    return fmt::format("{} {}", std::filesystem::file_size(file, ignored),
                       std::filesystem::last_write_time(file, ignored).time_since_epoch().count());
}

void add_code_folder(PluginCode& code, PluginCode::Folder folder,
                     const std::function<RenderedText(const std::filesystem::path&)>& render) {
    const auto in_full = [](const std::filesystem::path& path) {
        return std::filesystem::weakly_canonical(absolute(path));
    };
    const auto add_to_fingerprint = [&code](const std::string& text) {
        code.fingerprint = std::hash<std::string>()(std::to_string(code.fingerprint) + text);
    };
    for (const std::filesystem::path& file : visible_files_in(folder.path / "lib")) {
        if (file.extension() != ".rb" && file.extension() != ".py") {
            add_to_fingerprint(version_of_file(file));
            continue;
        }
        // A file that cannot be rendered is a fault only if something loads it.
        try {
            std::string text = read_file(file, {});
            if (text.find("<%") != std::string::npos) {
                text = render(file).text;
                folder.rendered.push_back({in_full(file).string(), Object{{"text", text}}});
            }
            add_to_fingerprint(text);
        } catch (const ConfigError& error) {
            folder.rendered.push_back({in_full(file).string(), Object{{"error", error.what()}}});
        }
    }
    folder.path = in_full(folder.path);
    code.folders.push_back(std::move(folder));
}

}  // namespace groundgate::targets
