#include "targets/commands/command_text.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
#include "accessors/json_path.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

using accessors::printable;
using accessors::trim;

constexpr std::string_view usage = "write TARGET COMMAND with NAME VALUE, NAME VALUE";

bool is_quote(char character) {
    return character == '\'' || character == '"';
}

std::string_view take_word(std::string_view& text) {
    const std::string_view word(text.begin(), std::ranges::find_if(text, accessors::is_space));
    text = trim(text.substr(word.size()));
    return word;
}

/// The position of the quote that closes the one at `opening`.
std::size_t closing_quote(std::string_view text, std::size_t opening) {
    for (std::size_t index = opening + 1; index < text.size(); index += text[index] == '\\' ? 2 : 1) {
        if (text[index] == text[opening]) {
            return index;
        }
    }
    throw CommandError(fmt::format("The quote in {} is not closed", printable(text.substr(opening))));
}

/// Cuts `text` at the commas that are outside quotes and brackets.
std::vector<std::string_view> split_at_commas(std::string_view text) {
    std::vector<std::string_view> parts;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t index = 0; index < text.size() && depth >= 0; ++index) {
        const char character = text[index];
        if (is_quote(character)) {
            index = closing_quote(text, index);
        } else if (character == '[' || character == '{') {
            ++depth;
        } else if (character == ']' || character == '}') {
            --depth;
        } else if (character == ',' && depth == 0) {
            parts.push_back(trim(text.substr(start, index - start)));
            start = index + 1;
        }
    }
    if (depth != 0) {
        throw CommandError(fmt::format("The brackets in {} do not match", printable(text.substr(start))));
    }
    parts.push_back(trim(text.substr(start)));
    return parts;
}

/// The text between the quotes. A backslash before that quote, or before a backslash, is removed.
std::string unquote(std::string_view text) {
    std::string result;
    for (std::size_t index = 1; index + 1 < text.size(); ++index) {
        if (text[index] == '\\' && (text[index + 1] == text.front() || text[index + 1] == '\\')) {
            ++index;
        }
        result += text[index];
    }
    return result;
}

Value bare_word_value(const Item& parameter, std::string_view word) {
    const Field& field = parameter.field;
    if (field.is_bytes() && accessors::has_hex_prefix(word)) {
        if (auto bytes = accessors::from_hex_literal(word)) {
            return Blob{std::move(*bytes)};
        }
        throw CommandError(
            fmt::format("The value of {} is not hexadecimal; quote it to send it as text", parameter.name));
    }
    if (field.is_bytes() && !parameter.write_conversion) {
        return word;
    }
    if (Value number = accessors::parse_number(word); !number.is_null()) {
        // As a number, a name such as 01 or 1.50 would lose its spelling.
        const State* named = parameter.state_named(word);
        if (named == nullptr || named->value == number) {
            return number;
        }
        if (const State* valued = parameter.state_of(number); valued != nullptr && !valued->value.is_null()) {
            throw CommandError(
                fmt::format("{} {} is the name of one state and the value of the state {}; to mean the name, quote it",
                            parameter.name, word, valued->name));
        }
        return word;
    }
    if (parameter.state_named(word) == nullptr) {
        if (const auto flag = accessors::parse_boolean(word)) {
            return *flag;
        }
        // NaN and Infinity.
        if (auto real = field.type == DataType::floating ? accessors::parse_json(word) : std::nullopt) {
            return std::move(*real);
        }
    }
    return word;
}

Value parse_value(const Item& parameter, std::string_view text, std::size_t depth = 0) {
    if (text.empty() || depth > accessors::max_json_depth) {
        throw CommandError(fmt::format("{} has {}", parameter.name, text.empty() ? "no value" : "too many brackets"));
    }
    if (is_quote(text.front()) && closing_quote(text, 0) + 1 == text.size()) {
        return unquote(text);
    }
    if (text.front() == '{' || text.front() == '[') {
        // JSON would respell the bare words of a text array.
        const bool has_bare_text =
            parameter.field.is_bytes() && text.find('"') == std::string_view::npos && text != "[]";
        if (auto document = has_bare_text ? std::nullopt : accessors::parse_json(text)) {
            return std::move(*document);
        }
        if (text.front() == '{' || text.back() != ']') {
            throw CommandError(fmt::format("The value of {} is not JSON: {}", parameter.name, printable(text)));
        }
        Array elements;
        for (const std::string_view element : split_at_commas(text.substr(1, text.size() - 2))) {
            elements.push_back(parse_value(parameter, element, depth + 1));
        }
        return elements;
    }
    if (std::ranges::any_of(text, accessors::is_space) || std::ranges::any_of(text, is_quote)) {
        throw CommandError(fmt::format("{} has more than one value: {}; is a comma or a quote missing?", parameter.name,
                                       printable(text)));
    }
    return bare_word_value(parameter, text);
}

}  // namespace

CommandText::CommandText(std::string_view text) {
    text = trim(text);
    target_name_ = accessors::to_upper(take_word(text));
    command_name_ = accessors::to_upper(take_word(text));
    if (command_name_.empty()) {
        throw CommandError(fmt::format("The command's name is missing; {}", usage));
    }
    if (text.empty()) {
        return;
    }
    if (const std::string_view word = take_word(text); !accessors::equal_ignoring_case(word, "with")) {
        throw CommandError(fmt::format("Expected 'with', not '{}'; {}", printable(word), usage));
    }
    for (std::string_view part : split_at_commas(text)) {
        if (part.empty()) {
            throw CommandError(fmt::format("A parameter is missing; {}", usage));
        }
        const std::string_view name = take_word(part);
        arguments_.push_back({std::string(name), std::string(part)});
    }
}

CommandRequest CommandText::to_request(const Packet& command) const {
    CommandRequest request{.target_name = target_name_, .command_name = command_name_};
    for (const Argument& argument : arguments_) {
        const Item& parameter = find_parameter(command, argument.name);
        request.parameters.push_back({parameter.name, parse_value(parameter, argument.text)});
    }
    return request;
}

std::string describe_request(const Packet& command, const CommandRequest& request) {
    std::string text = command.full_name();
    std::string_view separator = " with ";
    for (const auto& [name, value] : request.parameters) {
        // A misspelt name may have been meant for a secret.
        const std::string upper_name = accessors::to_upper(name);
        const Item* parameter = command.find(upper_name);
        const bool is_secret = parameter != nullptr ? parameter->obfuscate : command.has_secrets();
        const std::string_view quote = value.get_if<std::string>() != nullptr && !is_secret ? "'" : "";
        text += fmt::format("{}{} {}{}{}", separator, printable(upper_name), quote,
                            is_secret ? "*****" : quote_value(value), quote);
        separator = ", ";
    }
    return text;
}

std::string as_script_call(std::string_view description, const CommandRequest& request) {
    return fmt::format("cmd{}{}(\"{}\")", request.raw ? "_raw" : "", request.range_check ? "" : "_no_range_check",
                       description);
}

}  // namespace groundgate::targets
