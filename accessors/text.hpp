#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace groundgate::accessors {

inline bool is_space(char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
}

inline bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

inline bool has_hex_prefix(std::string_view text) {
    return text.starts_with("0x") || text.starts_with("0X");
}

std::string_view trim(std::string_view text);
std::vector<std::string> split_words(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// Changes ASCII letters only, whatever the locale.
std::string to_upper(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

bool is_utf8(std::string_view text);
void append_utf8(std::string& out, char32_t code_point);
/// As UTF-8.
std::string from_windows_1252(std::string_view saved);

/// The first curly or low quotation mark in `text`, such as a word processor puts. Empty if there is none.
std::string_view typographic_quote_in(std::string_view text);

/// `text` made safe for one line of a log or a terminal: control codes and stray bytes become `\xNN`, and what is
/// past `limit` bytes becomes `...`.
std::string printable(std::string_view text, std::size_t limit = 200);

/// One spelling for the ways that a plugin names a class: `lib/length_protocol.rb`, `length_protocol.py` and
/// `OpenC3::LengthProtocol` all give `LENGTHPROTOCOL`.
std::string class_key(std::string_view name);

/// `nil`, `none`, `null` or nothing at all: an argument that is not set.
bool is_nil_word(std::string_view word);

}  // namespace groundgate::accessors
