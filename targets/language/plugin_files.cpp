#include "targets/language/plugin_files.hpp"

#include <algorithm>
#include <tuple>

#include "accessors/text.hpp"

namespace groundgate::targets {

namespace fs = std::filesystem;

std::vector<fs::path> visible_files_in(const fs::path& folder) {
    std::vector<fs::path> files;
    for (const fs::directory_entry& entry :
         fs::is_directory(folder) ? fs::recursive_directory_iterator(folder) : fs::recursive_directory_iterator()) {
        if (entry.path().filename().string().find_first_of("_.") != 0 && !entry.is_directory()) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files, {}, &fs::path::native);
    return files;
}

PluginFiles::PluginFiles(fs::path root)
    : folder_(!fs::exists(root / "plugin.txt") && !fs::exists(root / "targets") && fs::exists(root / "config/targets")
                  ? root / "config"
                  : root),
      roots_{std::move(root)},
      real_roots_{fs::weakly_canonical(fs::absolute(roots_.front()))} {}

void PluginFiles::add_folder(const fs::path& folder) {
    if (!is_inside(folder)) {
        roots_.push_back(folder);
        real_roots_.push_back(fs::weakly_canonical(fs::absolute(folder)));
        if (code_) {
            index_code_in(folder);
        }
    }
}

bool PluginFiles::is_inside(const fs::path& path) const {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(fs::absolute(path), ignored);
    return std::ranges::any_of(real_roots_, [&real](const fs::path& root) {
        const fs::path relative = real.lexically_relative(root);
        return !relative.empty() && *relative.begin() != "..";
    });
}

void PluginFiles::check_inside(const fs::path& path, const SourceLocation& where) const {
    if (!is_inside(path)) {
        throw ConfigError(where, "{} lies outside the plugin", path.string());
    }
}

void PluginFiles::index_code() {
    if (!code_) {
        code_.emplace();
        for (const fs::path& root : roots_) {
            index_code_in(root);
        }
    }
}

void PluginFiles::index_code_in(const fs::path& root) {
    for (auto file = fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied);
         file != fs::end(file); ++file) {
        const std::string name = file->path().filename().string();
        if (name.starts_with('.') || name == "node_modules") {
            file.disable_recursion_pending();
        } else if ((name.ends_with(".rb") || name.ends_with(".py")) && is_inside(file->path())) {
            code_.value().emplace(accessors::class_key(name), file->path());
            owned_code_.emplace(owner_of(file->path()) + accessors::class_key(name), file->path());
            has_ruby_ = has_ruby_ || name.ends_with(".rb");
        }
    }
}

bool PluginFiles::has_only_python() {
    index_code();
    return !code_->empty() && !has_ruby_;
}

/// The folder of the target that holds `path`, and a slash. Empty if no target does.
std::string PluginFiles::owner_of(const fs::path& path) const {
    const fs::path from_targets = path.lexically_relative(folder_ / "targets");
    return from_targets.empty() || *from_targets.begin() == ".." ? "" : from_targets.begin()->string() + '/';
}

/// 0 in the target that holds `near`, 1 in the plugin's own folders, and 2 in another target.
int PluginFiles::distance(const fs::path& path, const fs::path& near) const {
    const std::string owner = owner_of(path);
    return owner.empty() ? 1 : owner == owner_of(near) ? 0 : 2;
}

std::optional<fs::path> PluginFiles::find_required(std::string_view name, const fs::path& near, bool is_relative) {
    index_code();
    const fs::path file = std::string(name).append(name.ends_with(".rb") ? "" : ".rb");
    const fs::path beside = (near.parent_path() / file).lexically_normal();
    std::string ending = '/' + file.lexically_normal().string();
    while (ending.starts_with("/../")) {
        ending.erase(0, 3);
    }
    std::multimap<std::pair<bool, int>, fs::path> ranked;
    const std::string key = accessors::class_key(name);
    auto [entry, end] = owned_code_.equal_range(owner_of(near) + key);
    // The other targets are searched only if this one lacks the exact file, or one of that name in its own lib/.
    if (std::none_of(entry, end, [&](const auto& own) {
            return is_relative ? own.second.lexically_normal() == beside
                               : own.second.native().ends_with("/lib" + ending);
        })) {
        std::tie(entry, end) = code_->equal_range(key);
    }
    for (; entry != end; ++entry) {
        const fs::path& path = entry->second;
        if (is_relative && path.lexically_normal() == beside) {
            return path;
        }
        if (path.native().ends_with(ending)) {
            // Ruby itself looks only in the folders named lib.
            ranked.emplace(std::pair(!path.native().ends_with("/lib" + ending), distance(path, near)), path);
        }
    }
    return !ranked.empty() && ranked.count(ranked.begin()->first) == 1 ? std::optional(ranked.begin()->second)
                                                                       : std::nullopt;
}

std::optional<fs::path> PluginFiles::find_code(std::string_view class_name, const fs::path& near,
                                               std::string_view extension) {
    index_code();
    const auto rank = [&](const auto& entry) {
        return std::tuple(distance(entry.second, near), entry.second.extension() != extension, entry.second);
    };
    const std::string key = accessors::class_key(class_name);
    auto [first, end] = owned_code_.equal_range(owner_of(near) + key);
    if (first == end) {
        std::tie(first, end) = code_->equal_range(key);
    }
    return first == end ? std::nullopt : std::optional(std::ranges::min_element(first, end, {}, rank)->second);
}

}  // namespace groundgate::targets
