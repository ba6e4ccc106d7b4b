#pragma once

#include <compare>

#include "targets/script/datum.hpp"

// Integers have 128 bits. A result beyond them is an error, like everything else here that cannot be answered exactly.

namespace groundgate::targets::script {

enum class Operator {
    add,
    subtract,
    multiply,
    divide,
    floor_divide,
    modulo,
    power,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    equal,
    not_equal,
    less,
    less_or_equal,
    greater,
    greater_or_equal,
    order,
    is_in,    ///< Python's `in`.
    matches,  ///< Ruby's `when`: the left is the pattern.
};

Datum apply(Arena& arena, Operator operation, const Datum& left, const Datum& right);
/// In Python a boolean is a number too.
Datum as_operand(const Arena& arena, const Datum& datum);
bool are_equal(Arena& arena, const Datum& left, const Datum& right, int depth = 0);
std::partial_ordering compare(Arena& arena, const Datum& left, const Datum& right);

/// Null if the key is not there.
Datum* find_entry(Arena& arena, Table& table, const Datum& key);
void set_entry(Arena& arena, Table* table, const Datum& key, const Datum& value);
/// `seconds` since 1970, to the nanosecond, or in Python the microsecond.
Time time_at(const Arena& arena, const Datum& seconds);

}  // namespace groundgate::targets::script
