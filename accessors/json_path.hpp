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

struct JsonQuery;

/// A valid path that has match() or search().
class UnsupportedPath : public ValueError {
public:
    using ValueError::ValueError;
};

/// A JSONPath of RFC 9535. It stands for its first match.
class JsonPath {
public:
    using Step = std::variant<std::string, std::size_t>;
    static constexpr std::size_t max_index = 65535;

    /// Throws ValueError, with the position. The leading `$.` may be left out, and a plain path may have any name after
    /// a dot, as in `$.fan-2`.
    explicit JsonPath(std::string_view text);

    /// Those of a plain path, which has only names, and indexes from 0 to max_index. Any other has a query instead.
    const std::vector<Step>& steps() const { return steps_; }
    const JsonQuery* query() const { return query_.get(); }
    /// Whether the RFC allows it as it was written, but for a `$.` that was left out.
    bool is_standard() const { return is_standard_; }

    /// Null if the path leads nowhere.
    const Value& find(const Value& document) const;
    /// Throws ValueError if the search takes too long.
    std::vector<const Value*> find_all(const Value& document) const;

    /// Puts `value` into `document`. A plain path creates the objects and elements on the way, and any other must match
    /// exactly one value. Throws ValueError rather than replace something of another kind.
    void write(Value& document, Value value) const;

private:
    std::vector<Step> steps_;
    std::shared_ptr<const JsonQuery> query_;
    bool is_standard_ = true;
};

/// Compiles each distinct path once.
class JsonPathCache {
public:
    std::shared_ptr<const JsonPath> compile(std::string_view text);

private:
    std::map<std::string, std::shared_ptr<const JsonPath>, std::less<>> paths_;
};

}  // namespace groundgate::accessors
