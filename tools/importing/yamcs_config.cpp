#include "tools/importing/yamcs_config.hpp"

#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cstdlib>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/language/text_file.hpp"

namespace groundgate::importing {
namespace {

using targets::ConfigError;

constexpr int deepest_merge = 4;

/// `reference` is what stands between `${` and `}`: a name, and perhaps a colon and a default.
std::optional<std::string> property_value(const std::string& reference, const targets::Variables& properties) {
    const std::size_t colon = reference.find(':');
    const std::string name = reference.substr(0, colon);
    if (const auto given = properties.find(name); given != properties.end()) {
        return given->second;
    }
    if (const char* value = name.starts_with("env.") ? std::getenv(name.c_str() + 4) : nullptr) {
        return value;
    }
    return colon != std::string::npos ? std::optional(reference.substr(colon + 1)) : std::nullopt;
}

}  // namespace

Setting::Setting(const YAML::Node* node, const Setting& parent, std::string key)
    : key_(std::move(key)), where_(parent.where_), properties_(parent.properties_) {
    if (node != nullptr && node->IsDefined() && !node->IsNull()) {
        node_ = std::make_shared<const YAML::Node>(*node);
        where_.line = node->Mark().line + 1;
    }
}

Setting Setting::of_file(const std::filesystem::path& path, const targets::Variables& properties) {
    Setting file;
    file.where_ = targets::SourceLocation::of_file(path.string());
    file.properties_ = &properties;
    try {
        const YAML::Node root = YAML::Load(targets::read_text_file(path));
        return {&root, file, "the file"};
    } catch (const YAML::Exception& error) {
        throw ConfigError({file.where_.file, error.mark.line + 1}, "this is not YAML: {}", error.msg);
    }
}

bool Setting::is_text() const {
    return node_ && node_->IsScalar();
}

Setting Setting::operator[](std::string_view key) const {
    return find(std::string(key), 0);
}

/// yaml-cpp leaves it to its users to follow `<<`, which merges other maps into one.
Setting Setting::find(const std::string& key, int depth) const {
    if (!node_ || !node_->IsMap()) {
        return {nullptr, *this, key};
    }
    const YAML::Node own = (*node_)[key];
    const YAML::Node merged = (*node_)["<<"];
    for (const Setting& other :
         own.IsDefined() || depth == deepest_merge ? std::vector<Setting>() : Setting(&merged, *this, "<<").each()) {
        if (Setting found = other.find(key, depth + 1)) {
            return found;
        }
    }
    return {&own, *this, key};
}

Setting Setting::with_first(const Setting& other) const {
    YAML::Node both;
    both["<<"].push_back(*other.node_);
    both["<<"].push_back(*node_);
    Setting merged(&both, *this, key_);
    merged.where_ = where_;
    return merged;
}

std::vector<std::string> Setting::keys(int depth) const {
    std::vector<std::string> keys;
    if (!node_ || !node_->IsMap() || depth > deepest_merge) {
        return keys;
    }
    for (const auto& entry : *node_) {
        if (entry.first.Scalar() != "<<") {
            keys.push_back(entry.first.Scalar());
            continue;
        }
        for (const Setting& other : Setting(&entry.second, *this, "<<").each()) {
            std::ranges::copy(other.keys(depth + 1), std::back_inserter(keys));
        }
    }
    return keys;
}

std::vector<Setting> Setting::each() const {
    if (!node_ || !node_->IsSequence()) {
        return node_ ? std::vector{*this} : std::vector<Setting>();
    }
    std::vector<Setting> elements;
    for (const auto& element : *node_) {
        elements.push_back({&element, *this, key_});
    }
    return elements;
}

std::string Setting::text(std::string_view fallback) const {
    if (node_ && !node_->IsScalar()) {
        throw ConfigError(where_, "{} must be one value", key_);
    }
    std::string text = node_ ? node_->Scalar() : std::string(fallback);
    // From the end, so that a default which is itself a property is filled in first.
    for (std::size_t start = text.rfind("${"); start != std::string::npos;
         start = start == 0 ? std::string::npos : text.rfind("${", start - 1)) {
        const std::size_t end = text.find('}', start);
        if (const auto value = end != std::string::npos
                                   ? property_value(text.substr(start + 2, end - start - 2), *properties_)
                                   : std::nullopt) {
            text.replace(start, end + 1 - start, *value);
        }
    }
    return text;
}

double Setting::number(std::optional<double> fallback) const {
    const std::optional<double> number = node_ ? accessors::parse_number(text()).to_double() : fallback;
    if (!number) {
        throw ConfigError(where_, "{} {}", key_,
                          node_ ? fmt::format("must be a number, not '{}'", text()) : "is missing");
    }
    return *number;
}

std::string Setting::as_yaml() const {
    return node_ ? YAML::Dump(*node_) : "";
}

bool Setting::flag(bool fallback) const {
    bool flag = fallback;
    if (node_ && !YAML::convert<bool>::decode(YAML::Node(text()), flag)) {
        throw ConfigError(where_, "{} must be true or false, not '{}'", key_, text());
    }
    return flag;
}

}  // namespace groundgate::importing
