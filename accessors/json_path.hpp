#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "accessors/value.hpp"

namespace groundgate::accessors {

/// Arrays and objects nest at most this deep, in paths and in documents.
inline constexpr std::size_t max_json_depth = 64;

/// A JSONPath that names one value, split into its steps: `$`, `.name`, `[index]` and `['any text']`.
class JsonPath {
public:
    using Step = std::variant<std::string, std::size_t>;
    static constexpr std::size_t max_index = 65535;

    /// Throws ValueError, with the position, for anything else. The leading `$.` may be left out.
    explicit JsonPath(std::string_view text);

    const std::vector<Step>& steps() const { return steps_; }

    /// Null if the path leads nowhere.
    const Value& find(const Value& document) const;

    /// Puts `value` into `document`, creating the objects and elements on the way. Throws ValueError rather than
    /// replace something of another kind.
    void write(Value& document, Value value) const;

private:
    std::vector<Step> steps_;
};

/// Compiles each distinct path once.
class JsonPathCache {
public:
    std::shared_ptr<const JsonPath> compile(std::string_view text);

private:
    std::map<std::string, std::shared_ptr<const JsonPath>, std::less<>> paths_;
};

}  // namespace groundgate::accessors
