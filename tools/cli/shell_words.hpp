#pragma once

#include <string>
#include <string_view>

namespace groundgate::tools {

/// `text` with a backslash before each of the `special` characters.
inline std::string with_backslashes(std::string_view text, std::string_view special) {
    std::string escaped;
    for (const char character : text) {
        escaped.append(special.find(character) == std::string_view::npos ? 0 : 1, '\\').push_back(character);
    }
    return escaped;
}

/// `text` as one word for sh, bash or zsh: in quotes, if it needs them.
inline std::string shell_word(std::string_view text) {
    constexpr std::string_view plain = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-./";
    if (!text.empty() && text.find_first_not_of(plain) == std::string_view::npos) {
        return std::string(text);
    }
    std::string word = "'";
    for (const char character : text) {
        word += character == '\'' ? std::string_view("'\\''") : std::string_view(&character, 1);
    }
    return word + "'";
}

}  // namespace groundgate::tools
