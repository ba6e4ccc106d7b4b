#include "accessors/json_path.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "accessors/query_search.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

const Value nothing_found;

/// Takes a name in quotes off `rest`. Only that quote or a backslash may follow a backslash.
std::optional<JsonPath::Step> take_quoted_name(std::string_view& rest) {
    std::string name;
    for (std::size_t index = 1; index < rest.size() && byte_at(rest, index) >= ' '; ++index) {
        if (rest[index] == rest.front()) {
            rest.remove_prefix(index + 1);
            return name;
        }
        const bool is_escaped = rest[index] == '\\';
        index += is_escaped ? 1 : 0;
        if (is_escaped && (index == rest.size() || (rest[index] != rest.front() && rest[index] != '\\'))) {
            break;
        }
        name += rest[index];
    }
    return std::nullopt;
}

/// Takes `.name`, `[index]` or `['name']` off `rest`, with any characters in a name and leading zeros in an index.
std::optional<JsonPath::Step> take_loose_step(std::string_view& rest) {
    if (rest.starts_with('.') && !rest.starts_with(".[")) {
        const std::string_view name = rest.substr(1, rest.find_first_of(".[]*?()", 1) - 1);
        rest.remove_prefix(1 + name.size());
        return name.empty() || trim(name) != name ? std::nullopt : std::optional<JsonPath::Step>(std::string(name));
    }
    rest.remove_prefix(rest.starts_with('.') ? 1 : 0);
    if (!rest.starts_with('[')) {
        return std::nullopt;
    }
    rest.remove_prefix(1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    std::optional<JsonPath::Step> step;
    if (rest.starts_with('\'') || rest.starts_with('"')) {
        step = take_quoted_name(rest);
    } else if (const auto index = parse_integer(digits); index && *index <= JsonPath::max_index) {
        step = static_cast<std::size_t>(*index);
        rest.remove_prefix(digits.size());
    }
    if (!rest.starts_with(']')) {
        return std::nullopt;
    }
    rest.remove_prefix(1);
    return step;
}

/// `rest` follows the `$`.
std::optional<std::vector<JsonPath::Step>> loose_steps(std::string_view rest) {
    std::vector<JsonPath::Step> steps;
    while (!rest.empty()) {
        std::optional<JsonPath::Step> step = take_loose_step(rest);
        if (!step || steps.size() == max_json_depth) {
            return std::nullopt;
        }
        steps.push_back(std::move(*step));
    }
    return steps;
}

std::optional<std::vector<JsonPath::Step>> plain_steps(const JsonQuery& query) {
    if (!query.is_singular()) {
        return std::nullopt;
    }
    std::vector<JsonPath::Step> steps;
    for (const Segment& segment : query.segments) {
        const Selector& selector = segment.selectors.front();
        const auto index = static_cast<std::size_t>(selector.start.value_or(0));
        if (index > JsonPath::max_index) {
            return std::nullopt;
        }
        steps.push_back(selector.start ? JsonPath::Step(index) : JsonPath::Step(selector.name));
    }
    return steps;
}

/// For a QuerySearch.
struct ValuePlace {
    template <typename Visit>
    void for_each_member(const Visit& visit) const {
        std::ranges::find_if_not(value->members(),
                                 [&visit](const Member& member) { return visit(member.key, {&member.value}); });
    }
    template <typename Visit>
    void for_each_child(const Visit& visit) const {
        std::ranges::find_if_not(value->elements(), [&visit](const Value& element) { return visit({&element}); });
    }
    bool is_array() const { return value->get_if<Array>() != nullptr; }
    std::optional<Value> scalar() const {
        return is_array() || value->get_if<Object>() != nullptr ? std::nullopt : std::optional(*value);
    }
    static std::size_t cost() { return 1; }

    const Value* value;
};

}  // namespace

JsonPath::JsonPath(std::string_view text) {
    const std::string whole = std::string(text.starts_with('$') ? "" : text.starts_with('[') ? "$" : "$.").append(text);
    try {
        JsonQuery query = parse_json_query(whole);
        if (auto steps = plain_steps(query)) {
            steps_ = std::move(*steps);
        } else {
            query_ = std::make_shared<const JsonQuery>(std::move(query));
        }
    } catch (const ValueError&) {
        auto steps = loose_steps(std::string_view(whole).substr(1));
        if (!steps) {
            throw;
        }
        steps_ = std::move(*steps);
        is_standard_ = false;
    }
}

std::vector<const Value*> JsonPath::find_all(const Value& document) const {
    if (!query_) {
        const Value& found = find(document);
        return &found != &nothing_found ? std::vector{&found} : std::vector<const Value*>();
    }
    std::vector<const Value*> matches;
    QuerySearch<ValuePlace> search({&document}, max_held_values);
    search.for_each(*query_,
                    [&matches](const ValuePlace& match) { return matches.emplace_back(match.value) != nullptr; });
    if (search.has_given_up()) {
        throw ValueError("its KEY takes too long to search for");
    }
    return matches;
}

const Value& JsonPath::find(const Value& document) const {
    if (query_) {
        return *QuerySearch<ValuePlace>({&document}, max_held_values)
                    .first(*query_)
                    .value_or(ValuePlace{&nothing_found})
                    .value;
    }
    const Value* place = &document;
    for (const Step& step : steps_) {
        if (const auto* name = std::get_if<std::string>(&step)) {
            const auto member = std::ranges::find(place->members(), *name, &Member::key);
            place = member != place->members().end() ? &member->value : &nothing_found;
        } else {
            const std::size_t index = std::get<std::size_t>(step);
            place = index < place->elements().size() ? &place->elements()[index] : &nothing_found;
        }
    }
    return *place;
}

void JsonPath::write(Value& document, Value value) const {
    Value* place = &document;
    if (query_) {
        const std::vector<const Value*> matches = find_all(document);
        if (matches.size() != 1) {
            throw ValueError(
                fmt::format("its KEY must match one value of the document, and matches {}", matches.size()));
        }
        place = const_cast<Value*>(matches.front());
    }
    for (const Step& step : steps_) {
        const auto* name = std::get_if<std::string>(&step);
        const bool fits = name != nullptr ? place->get_if<Object>() != nullptr : place->get_if<Array>() != nullptr;
        if (!fits && !place->is_null()) {
            throw ValueError(fmt::format("its KEY leads through {}, which is not an {}", quote_value(*place),
                                         name != nullptr ? "object" : "array"));
        }
        if (name != nullptr) {
            place = &place->member(*name);
        } else {
            const std::size_t index = std::get<std::size_t>(step);
            auto& elements = place->become<Array>();
            elements.resize(std::max(elements.size(), index + 1));
            place = &elements[index];
        }
    }
    *place = std::move(value);
}

std::shared_ptr<const JsonPath> JsonPathCache::compile(std::string_view text) {
    auto found = paths_.find(text);
    if (found == paths_.end()) {
        found = paths_.emplace(text, std::make_shared<const JsonPath>(text)).first;
    }
    return found->second;
}

}  // namespace groundgate::accessors
