#pragma once

#include <string_view>
#include <vector>

#include "targets/script/syntax.hpp"

namespace groundgate::targets::script {

/// One statement of a file, found without understanding it.
struct Part {
    Source source;
    std::string_view header;  ///< Of a class or module, and otherwise empty.
    std::vector<Part> body;
};

inline constexpr int max_class_depth = 16;

/// Matches keywords with their `end`. If they do not match, the whole file is one part.
std::vector<Part> cut_ruby(const Source& source);
/// Goes by indentation.
std::vector<Part> cut_python(const Source& source);

int indentation_of(std::string_view line);
std::string_view first_word(std::string_view text);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

}  // namespace groundgate::targets::script
