#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>

#include "targets/language/statement_reader.hpp"
#include "targets/model/vocabulary.hpp"

// Each reads the argument at `index`, or throws a ConfigError that calls it `what`.
namespace groundgate::targets {

std::int64_t integer_arg(const Statement& statement, std::size_t index, std::string_view what);
double float_arg(const Statement& statement, std::size_t index, std::string_view what);

/// The position of the argument among `choices`, whatever its case.
std::size_t choice_arg(const Statement& statement, std::size_t index, std::string_view what,
                       std::span<const std::string_view> choices);
std::size_t choice_arg(const Statement& statement, std::size_t index, std::string_view what,
                       std::initializer_list<std::string_view> choices);
ByteOrder byte_order_arg(const Statement& statement, std::size_t index);

/// The name of a target, packet, item or interface, in upper case.
std::string name_arg(const Statement& statement, std::size_t index, std::string_view what);
/// With `as_cosmos4`, it may have what later versions of COSMOS forbid, such as `__`.
std::string name_arg(const Statement& statement, std::size_t index, std::string_view what, bool as_cosmos4);

/// A number, or a constant such as MAX or MIN_INT16. Null if it is neither.
Value number_or_constant(std::string_view text, const Field& field);
/// A bound of a parameter's range. Null for `nil`.
Value bound_arg(const Statement& statement, std::size_t index, const Field& field);
/// A default or an identifier, read as the field's type asks. Text in place of a number is kept as text: a write
/// conversion or a state may yet give it a meaning.
Value typed_arg(const Statement& statement, std::size_t index, const Field& field);

}  // namespace groundgate::targets
