#include "targets/script/parts.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "accessors/text.hpp"
#include "targets/script/parser.hpp"

namespace groundgate::targets::script {
namespace {

using accessors::trim;

/// The size of the line that `text` starts with, and of those that a bracket, quote or backslash joins to it.
std::size_t logical_line_size(std::string_view text) {
    std::string_view quote;
    int brackets = 0;
    std::size_t size = 0;
    for (; size < text.size() && (text[size] != '\n' || brackets > 0 || quote.size() == 3); ++size) {
        const std::string_view rest = text.substr(size);
        if (rest.front() == '\\') {
            ++size;
        } else if (!quote.empty()) {
            size += rest.starts_with(quote) ? std::exchange(quote, {}).size() - 1 : 0;
        } else if (rest.front() == '"' || rest.front() == '\'') {
            quote = rest.substr(0, rest.starts_with(std::string(3, rest.front())) ? 3 : 1);
            size += quote.size() - 1;
        } else if (rest.front() == '#') {
            size += std::min(rest.find('\n'), rest.size()) - 1;
        } else {
            brackets += is_one_of(rest.substr(0, 1), {"(", "[", "{"}) ? 1 : 0;
            brackets -= is_one_of(rest.substr(0, 1), {")", "]", "}"}) ? 1 : 0;
        }
    }
    return std::min(size, text.size());
}

std::vector<Part> group(std::span<const Source> lines, int depth) {
    std::vector<Part> parts;
    while (!lines.empty()) {
        const auto continues = [lines](std::size_t index) {
            return indentation_of(lines[index].text) > indentation_of(lines.front().text) ||
                   is_one_of(first_word(lines[index].text), {"else", "elif", "except", "finally"}) ||
                   trim(lines[index - 1].text).starts_with('@');
        };
        std::size_t count = 1;
        while (count < lines.size() && continues(count)) {
            ++count;
        }
        Part& part = parts.emplace_back(Part{.source = lines.front()});
        part.source.text = {lines.front().text.begin(), lines[count - 1].text.end()};
        if (first_word(part.source.text) == "class" && depth < max_class_depth) {
            part.header = lines.front().text;
            part.body = group(lines.subspan(1, count - 1), depth + 1);
        }
        lines = lines.subspan(count);
    }
    return parts;
}

}  // namespace

std::vector<Part> cut_python(const Source& source) {
    std::vector<Source> lines;
    int number = source.line;
    for (std::string_view rest = source.text; !rest.empty();) {
        const std::string_view line = rest.substr(0, logical_line_size(rest));
        if (!trim(line).empty() && !trim(line).starts_with('#')) {
            lines.push_back({line, number, Language::python});
        }
        number += 1 + static_cast<int>(std::ranges::count(line, '\n'));
        rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    }
    return group(lines, 0);
}

int indentation_of(std::string_view line) {
    constexpr int tab = 8;
    int columns = 0;
    for (const char character : line.substr(0, line.find_first_not_of(" \t"))) {
        columns += character == '\t' ? tab - columns % tab : 1;
    }
    return columns;
}

std::string_view first_word(std::string_view text) {
    text = trim(text);
    return {text.begin(), std::ranges::find_if_not(text, is_name_character)};
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
}

}  // namespace groundgate::targets::script
