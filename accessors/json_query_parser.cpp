#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/core.h>

#include "accessors/json_path.hpp"
#include "accessors/json_query.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

/// One member function for each rule of the RFC's grammar.
class QueryParser {
public:
    explicit QueryParser(std::string_view text) : text_(text), rest_(text) {}

    JsonQuery parse() {
        if (!is_utf8(text_)) {
            fail("it is not UTF-8");
        }
        expect("$");
        JsonQuery result = query(false);
        if (!rest_.empty()) {
            fail("expected '.' or '['");
        }
        if (has_regular_expression_) {
            throw UnsupportedPath(
                fmt::format("JSONPath '{}': match() and search() are not supported", printable(text_)));
        }
        return result;
    }

private:
    using Kind = FilterExpression::Kind;
    static constexpr std::size_t max_nesting = 32;

    JsonQuery query(bool is_relative) {
        JsonQuery result{.is_relative = is_relative};
        for (std::string_view ahead = after_blanks(); ahead.starts_with('.') || ahead.starts_with('[');
             ahead = after_blanks()) {
            rest_ = ahead;
            if (result.segments.size() == max_json_depth) {
                fail(fmt::format("a path has at most {} steps", max_json_depth));
            }
            result.segments.push_back(segment());
        }
        return result;
    }

    Segment segment() {
        Segment result{.descends = take("..")};
        if (result.descends ? !rest_.starts_with('[') : take(".")) {
            result.selectors.push_back(take("*") ? Selector{}
                                                 : Selector{.kind = Selector::Kind::name, .name = shorthand()});
            return result;
        }
        expect("[");
        do {
            rest_ = after_blanks();
            result.selectors.push_back(selector());
        } while (take_token(","));
        rest_ = after_blanks();
        expect("]");
        return result;
    }

    std::string shorthand() {
        const std::string_view name(rest_.begin(), std::ranges::find_if_not(rest_, [](char character) {
                                        const int small = character | 0x20;
                                        return is_digit(character) || character == '_' || (character & 0x80) != 0 ||
                                               (small >= 'a' && small <= 'z');
                                    }));
        if (name.empty() || is_digit(name.front())) {
            fail("expected a name or '*'");
        }
        rest_.remove_prefix(name.size());
        return std::string(name);
    }

    Selector selector() {
        if (is_at_quote()) {
            return {.kind = Selector::Kind::name, .name = quoted()};
        }
        if (take("*")) {
            return {};
        }
        Selector result{.kind = Selector::Kind::filter};
        if (take_token("?")) {
            result.filter.push_back(as_test(disjunction()));
            return result;
        }
        result.start = integer();
        result.kind = take_token(":") ? Selector::Kind::slice : Selector::Kind::index;
        if (result.kind == Selector::Kind::slice) {
            result.end = integer();
            result.step = (take_token(":") ? integer() : std::nullopt).value_or(1);
        } else if (!result.start) {
            fail("expected a quoted name, an index, a slice, '*' or a filter");
        }
        return result;
    }

    std::optional<std::int64_t> integer() {
        constexpr Integer largest = (Integer{1} << 53) - 1;
        const std::string_view digits = whole_part();
        if (digits.empty()) {
            return std::nullopt;
        }
        const std::optional<Integer> number = parse_integer(digits);
        if (!number || digits == "-0" || *number > largest || *number < -largest) {
            fail("this is not an integer of at most 53 bits");
        }
        return static_cast<std::int64_t>(*number);
    }

    /// A sign and digits. Nothing follows a first digit of 0.
    std::string_view whole_part() {
        const std::string_view start = rest_;
        take("-");
        if (!take("0")) {
            take_digits();
        }
        return start.substr(0, start.size() - rest_.size());
    }

    bool take_digits() {
        const std::size_t count = std::min(rest_.find_first_not_of("0123456789"), rest_.size());
        rest_.remove_prefix(count);
        return count > 0;
    }

    bool is_at_quote() const { return rest_.starts_with('\'') || rest_.starts_with('"'); }

    std::string quoted() {
        const std::string_view quote = rest_.substr(0, 1);
        rest_.remove_prefix(1);
        std::string content;
        while (!take(quote)) {
            if (rest_.empty() || byte_at(rest_, 0) < ' ') {
                fail(rest_.empty() ? "the quote is not closed" : "a control code must be escaped");
            }
            if (take("\\")) {
                append_utf8(content, take(quote) ? byte_at(quote, 0) : escaped());
            } else {
                content += rest_.front();
                rest_.remove_prefix(1);
            }
        }
        return content;
    }

    char32_t escaped() {
        constexpr std::string_view letters = "bfnrt/\\";
        constexpr std::string_view meanings = "\b\f\n\r\t/\\";
        for (std::size_t index = 0; index < letters.size(); ++index) {
            if (take(letters.substr(index, 1))) {
                return byte_at(meanings, index);
            }
        }
        const char32_t first = code_unit("u");
        if ((first & 0xF800) != 0xD800) {
            return first;
        }
        const char32_t second = code_unit("\\u");
        if (first >= 0xDC00 || (second & 0xFC00) != 0xDC00) {
            fail("these are no pair of surrogates");
        }
        return 0x10000 + ((first & 0x3FF) << 10) + (second & 0x3FF);
    }

    char32_t code_unit(std::string_view mark) {
        std::uint16_t unit = 0;
        const std::string digits(take(mark) ? rest_.substr(0, 4) : "");
        if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4) {
            fail("this is no escape that JSON has");
        }
        rest_.remove_prefix(4);
        return unit;
    }

    static FilterExpression made_of(Kind kind, FilterExpression operand) {
        FilterExpression result{.kind = kind};
        result.operands.push_back(std::move(operand));
        return result;
    }

    /// One operand by itself is left as it is, since a function may take it for a value or for its matches.
    FilterExpression series(Kind kind, std::string_view separator, FilterExpression (QueryParser::*part)()) {
        FilterExpression first = (this->*part)();
        if (!after_blanks().starts_with(separator)) {
            return first;
        }
        FilterExpression result = made_of(kind, as_test(std::move(first)));
        while (take_token(separator)) {
            result.operands.push_back(as_test((this->*part)()));
        }
        return result;
    }

    FilterExpression disjunction() {
        if (++depth_ > max_nesting) {
            fail(fmt::format("filters nest at most {} deep", max_nesting));
        }
        FilterExpression result = series(Kind::any, "||", &QueryParser::conjunction);
        --depth_;
        return result;
    }

    FilterExpression conjunction() { return series(Kind::all, "&&", &QueryParser::basic); }

    FilterExpression basic() {
        const bool is_negated = take_token("!");
        if (take_token("(")) {
            FilterExpression inner = made_of(is_negated ? Kind::negation : Kind::all, as_test(disjunction()));
            rest_ = after_blanks();
            expect(")");
            return inner;
        }
        return is_negated ? made_of(Kind::negation, as_test(operand())) : comparison(operand());
    }

    /// `left` by itself, if no operator follows.
    FilterExpression comparison(FilterExpression left) {
        for (const std::string_view mark : {"==", "!=", "<=", ">=", "<", ">"}) {
            if (take_token(mark)) {
                const Kind kind = mark == "==" || mark == "!=" ? Kind::equal
                                  : mark.size() == 1           ? Kind::less
                                                               : Kind::less_or_equal;
                FilterExpression result = made_of(kind, as_value(std::move(left)));
                result.operands.insert(mark.front() == '>' ? result.operands.begin() : result.operands.end(),
                                       as_value(operand()));
                return mark == "!=" ? made_of(Kind::negation, std::move(result)) : result;
            }
        }
        return left;
    }

    FilterExpression operand() {
        if (const bool is_relative = take("@"); is_relative || take("$")) {
            return {.kind = Kind::query, .query = query(is_relative)};
        }
        if (is_at_quote()) {
            return {.literal = quoted()};
        }
        if (const bool is_true = take("true"); is_true || take("false")) {
            return {.literal = is_true};
        }
        if (take("null")) {
            return {};
        }
        return rest_.starts_with('-') || (!rest_.empty() && is_digit(rest_.front()))
                   ? FilterExpression{.literal = number()}
                   : function();
    }

    Value number() {
        const std::string_view start = rest_;
        bool is_valid = whole_part() != "-" && (!take(".") || take_digits());
        if (take("e") || take("E")) {
            rest_.remove_prefix(rest_.starts_with('+') || rest_.starts_with('-') ? 1 : 0);
            is_valid = take_digits() && is_valid;
        }
        Value result = parse_number(start.substr(0, start.size() - rest_.size()));
        if (!is_valid || result.is_null()) {
            fail("this is not a number");
        }
        return result;
    }

    FilterExpression function() {
        const Kind kind = take("length(")                     ? Kind::length
                          : take("count(")                    ? Kind::count
                          : take("value(")                    ? Kind::value
                          : take("match(") || take("search(") ? Kind::regular_expression
                                                              : Kind::literal;
        if (kind == Kind::literal) {
            fail("expected '@', '$', a literal, length(), count() or value()");
        }
        rest_ = after_blanks();
        FilterExpression argument = disjunction();
        const bool takes_matches = kind == Kind::count || kind == Kind::value;
        if (takes_matches && argument.kind != Kind::query) {
            fail("count() and value() take a path");
        }
        FilterExpression result = made_of(kind, takes_matches ? std::move(argument) : as_value(std::move(argument)));
        if (kind == Kind::regular_expression) {
            has_regular_expression_ = true;
            if (!take_token(",")) {
                fail("expected ','");
            }
            result.operands.push_back(as_value(disjunction()));
        }
        rest_ = after_blanks();
        expect(")");
        return result;
    }

    static bool gives_value(Kind kind) {
        return kind == Kind::literal || kind == Kind::length || kind == Kind::count || kind == Kind::value;
    }

    FilterExpression as_test(FilterExpression expression) const {
        if (gives_value(expression.kind)) {
            fail("a value must be compared with something");
        }
        return expression;
    }

    FilterExpression as_value(FilterExpression expression) const {
        if (!gives_value(expression.kind) && (expression.kind != Kind::query || !expression.query.is_singular())) {
            fail("expected a value, or a path of only names and indexes");
        }
        return expression;
    }

    std::string_view after_blanks() const {
        return rest_.substr(std::min(rest_.find_first_not_of(" \t\n\r"), rest_.size()));
    }

    bool take(std::string_view word) {
        const bool is_there = rest_.starts_with(word);
        rest_.remove_prefix(is_there ? word.size() : 0);
        return is_there;
    }

    /// With the blanks on both sides of it.
    bool take_token(std::string_view word) {
        const bool is_there = after_blanks().starts_with(word);
        if (is_there) {
            rest_ = after_blanks().substr(word.size());
            rest_ = after_blanks();
        }
        return is_there;
    }

    void expect(std::string_view word) {
        if (!take(word)) {
            fail(fmt::format("expected '{}'", word));
        }
    }

    [[noreturn]] void fail(std::string_view problem) const {
        throw ValueError(fmt::format("JSONPath '{}', at character {}: {}", printable(text_),
                                     text_.size() - rest_.size() + 1, problem));
    }

    std::string_view text_;
    std::string_view rest_;
    std::size_t depth_ = 0;
    bool has_regular_expression_ = false;
};

}  // namespace

bool JsonQuery::is_singular() const {
    return std::ranges::all_of(segments, [](const Segment& segment) {
        const Selector::Kind kind = segment.selectors.front().kind;
        return !segment.descends && segment.selectors.size() == 1 &&
               (kind == Selector::Kind::name || kind == Selector::Kind::index);
    });
}

JsonQuery parse_json_query(std::string_view text) {
    return QueryParser(text).parse();
}

}  // namespace groundgate::accessors
