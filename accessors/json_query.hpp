#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "accessors/value.hpp"

// A JSONPath query as a tree, in the terms of RFC 9535.
namespace groundgate::accessors {

struct FilterExpression;

struct Selector {
    enum class Kind { name, wildcard, index, slice, filter };

    Kind kind = Kind::wildcard;
    std::string name;
    std::optional<std::int64_t> start;  ///< Of a slice, or else the index.
    std::optional<std::int64_t> end;
    std::int64_t step = 1;
    std::vector<FilterExpression> filter;  ///< One, for a filter.
};

struct Segment {
    bool descends = false;
    std::vector<Selector> selectors;
};

struct JsonQuery {
    bool is_relative = false;  ///< It starts at `@`.
    std::vector<Segment> segments;

    /// Whether it has only names and indexes, one at a time, and so matches at most one value.
    bool is_singular() const;
};

struct FilterExpression {
    enum class Kind {
        literal,
        query,  ///< As a test, whether it matches anything.
        length,
        count,
        value,
        regular_expression,
        any,
        all,
        negation,
        equal,
        less,
        less_or_equal,
    };

    Kind kind = Kind::literal;
    std::vector<FilterExpression> operands;
    Value literal;
    JsonQuery query;
};

/// Takes what the RFC does, and no more. Throws ValueError, or UnsupportedPath if it is valid but has match() or
/// search().
JsonQuery parse_json_query(std::string_view text);

}  // namespace groundgate::accessors
