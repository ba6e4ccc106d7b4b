#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>

#include "accessors/elements.hpp"
#include "accessors/json_query.hpp"

namespace groundgate::accessors {

/// Runs a JsonQuery on a document where it lies, and gives up once it has taken too many steps.
///
/// `Place` is as for a PathIndex. It also has `is_array()`, `scalar()`, which is nothing for an array or an object, and
/// `cost()`, the steps that it takes to pass over it.
template <typename Place>
class QuerySearch {
public:
    /// It returns false to end the search.
    using Visitor = std::function<bool(const Place&)>;

    /// A value takes at least two bytes of JSON, so the steps allow for several passes over the whole document.
    QuerySearch(Place root, std::size_t document_bytes)
        : root_(root), steps_left_(10'000 + 4 * static_cast<std::int64_t>(document_bytes)) {}

    /// What has been found is then not to be used.
    bool has_given_up() const { return steps_left_ < 0; }

    std::optional<Place> first(const JsonQuery& query) {
        const std::optional<Place> found = first(query, root_);
        return has_given_up() ? std::nullopt : found;
    }
    void for_each(const JsonQuery& query, const Visitor& visit) { follow(query.segments, root_, visit); }

private:
    using Kind = FilterExpression::Kind;

    /// One side of a comparison. It has neither member if its path matches nothing.
    struct Operand {
        std::optional<Value> scalar;
        std::optional<Place> container;
    };

    bool spend(std::size_t steps) { return (steps_left_ -= static_cast<std::int64_t>(steps)) >= 0; }

    // Each of these walks gives false if it was ended early.

    template <typename Visit>
    bool members(const Place& place, const Visit& visit) {
        bool goes_on = true;
        place.for_each_member(
            [&](std::string_view key, Place value) { return goes_on = spend(value.cost()) && visit(key, value); });
        return goes_on;
    }

    template <typename Visit>
    bool children(const Place& place, const Visit& visit) {
        if (!place.is_array()) {
            return members(place, [&visit](std::string_view, const Place& value) { return visit(value); });
        }
        bool goes_on = true;
        place.for_each_child([&](Place child) { return goes_on = spend(child.cost()) && visit(child); });
        return goes_on;
    }

    bool follow(std::span<const Segment> segments, const Place& place, const Visitor& visit) {
        if (segments.empty()) {
            return visit(place);
        }
        const auto go_on = [&](const Place& child) { return follow(segments.subspan(1), child, visit); };
        const Segment& segment = segments.front();
        return std::ranges::all_of(
                   segment.selectors,
                   [&](const Selector& selector) { return select(selector, place, std::cref(go_on)); }) &&
               (!segment.descends ||
                children(place, [&](const Place& child) { return follow(segments, child, visit); }));
    }

    bool select(const Selector& selector, const Place& place, const Visitor& visit) {
        if (!spend(1)) {
            return false;
        }
        switch (selector.kind) {
            case Selector::Kind::name: {
                const std::optional<Place> found = member(place, selector.name);
                return !found || visit(*found);
            }
            case Selector::Kind::wildcard:
                return children(place, visit);
            case Selector::Kind::filter:
                return children(
                    place, [&](const Place& child) { return !holds(selector.filter.front(), child) || visit(child); });
            default:
                return !place.is_array() || slice(selector, place, visit);
        }
    }

    /// An index is a slice of one.
    bool slice(const Selector& selector, const Place& array, const Visitor& visit) {
        const std::int64_t size = size_of(array);
        const std::int64_t step = selector.step;
        const auto from_start = [size](std::int64_t index) { return index < 0 ? size + index : index; };
        const auto bound = [&](std::optional<std::int64_t> index, std::int64_t otherwise) {
            return std::clamp<std::int64_t>(index ? from_start(*index) : otherwise, step < 0 ? -1 : 0,
                                            step < 0 ? size - 1 : size);
        };
        const bool is_index = selector.kind == Selector::Kind::index;
        const std::int64_t first =
            is_index ? from_start(selector.start.value_or(0)) : bound(selector.start, step < 0 ? size : 0);
        const std::int64_t end = is_index ? first + 1 : bound(selector.end, step < 0 ? -1 : size);
        std::vector<Place> backwards;
        std::int64_t next = 0;
        const bool goes_on = step == 0 || children(array, [&](const Place& child) {
                                 const std::int64_t index = next++;
                                 if ((step > 0 ? index < first || index >= end : index > first || index <= end) ||
                                     (index - first) % step != 0) {
                                     return true;
                                 }
                                 return step > 0 ? visit(child) : hold(backwards, child);
                             });
        return goes_on && std::all_of(backwards.rbegin(), backwards.rend(), std::cref(visit));
    }

    bool hold(std::vector<Place>& held, const Place& place) {
        held.push_back(place);
        steps_left_ = held.size() > max_held_values ? -1 : steps_left_;
        return !has_given_up();
    }

    std::optional<Place> member(const Place& object, std::string_view name) {
        std::optional<Place> found;
        members(object, [&](std::string_view key, const Place& value) {
            found = key == name ? std::optional(value) : std::nullopt;
            return !found;
        });
        return found;
    }

    std::int64_t size_of(const Place& container) {
        std::int64_t size = 0;
        children(container, [&size](const Place&) { return ++size > 0; });
        return size;
    }

    bool follow_from(const JsonQuery& query, const Place& current, const Visitor& visit) {
        return follow(query.segments, query.is_relative ? current : root_, visit);
    }

    std::optional<Place> first(const JsonQuery& query, const Place& current) {
        std::optional<Place> found;
        follow_from(query, current, [&found](const Place& match) {
            found = match;
            return false;
        });
        return found;
    }

    bool holds(const FilterExpression& test, const Place& current) {
        if (!spend(1)) {
            return false;
        }
        const auto part_holds = [&](const FilterExpression& part) { return holds(part, current); };
        switch (test.kind) {
            case Kind::query:
                return first(test.query, current).has_value();
            case Kind::any:
                return std::ranges::any_of(test.operands, part_holds);
            case Kind::all:
                return std::ranges::all_of(test.operands, part_holds);
            case Kind::negation:
                return !part_holds(test.operands.front());
            default:
                break;
        }
        const Operand left = operand(test.operands.front(), current);
        const Operand right = operand(test.operands.back(), current);
        return (test.kind != Kind::equal && left.scalar && right.scalar && is_less(*left.scalar, *right.scalar)) ||
               (test.kind != Kind::less && are_equal(left, right));
    }

    Operand operand(const std::optional<Place>& place) {
        Operand result{.scalar = place ? place->scalar() : std::nullopt};
        result.container = result.scalar ? std::nullopt : place;
        spend(result.scalar ? result.scalar->text().size() / 8 : 0);
        return result;
    }

    Operand operand(const FilterExpression& expression, const Place& current) {
        if (expression.kind == Kind::literal) {
            return {.scalar = expression.literal};
        }
        if (expression.kind == Kind::query) {
            return operand(first(expression.query, current));
        }
        if (expression.kind == Kind::length) {
            return length_of(operand(expression.operands.front(), current));
        }
        std::int64_t count = 0;
        std::optional<Place> only;
        follow_from(expression.operands.front().query, current, [&](const Place& match) {
            only = ++count == 1 ? std::optional(match) : std::nullopt;
            return only || expression.kind == Kind::count;
        });
        return expression.kind == Kind::count ? Operand{.scalar = count} : operand(only);
    }

    Operand length_of(const Operand& subject) {
        if (subject.container) {
            return {.scalar = size_of(*subject.container)};
        }
        if (!subject.scalar || !subject.scalar->to_bytes()) {
            return {};
        }
        return {.scalar =
                    std::ranges::count_if(subject.scalar->text(), [](char byte) { return (byte & 0xC0) != 0x80; })};
    }

    static bool is_less(const Value& left, const Value& right) {
        return left.to_bytes() && right.to_bytes() ? left.text() < right.text()
                                                   : std::is_lt(compare_numbers(left, right));
    }

    bool are_equal(const Operand& left, const Operand& right) {
        if (!left.container || !right.container) {
            return !left.container && !right.container && left.scalar == right.scalar;
        }
        const Place& one = *left.container;
        const Place& other = *right.container;
        if (one.is_array() != other.is_array() || size_of(one) != size_of(other)) {
            return false;
        }
        if (!one.is_array()) {
            return members(one, [&](std::string_view key, const Place& value) {
                return are_equal(operand(value), operand(member(other, key)));
            });
        }
        std::vector<Place> elements;
        std::size_t index = 0;
        return children(other, [&](const Place& child) { return hold(elements, child); }) &&
               children(one, [&](const Place& child) { return are_equal(operand(child), operand(elements[index++])); });
    }

    Place root_;
    std::int64_t steps_left_;
};

}  // namespace groundgate::accessors
