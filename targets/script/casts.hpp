#pragma once

#include <span>
#include <string>

#include "targets/script/datum.hpp"

// Conversions between types, by the rules of the arena's language. All throw ScriptError.

namespace groundgate::targets::script {

bool is_true(const Arena& arena, const Datum& datum);
/// Toward zero.
Integer truncated(double number);
/// `to_s`, or `str()`.
std::string to_text(Arena& arena, const Datum& datum);
std::string inspect(Arena& arena, const Datum& datum, int depth = 0);
/// A printf format.
std::string formatted(Arena& arena, std::string_view format, std::span<const Datum> arguments);
/// An array as it is, a range's members, or a hash's pairs (in Python, its keys).
List* to_list(Arena& arena, const Datum& datum);
/// From `first` by `step` for as long as `last` is not passed.
List* count_up(Arena& arena, Integer first, Integer last, Integer step);

Datum from_value(Arena& arena, const Value& value);
Value to_value(Arena& arena, const Datum& datum, int depth = 0);

/// Returns `depth + 1`, and fails past a limit. An array or a hash may contain itself, so recursion needs this.
int deeper(Arena& arena, int depth);

}  // namespace groundgate::targets::script
