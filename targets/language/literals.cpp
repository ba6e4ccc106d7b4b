#include "targets/language/literals.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "accessors/coercion.hpp"
#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

/// The extremes of a wider integer do not fit in a Value.
constexpr std::int64_t widest_exact_bits = 126;

[[noreturn]] void refuse(const Statement& statement, std::size_t index, std::string_view what,
                         std::string_view expected, std::string_view hint = "") {
    throw ConfigError(statement.where, "the {} must be {}, not '{}'{}", what, expected, statement.arg(index), hint);
}

Value extreme_of(DataType type, std::int64_t bits, bool highest) {
    if (type == DataType::floating) {
        // COSMOS's 32-bit bound falls just short of the largest float.
        const double largest = bits == 32 ? 3.402823e38 : std::numeric_limits<double>::max();
        return highest ? largest : -largest;
    }
    if (type != DataType::signed_int && type != DataType::unsigned_int) {
        return {};
    }
    if (bits > widest_exact_bits && (highest || type == DataType::signed_int)) {
        return {};
    }
    const accessors::IntegerRange range = integer_range(type, bits > 0 ? bits : 64);
    return highest ? range.highest : range.lowest;
}

Value named_constant(std::string_view name) {
    if (name == "POS_INFINITY" || name == "NEG_INFINITY") {
        return (name.front() == 'P' ? 1 : -1) * std::numeric_limits<double>::infinity();
    }
    if (!name.starts_with("MIN_") && !name.starts_with("MAX_")) {
        return {};
    }
    for (const DataType type : {DataType::signed_int, DataType::unsigned_int, DataType::floating}) {
        for (std::int64_t bits = type == DataType::floating ? 32 : 8; bits <= 64; bits *= 2) {
            if (name.substr(4) == fmt::format("{}{}", name_of(type), bits)) {
                return extreme_of(type, bits, name.starts_with("MAX"));
            }
        }
    }
    return {};
}

Value document_arg(const Statement& statement, std::size_t index, DataType type) {
    auto value = accessors::parse_json(statement.arg(index));
    if (type == DataType::any) {
        return std::move(value).value_or(statement.arg(index));
    }
    const bool is_array = type == DataType::array;
    if (!value || (is_array ? value->get_if<Array>() == nullptr : value->get_if<Object>() == nullptr)) {
        refuse(statement, index, "value", is_array ? "a JSON array" : "a JSON object");
    }
    return std::move(*value);
}

}  // namespace

std::int64_t integer_arg(const Statement& statement, std::size_t index, std::string_view what) {
    const auto number = accessors::parse_integer(statement.arg(index));
    if (!number || *number != static_cast<std::int32_t>(*number)) {
        refuse(statement, index, what, number ? "an integer of at most 32 bits" : "an integer");
    }
    return static_cast<std::int64_t>(*number);
}

double float_arg(const Statement& statement, std::size_t index, std::string_view what) {
    auto number = accessors::parse_number(statement.arg(index)).to_double();
    number = number ? number : accessors::parse_reading(statement.arg(index)).to_double();
    if (!number) {
        refuse(statement, index, what, "a number");
    }
    return *number;
}

std::size_t choice_arg(const Statement& statement, std::size_t index, std::string_view what,
                       std::span<const std::string_view> choices) {
    const auto found = std::ranges::find(choices, accessors::to_upper(statement.arg(index)));
    if (found == choices.end()) {
        const std::vector<std::string> others(choices.begin(), choices.end() - 1);
        refuse(statement, index, what,
               fmt::format("{}{}{}", accessors::join(others, ", "), others.empty() ? "" : " or ", choices.back()),
               did_you_mean(statement.arg(index), {choices.begin(), choices.end()}));
    }
    return found - choices.begin();
}

std::size_t choice_arg(const Statement& statement, std::size_t index, std::string_view what,
                       std::initializer_list<std::string_view> choices) {
    return choice_arg(statement, index, what, std::span(choices.begin(), choices.size()));
}

ByteOrder byte_order_arg(const Statement& statement, std::size_t index) {
    return static_cast<ByteOrder>(choice_arg(statement, index, "byte order", accessors::byte_order_names));
}

std::string name_arg(const Statement& statement, std::size_t index, std::string_view what) {
    return name_arg(statement, index, what, false);
}

std::string name_arg(const Statement& statement, std::size_t index, std::string_view what, bool as_cosmos4) {
    constexpr std::size_t longest = 255;
    std::string name = accessors::to_upper(statement.arg(index));
    if (name.empty() || name.size() > longest) {
        throw ConfigError(statement.where, "the {}'s name must have 1 to {} bytes", what, longest);
    }
    if (name.ends_with('_') && !as_cosmos4) {
        throw ConfigError(statement.where, "the {} name '{}' cannot end in an underscore", what, name);
    }
    for (const std::string_view forbidden : {"__", "[[", "]]", " ", "'", "\"", "{", "}"}) {
        // Braces would choose a slot in a Redis cluster.
        if (name.find(forbidden) != std::string::npos && (!as_cosmos4 || forbidden == "{" || forbidden == "}")) {
            throw ConfigError(statement.where, "the {} name '{}' cannot hold '{}'", what, name, forbidden);
        }
    }
    if (accessors::printable(name, longest) != name) {
        throw ConfigError(statement.where, "the {} name '{}' cannot hold a control code", what, name);
    }
    return name;
}

Value number_or_constant(std::string_view text, const Field& field) {
    if (Value number = accessors::parse_number(text); !number.is_null()) {
        return number;
    }
    const std::string name = accessors::to_upper(text);
    if (name == "MIN" || name == "MAX") {
        return extreme_of(field.type == DataType::derived ? DataType::floating : field.type, field.bit_size,
                          name == "MAX");
    }
    const Value constant = named_constant(name);
    return constant.is_null() && field.type == DataType::floating ? accessors::parse_reading(text) : constant;
}

Value bound_arg(const Statement& statement, std::size_t index, const Field& field) {
    Value bound = number_or_constant(statement.arg(index), field);
    const std::string word = accessors::to_upper(statement.arg(index));
    const bool is_whole_range = field.is_integer() && (word == "MIN" || word == "MAX");
    if (bound.is_null() && !is_whole_range && !accessors::is_nil_word(word)) {
        refuse(statement, index, "bound", "a number, MIN, MAX or a constant such as MAX_UINT8");
    }
    return bound;
}

Value typed_arg(const Statement& statement, std::size_t index, const Field& field) {
    const Token& token = statement.args[index];
    const DataType type = field.array_bits ? DataType::array : field.type;
    switch (type) {
        case DataType::string:
        case DataType::block:
            if (token.quoted || !accessors::has_hex_prefix(token.text)) {
                return token.text;
            }
            if (auto bytes = accessors::from_hex_literal(token.text)) {
                return Blob{std::move(*bytes)};
            }
            refuse(statement, index, "value", "hexadecimal bytes or quoted text");
        case DataType::boolean:
            return choice_arg(statement, index, "value", {"FALSE", "TRUE"}) == 1;
        case DataType::array:
        case DataType::object:
        case DataType::any:
            return document_arg(statement, index, type);
        default:
            break;
    }
    Value number = number_or_constant(token.text, field);
    return number.is_null() ? Value(token.text) : number;
}

}  // namespace groundgate::targets
