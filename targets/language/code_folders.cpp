#include "targets/language/code_folders.hpp"

#include "targets/language/plugin_files.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::targets {

void add_code_folder(PluginCode& code, PluginCode::Folder folder,
                     const std::function<RenderedText(const std::filesystem::path&)>& render) {
    const auto in_full = [](const std::filesystem::path& path) {
        return std::filesystem::weakly_canonical(absolute(path));
    };
    for (const std::filesystem::path& file : visible_files_in(folder.path / "lib")) {
        if (file.extension() != ".rb" && file.extension() != ".py") {
            continue;
        }
        // A file that cannot be rendered is a fault only if something loads it.
        try {
            std::string text = read_file(file, {});
            if (text.find("<%") != std::string::npos) {
                text = render(file).text;
                folder.rendered.push_back({in_full(file).string(), Object{{"text", text}}});
            }
            code.fingerprint = std::hash<std::string>()(std::to_string(code.fingerprint) + text);
        } catch (const ConfigError& error) {
            folder.rendered.push_back({in_full(file).string(), Object{{"error", error.what()}}});
        }
    }
    folder.path = in_full(folder.path);
    code.folders.push_back(std::move(folder));
}

}  // namespace groundgate::targets
