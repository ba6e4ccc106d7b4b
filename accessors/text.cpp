#include "accessors/text.hpp"

#include <algorithm>

#include "accessors/bytes.hpp"
#include "accessors/charsets.hpp"

namespace groundgate::accessors {
namespace {

char upper(char character) {
    return character >= 'a' && character <= 'z' ? static_cast<char>(character - 'a' + 'A') : character;
}

/// The size of the well-formed UTF-8 sequence that starts `text`, or 0 (the Unicode standard's table 3-7).
std::size_t utf8_sequence_size(std::string_view text) {
    const std::uint8_t lead = byte_at(text, 0);
    if (lead < 0x80) {
        return 1;
    }
    const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < size) {
        return 0;
    }
    const std::uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const std::uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (byte_at(text, 1) < lowest || byte_at(text, 1) > highest) {
        return 0;
    }
    for (std::size_t index = 2; index < size; ++index) {
        if ((byte_at(text, index) & 0xC0) != 0x80) {
            return 0;
        }
    }
    return size;
}

}  // namespace

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_space(text.front())) {
        text.remove_prefix(1);
    }
    while (!text.empty() && is_space(text.back())) {
        text.remove_suffix(1);
    }
    return text;
}

std::vector<std::string> split_words(std::string_view text) {
    std::vector<std::string> words;
    for (text = trim(text); !text.empty(); text = trim(text.substr(words.back().size()))) {
        words.emplace_back(text.begin(), std::ranges::find_if(text, is_space));
    }
    return words;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const std::string& part : parts) {
        text.append(&part == parts.data() ? "" : separator).append(part);
    }
    return text;
}

std::string to_upper(std::string_view text) {
    std::string result(text);
    std::ranges::transform(result, result.begin(), upper);
    return result;
}

bool equal_ignoring_case(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, {}, upper, upper);
}

bool is_utf8(std::string_view text) {
    while (!text.empty()) {
        const std::size_t size = byte_at(text, 0) < 0x80 ? 1 : utf8_sequence_size(text);
        if (size == 0) {
            return false;
        }
        text.remove_prefix(size);
    }
    return true;
}

void append_utf8(std::string& out, char32_t code_point) {
    if (code_point < 0x80) {
        out += static_cast<char>(code_point);
        return;
    }
    int following = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    out += static_cast<char>(0xFF80U >> following | code_point >> (6 * following));
    while (following-- > 0) {
        out += static_cast<char>(0x80U | (code_point >> (6 * following) & 0x3FU));
    }
}

std::string from_windows_1252(std::string_view saved) {
    std::string text;
    // Five bytes have no character, and Windows reads each as the code point of its own value.
    for (; !(saved = append_as_utf8(text, saved, "WINDOWS-1252")).empty(); saved.remove_prefix(1)) {
        append_utf8(text, byte_at(saved, 0));
    }
    return text;
}

std::string_view typographic_quote_in(std::string_view text) {
    // U+2018 to U+201F.
    for (std::size_t start = text.find("\xE2\x80"); start != text.npos && start + 2 < text.size();
         start = text.find("\xE2\x80", start + 1)) {
        if ((byte_at(text, start + 2) & 0xF8) == 0x98) {
            return text.substr(start, 3);
        }
    }
    return {};
}

std::string printable(std::string_view text, std::size_t limit) {
    if (text.size() <= limit && std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
        return std::string(text);
    }
    std::string result;
    while (!text.empty() && result.size() < limit) {
        const std::uint8_t lead = byte_at(text, 0);
        std::size_t size = utf8_sequence_size(text);
        const bool control = lead < 0x20 || lead == 0x7F || (size == 2 && lead == 0xC2 && byte_at(text, 1) < 0xA0);
        if (size == 0 || control) {
            size = 1;
            result.append("\\x").append(to_hex(text.substr(0, 1)));
        } else {
            result += text.substr(0, size);
        }
        text.remove_prefix(size);
    }
    return text.empty() ? result : result + "...";
}

std::string class_key(std::string_view name) {
    std::string key = to_upper(name.substr(name.find_last_of("/\\:") + 1));
    if (key.ends_with(".RB") || key.ends_with(".PY")) {
        key.resize(key.size() - 3);
    }
    std::erase(key, '_');
    return key;
}

bool is_nil_word(std::string_view word) {
    const std::string name = to_upper(word);
    return name.empty() || name == "NIL" || name == "NONE" || name == "NULL";
}

}  // namespace groundgate::accessors
