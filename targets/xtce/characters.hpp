#pragma once

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

bool is_ascii(std::string_view text);
/// Whether it is a string whose encoding has no more than ASCII in common with UTF-8.
bool is_one_byte_text(const Leaf& leaf);
/// The code from a string's bytes to UTF-8. Empty if they are the same.
std::string transcoding_code(const Leaf& leaf);

/// Resolves the escapes of C, which a string's `initialValue` may have. Throws Unsupported for any other.
std::string unescaped(std::string_view text, const Element& origin);

}  // namespace groundgate::targets::xtce
