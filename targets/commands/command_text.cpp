#include "targets/commands/command_text.hpp"

#include <algorithm>

#include "accessors/json_document.hpp"
#include "accessors/json_path.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/commands/whole_arguments.hpp"
#include "targets/conversions/time_conversions.hpp"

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

/// Text that is pasted from a page has no-break spaces. Those within quotes stay.
std::string with_plain_spaces(std::string_view text) {
    constexpr std::string_view no_break_space = "\xC2\xA0";
    std::string result;
    for (const std::size_t after_last = text.size() - std::min(text.rfind(no_break_space), text.size());
         after_last > 0 && text.size() >= after_last;) {
        const std::size_t size = is_quote(text.front())             ? closing_quote(text, 0) + 1
                                 : text.starts_with(no_break_space) ? 2
                                                                    : 1;
        result += text.starts_with(no_break_space) ? " " : text.substr(0, size);
        text.remove_prefix(size);
    }
    return result += text;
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
    if (dynamic_cast<const TimeWriteConversion*>(parameter.write_conversion.get()) != nullptr &&
        parameter.minimum.is_null() && parameter.maximum.is_null()) {
        return word;
    }
    // Yamcs takes a bare word of hexadecimal digits for bytes, and COSMOS for text. We refuse to guess.
    if (takes_plain_bytes(parameter) && accessors::from_hex(word)) {
        throw CommandError(
            fmt::format("{0} takes bytes: write 0x{1}, or '{1}' to send it as text", parameter.name, printable(word)));
    }
    if (field.is_bytes() &&
        (!parameter.write_conversion || (field.coding == accessors::Coding::packed && parameter.minimum.is_null()))) {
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
        Value quoted = unquote(text);
        // The quotes say that this is text. As a string it would be refused later, for looking like hexadecimal, so it
        // is passed on as the bytes of that text.
        return takes_plain_bytes(parameter) && accessors::from_hex(quoted.text()) && parameter.states.empty()
                   ? Blob{Bytes(quoted.text())}
                   : quoted;
    }
    if (const std::string_view quote = accessors::typographic_quote_in(text);
        !quote.empty() && text.find_first_of("'\"") == text.npos) {
        throw CommandError(
            fmt::format("{} is a typographic quote, in the value of {}; write \" or '", quote, parameter.name));
    }
    if (text.front() == '{' || text.front() == '[') {
        // In an array of text, bare words must keep their spelling. Parsed as JSON, 1.50 would become 1.5.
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
    const std::string plain = with_plain_spaces(text);
    text = trim(plain);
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
    std::vector<std::string_view> parts = split_at_commas(text);
    if (parts.size() > 1 && parts.back().empty()) {
        parts.pop_back();  // COSMOS allows a comma at the end.
    }
    for (std::string_view part : parts) {
        if (part.empty()) {
            throw CommandError(fmt::format("A parameter is missing; {}", usage));
        }
        const std::string_view name = take_word(part);
        arguments_.push_back({std::string(name), std::string(part)});
    }
}

CommandRequest CommandText::to_request(const Packet& command) const {
    CommandRequest request{.target_name = target_name_, .command_name = command.name};
    for (const Argument& argument : arguments_) {
        const std::string name = accessors::to_upper(argument.name);
        if (command.is_from_xtce && command.resolve(name) == nullptr && names_a_whole(command, name)) {
            const Object whole{{name, parse_value({.name = name, .field = {.type = DataType::any}}, argument.text)}};
            std::ranges::move(taken_apart(command, whole), std::back_inserter(request.parameters));
            continue;
        }
        const Item* spelt = spelt_exactly(command, argument.name);
        const Item& parameter = spelt != nullptr ? *spelt : find_parameter(command, argument.name);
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
