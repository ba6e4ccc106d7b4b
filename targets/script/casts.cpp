#include "targets/script/casts.hpp"

#include <algorithm>
#include <cmath>

#include "accessors/value_text.hpp"
#include "targets/model/format_string.hpp"
#include "targets/script/operators.hpp"

namespace groundgate::targets::script {
namespace {

std::string float_text(const Arena& arena, double number) {
    std::string text = accessors::plain_text(number);
    if (arena.is_python()) {
        return text;
    }
    if (!std::isfinite(number)) {
        return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
    }
    return text.find('.') == std::string::npos ? text.insert(text.find('e'), ".0") : text;
}

/// True for the cases in which Ruby's or Python's formatting differs from C's. Those are refused.
bool is_odd_format(const Arena& arena, std::string_view directive, const Value& number) {
    const auto has = [directive](std::string_view marks) {
        return directive.find_first_of(marks) != std::string_view::npos;
    };
    const double size = std::abs(*number.to_double());
    if (has("fFeEgG")) {
        return !arena.is_python() && number.get_if<Integer>() != nullptr && size > 0x1p53;
    }
    const bool pads_with_zeros = directive.find('0') < directive.find_first_of("123456789.");
    return (has(".") && (pads_with_zeros || has("#") || size < 1)) ||
           (arena.is_python()
                ? (has("#") && has("o")) || has("bB") || (has("xXoc") && number.get_if<double>() != nullptr)
                : has("#") && size < 1);
}

Value printf_argument(Arena& arena, std::string_view directive, const Datum& argument) {
    const char conversion = directive.back();
    if (conversion == 's') {
        return to_text(arena, argument);
    }
    // Ruby reads text as a number here, and a template's variables are text.
    Value number =
        argument.is<Text*>() && !arena.is_python() &&
                (!argument.text().starts_with('0') || argument.text() == "0" || argument.text().starts_with("0x"))
            ? accessors::parse_number(argument.text())
            : to_value(arena, as_operand(arena, argument));
    const auto real = number.to_double();
    if (!real || !std::isfinite(*real) || is_odd_format(arena, directive, number) ||
        (*real < 0 && std::string_view("xXob").find(conversion) != std::string_view::npos)) {
        unsupported(fmt::format("{} of {}", directive, inspect(arena, argument)));
    }
    return number;
}

List* members_of(Arena& arena, const Range& range) {
    if (!range.first.is<Text*>()) {
        return count_up(arena, range.first.integer(), range.last.integer() - (range.excludes_last ? 1 : 0), 1);
    }
    if (range.first.text().size() != 1 || range.last.text().size() != 1) {
        unsupported("a range of text other than single letters");
    }
    List* letters = arena.list();
    for (int code = accessors::byte_at(range.first.text(), 0);
         code < accessors::byte_at(range.last.text(), 0) + (range.excludes_last ? 0 : 1); ++code) {
        arena.append(letters, arena.text(std::string(1, static_cast<char>(code))));
    }
    return letters;
}

}  // namespace

int deeper(Arena& arena, int depth) {
    constexpr int max_depth = 32;
    arena.spend(1);
    if (depth == max_depth) {
        fail("arrays and hashes nest at most {} deep", max_depth);
    }
    return depth + 1;
}

bool is_true(const Arena& arena, const Datum& datum) {
    if (datum.is_nil() || datum.is<bool>()) {
        return datum.is<bool>() && std::get<bool>(datum);
    }
    if (!arena.is_python()) {
        return true;
    }
    return datum.is_number()   ? datum.real() != 0
           : datum.is<Text*>() ? !datum.text().empty()
           : datum.is<List*>() ? !datum.elements().empty()
                               : !datum.is<Table*>() || !std::get<Table*>(datum)->entries.empty();
}

Integer truncated(double number) {
    if (!(std::abs(number) < 0x1p126)) {
        fail("{} cannot be made an integer", accessors::plain_text(number));
    }
    return static_cast<Integer>(number);
}

std::string to_text(Arena& arena, const Datum& datum) {
    if (datum.is<Text*>()) {
        arena.spend(datum.text().size() / 32);
        return datum.text();
    }
    return datum.is_nil() && !arena.is_python() ? "" : inspect(arena, datum);
}

std::string inspect(Arena& arena, const Datum& datum, int depth) {
    arena.spend(4);
    if (datum.is_number()) {
        return datum.is<double>() ? float_text(arena, datum.real()) : accessors::plain_text(datum.integer());
    }
    if (datum.is_nil()) {
        return arena.is_python() ? "None" : "nil";
    }
    if (datum.is<bool>()) {
        return arena.is_python() ? (std::get<bool>(datum) ? "True" : "False")
                                 : (std::get<bool>(datum) ? "true" : "false");
    }
    const auto needs_no_escape = [](char character) {
        return character >= ' ' && character != '"' && character != '\\' && character != '#';
    };
    if (!arena.is_python() && datum.is<Text*>() && std::ranges::all_of(datum.text(), needs_no_escape)) {
        arena.reserve(datum.text().size());
        return std::get<Text*>(datum)->is_symbol ? ":" + datum.text() : '"' + datum.text() + '"';
    }
    if (arena.is_python() || !datum.is<List*>()) {
        unsupported(fmt::format("showing {} in this way", datum.type_name()));
    }
    std::string text;
    for (const Datum& element : datum.elements()) {
        text.append(text.empty() ? "" : ", ").append(inspect(arena, element, deeper(arena, depth)));
    }
    return '[' + text + ']';
}

std::string formatted(Arena& arena, std::string_view format, std::span<const Datum> arguments) {
    std::string text;
    arena.spend(format.size());
    for (std::size_t start = format.find('%'); start != std::string_view::npos; start = format.find('%')) {
        const std::size_t end = std::min(format.find_first_not_of("0123456789.+-# ", start + 1), format.size() - 1);
        const std::string_view directive = format.substr(start, end + 1 - start);
        text += format.substr(0, start);
        format.remove_prefix(end + 1);
        if (directive == "%%") {
            text += '%';
            continue;
        }
        if (arguments.empty()) {
            fail("there is no value for {}", directive);
        }
        const std::size_t before = text.size();
        try {
            FormatString(directive).append(text, printf_argument(arena, directive, arguments.front()));
        } catch (const accessors::ValueError&) {
            unsupported(fmt::format("the format {}", directive));
        }
        arena.spend(20);
        arena.reserve(text.size() - before);
        arguments = arguments.subspan(1);
    }
    return text.append(format);
}

List* count_up(Arena& arena, Integer first, Integer last, Integer step) {
    Integer span = 0;
    if (step == 0 || __builtin_sub_overflow(last, first, &span)) {
        fail("this count would never end");
    }
    const Integer count =
        (span != 0 && (span < 0) != (step < 0)) ? 0 : std::min<Integer>(span / step, Integer{1} << 62) + 1;
    arena.reserve(count, sizeof(Datum));
    List* numbers = arena.list();
    numbers->elements.reserve(static_cast<std::size_t>(count));
    for (Integer index = 0; index < count; ++index) {
        numbers->elements.emplace_back(first + index * step);
    }
    return numbers;
}

List* to_list(Arena& arena, const Datum& datum) {
    if (datum.is<const Range*>()) {
        return members_of(arena, *std::get<const Range*>(datum));
    }
    if (!datum.is<Table*>()) {
        datum.elements();
        return std::get<List*>(datum);
    }
    List* pairs = arena.list();
    for (const auto& [key, value] : std::get<Table*>(datum)->entries) {
        arena.append(pairs, arena.is_python() ? key : arena.list({key, value}));
    }
    return pairs;
}

Datum from_value(Arena& arena, const Value& value) {
    if (const auto* number = value.get_if<Integer>()) {
        return *number;
    }
    if (const auto* number = value.get_if<double>()) {
        return *number;
    }
    if (const auto bytes = value.to_bytes()) {
        // Python's bytes are not text: they equal no text, and their elements are numbers.
        if (arena.is_python() && value.get_if<Blob>() != nullptr) {
            unsupported("a BLOCK in Python");
        }
        return arena.text(std::string(*bytes));
    }
    if (const auto* time = value.get_if<Time>()) {
        return *time;
    }
    if (value.get_if<Array>() != nullptr) {
        List* list = arena.list();
        for (const Value& element : value.elements()) {
            arena.append(list, from_value(arena, element));
        }
        return list;
    }
    if (value.get_if<Object>() != nullptr) {
        Table* table = arena.table();
        for (const auto& [key, member] : value.members()) {
            table->entries.emplace_back(arena.text(key), from_value(arena, member));
        }
        return table;
    }
    return value.is_null() ? Datum() : Datum(value.is_true());
}

Value to_value(Arena& arena, const Datum& datum, int depth) {
    if (datum.is_number()) {
        return datum.is<double>() ? Value(datum.real()) : Value(datum.integer());
    }
    if (datum.is<Text*>()) {
        arena.reserve(datum.text().size());
        return datum.text();
    }
    if (datum.is<Time>()) {
        return std::get<Time>(datum);
    }
    if (datum.is_nil() || datum.is<bool>()) {
        return datum.is_nil() ? Value() : Value(std::get<bool>(datum));
    }
    if (datum.is<Table*>()) {
        Object members;
        for (const auto& [key, member] : std::get<Table*>(datum)->entries) {
            members.push_back({to_text(arena, key), to_value(arena, member, deeper(arena, depth))});
        }
        return members;
    }
    Array elements;
    for (const Datum& element : datum.elements()) {
        elements.push_back(to_value(arena, element, deeper(arena, depth)));
    }
    return elements;
}

}  // namespace groundgate::targets::script
