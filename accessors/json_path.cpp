#include "accessors/json_path.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

class PathParser {
public:
    explicit PathParser(std::string_view text) : text_(text), rest_(text) {}

    std::vector<JsonPath::Step> parse() {
        std::vector<JsonPath::Step> steps;
        if (!take('$') && !rest_.starts_with('[')) {
            steps.emplace_back(bare_name());
        }
        while (!rest_.empty()) {
            if (steps.size() == max_json_depth) {
                fail(fmt::format("a path has at most {} steps", max_json_depth));
            }
            steps.push_back(step());
        }
        return steps;
    }

private:
    JsonPath::Step step() {
        if (take('.') && !rest_.starts_with('[')) {
            return bare_name();
        }
        if (!take('[')) {
            fail("expected '.' or '['");
        }
        JsonPath::Step inner = rest_.starts_with('\'') || rest_.starts_with('"') ? quoted_name() : index();
        if (!take(']')) {
            fail("expected ']'; slices and unions are not supported");
        }
        return inner;
    }

    std::string bare_name() {
        const std::string_view name = rest_.substr(0, rest_.find_first_of(".[]*?()"));
        if (name.empty()) {
            fail("expected a name; wildcards and '..' are not supported");
        }
        rest_.remove_prefix(name.size());
        return std::string(name);
    }

    JsonPath::Step quoted_name() {
        const char quote = rest_.front();
        rest_.remove_prefix(1);
        std::string name;
        while (!take(quote)) {
            if (take('\\') && !rest_.starts_with(quote) && !rest_.starts_with('\\')) {
                fail("only a quote or a backslash can follow a backslash");
            }
            if (rest_.empty()) {
                fail("the quote is not closed");
            }
            name += rest_.front();
            rest_.remove_prefix(1);
        }
        return name;
    }

    JsonPath::Step index() {
        const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
        const auto number = parse_integer(digits);
        if (!number || *number > JsonPath::max_index) {
            fail(fmt::format("expected a quoted name or an index from 0 to {}; wildcards and filters are not supported",
                             JsonPath::max_index));
        }
        rest_.remove_prefix(digits.size());
        return static_cast<std::size_t>(*number);
    }

    bool take(char character) {
        const bool present = rest_.starts_with(character);
        rest_.remove_prefix(present ? 1 : 0);
        return present;
    }

    [[noreturn]] void fail(std::string_view problem) const {
        throw ValueError(fmt::format("JSONPath '{}', at character {}: {}", printable(text_),
                                     text_.size() - rest_.size() + 1, problem));
    }

    std::string_view text_;
    std::string_view rest_;
};

}  // namespace

JsonPath::JsonPath(std::string_view text) : steps_(PathParser(text).parse()) {}

const Value& JsonPath::find(const Value& document) const {
    static const Value null;
    const Value* place = &document;
    for (const Step& step : steps_) {
        if (const auto* name = std::get_if<std::string>(&step)) {
            place = &(*place)[*name];
        } else {
            const std::size_t index = std::get<std::size_t>(step);
            place = index < place->elements().size() ? &place->elements()[index] : &null;
        }
    }
    return *place;
}

void JsonPath::write(Value& document, Value value) const {
    Value* place = &document;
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
