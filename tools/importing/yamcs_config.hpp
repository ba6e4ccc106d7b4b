#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "targets/language/variables.hpp"
#include "targets/model/diagnostics.hpp"

namespace YAML {  // NOLINT(readability-identifier-naming): yaml-cpp's own name.
class Node;
}  // namespace YAML

namespace groundgate::importing {

/// A place in one of Yamcs's YAML files. There may be nothing at it. All of these throw ConfigError.
class Setting {
public:
    /// `properties` are the values of `${name}`. They must outlive every setting of the file.
    static Setting of_file(const std::filesystem::path& path, const targets::Variables& properties);

    explicit operator bool() const { return node_ != nullptr; }
    bool is_text() const;
    const targets::SourceLocation& where() const { return where_; }

    Setting operator[](std::string_view key) const;
    /// The same map, in which a key is looked for in `other` first.
    Setting with_first(const Setting& other) const;
    /// Those of a map, and of the maps that are merged into it.
    std::vector<std::string> keys(int depth = 0) const;
    /// The elements of a list, or else itself if there is anything.
    std::vector<Setting> each() const;

    /// With its properties filled in. One that has no value stays as it is written.
    std::string text(std::string_view fallback = "") const;
    /// Without a fallback, it must be there.
    double number(std::optional<double> fallback = std::nullopt) const;
    bool flag(bool fallback) const;
    /// All that is at it, for comparing it with another.
    std::string as_yaml() const;

private:
    Setting(const YAML::Node* node, const Setting& parent, std::string key);
    Setting() = default;
    Setting find(const std::string& key, int depth) const;

    std::shared_ptr<const YAML::Node> node_;
    std::string key_;
    targets::SourceLocation where_;
    const targets::Variables* properties_ = nullptr;
};

}  // namespace groundgate::importing
