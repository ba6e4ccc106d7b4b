#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "targets/model/diagnostics.hpp"

// Writing the files of the plugin that an import makes.
namespace groundgate::importing {

/// Doubles the `%` of each `<%`, so that loading the plugin does not take the text for ERB.
std::string with_tags_escaped(std::string_view text);
/// Quotes and escapes the text, so that a definition file reads it as one argument and not as ERB. A control code
/// becomes a space.
std::string as_word(std::string_view text);
/// Only its letters and digits, joined by single underscores. `fallback` goes first unless it starts with a letter.
std::string plain_name(std::string_view text, std::string_view fallback);
/// The line of operations.txt that keeps a loss in the report of `check`.
std::string left_out_line(const targets::LeftOut& part);

/// These make the folders on the way, and throw std::runtime_error.
void write_file(const std::filesystem::path& path, std::string_view text);
void copy_writable(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace groundgate::importing
