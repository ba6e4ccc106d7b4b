#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "targets/script/syntax.hpp"

// All throw ScriptError. `locals` are the variables that the code starts with.

namespace groundgate::targets::script {

Program parse_code(const Source& source, const std::vector<std::string>& locals = {});
/// One `def`, whose parameters are its first locals.
Program parse_function(const Source& source);
/// ERB.
Program parse_template(std::string_view text, const std::vector<std::string>& locals);

// A template is turned into Ruby with these marks in it, which keeps its line numbers.
inline constexpr char tag_end = '\x01';
inline constexpr char verbatim_mark = '\x02';  ///< The next piece of the template's own text goes here.
inline constexpr char show_mark = '\x03';

}  // namespace groundgate::targets::script
