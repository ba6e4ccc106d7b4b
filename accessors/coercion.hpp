#pragma once

#include <optional>

#include "accessors/field.hpp"
#include "accessors/value.hpp"

namespace groundgate::accessors {

/// An integer, a float truncated toward zero, or the text of an integer.
std::optional<Integer> to_integer(const Value& value);
/// A number, or the text of one.
std::optional<double> to_float(const Value& value);

/// A number as instruments write it, which may be `5.` or `+5.E+00`. Null for anything else.
Value parse_reading(std::string_view text);

/// Turns a document's value into the field's type, in place. Sizes play no part. What cannot be turned becomes null,
/// and the result is then false.
bool coerce(const Field& field, Value& value);

}  // namespace groundgate::accessors
