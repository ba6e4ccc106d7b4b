#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "targets/model/diagnostics.hpp"

namespace groundgate::targets {

/// The files under `folder` at any depth, sorted. It skips names that start with an underscore (ERB partials) or with a
/// dot (what editors and archivers leave behind).
std::vector<std::filesystem::path> visible_files_in(const std::filesystem::path& folder);

struct PluginCode;

/// A plugin's folder, for the files that its definitions name.
class PluginFiles {
public:
    explicit PluginFiles(std::filesystem::path root);

    /// The one with `targets/` in it. In a COSMOS 4 project that is `config/`.
    const std::filesystem::path& folder() const { return folder_; }
    /// Makes a folder that lies elsewhere a part of the plugin.
    void add_folder(const std::filesystem::path& folder);
    bool has_only_python();
    /// Throws ConfigError if `path`, with its links followed, leads out of the plugin.
    void check_inside(const std::filesystem::path& path, const SourceLocation& where) const;
    /// The Ruby or Python file of a class, however that is spelt. The target that holds `near` is searched first, then
    /// the plugin's own folders, then other targets. `extension` settles a tie.
    std::optional<std::filesystem::path> find_code(std::string_view class_name, const std::filesystem::path& near,
                                                   std::string_view extension);
    /// The Ruby file whose path ends in `name`, unless several fit equally well. If `is_relative`, one that `name`
    /// leads to from the file `near` comes first.
    std::optional<std::filesystem::path> find_required(std::string_view name, const std::filesystem::path& near,
                                                       bool is_relative);

    /// Notes that a file was used, as a template or as XTCE for example, so that it is not reported as unread.
    void note_read(const std::filesystem::path& path) { read_.insert(path.lexically_normal()); }
    bool was_read(const std::filesystem::path& path) const { return read_.contains(path.lexically_normal()); }

    /// Null unless the plugin's own code is allowed to run.
    std::shared_ptr<PluginCode> allowed_code;
    bool has_unrun_code = false;  ///< See Plugin.

private:
    void index_code();
    void index_code_in(const std::filesystem::path& root);
    std::string owner_of(const std::filesystem::path& path) const;
    int distance(const std::filesystem::path& path, const std::filesystem::path& near) const;
    bool is_inside(const std::filesystem::path& path) const;

    std::filesystem::path folder_;
    std::vector<std::filesystem::path> roots_;
    std::vector<std::filesystem::path> real_roots_;  ///< With their links followed.
    std::set<std::filesystem::path> read_;
    std::optional<std::multimap<std::string, std::filesystem::path>> code_;  ///< By class_key().
    /// The same files, by owner_of() and then class_key(), since many targets may each have a file of one name.
    std::multimap<std::string, std::filesystem::path> owned_code_;
    bool has_ruby_ = false;
};

}  // namespace groundgate::targets
