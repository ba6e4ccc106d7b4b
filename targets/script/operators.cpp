#include "targets/script/operators.hpp"

#include <algorithm>
#include <cmath>

#include "targets/script/casts.hpp"

namespace groundgate::targets::script {
namespace {

using enum Operator;

[[noreturn]] void overflow() {
    unsupported("an integer of over 127 bits");
}

/// Also rejects the most negative integer, so that negating a result can never overflow.
Integer checked(bool overflowed, const Integer& result) {
    Integer negated = 0;
    if (overflowed || __builtin_sub_overflow(Integer{0}, result, &negated)) {
        overflow();
    }
    return result;
}

Integer product(Integer left, Integer right) {
    Integer result = 0;
    return checked(__builtin_mul_overflow(left, right, &result), result);
}

Integer integer_power(Integer base, Integer exponent) {
    Integer result = 1;
    for (; exponent > 0; exponent /= 2) {
        result = exponent % 2 != 0 ? product(result, base) : result;
        base = exponent > 1 ? product(base, base) : base;
    }
    return result;
}

Integer shifted(const Arena& arena, Integer number, Integer count, bool to_left) {
    if (count < 0 && arena.is_python()) {
        fail("a shift cannot be negative");
    }
    const Integer size = count < 0 ? -count : count;
    if (to_left == (count < 0)) {
        return number >> static_cast<int>(std::min<Integer>(size, 127));
    }
    return number == 0 ? 0 : product(number, integer_power(2, size));
}

Datum apply_to_floats(Arena& arena, Operator operation, double left, double right) {
    const bool divides = operation == divide || operation == floor_divide || operation == modulo;
    if (divides && right == 0 && (arena.is_python() || operation != divide)) {
        fail("division by zero");
    }
    switch (operation) {
        case add:
            return left + right;
        case subtract:
            return left - right;
        case multiply:
            return left * right;
        case divide:
            return left / right;
        case floor_divide:
        case modulo: {
            // fmod's time grows with the difference of the exponents, so operands far apart cost more steps.
            arena.spend(std::abs(left) > std::abs(right) * 0x1p64 ? 500 : 8);
            const double rest = std::fmod(left, right);
            const bool wraps = rest != 0 && (rest < 0) != (right < 0);
            if (operation == modulo) {
                return wraps ? rest + right : rest == 0 && arena.is_python() ? std::copysign(0.0, right) : rest;
            }
            return std::round((left - rest) / right) - (wraps ? 1 : 0);
        }
        case power: {
            const double result = std::pow(left, right);
            if (std::isfinite(left) && std::isfinite(right) &&
                (std::isnan(result) || (std::isinf(result) && arena.is_python()))) {
                fail("the power has no real value");
            }
            return result;
        }
        default:
            fail("bit operators take integers, not floats");
    }
}

Datum apply_to_integers(Arena& arena, Operator operation, Integer left, Integer right) {
    if (right == 0 && (operation == divide || operation == floor_divide || operation == modulo)) {
        fail("division by zero");
    }
    Integer result = 0;
    switch (operation) {
        case add:
            return checked(__builtin_add_overflow(left, right, &result), result);
        case subtract:
            return checked(__builtin_sub_overflow(left, right, &result), result);
        case multiply:
            return product(left, right);
        case divide:
            if (arena.is_python()) {
                // Up to 2^53 a double holds both operands exactly. Beyond that, a long double keeps their low bits.
                const bool fit = std::max({left, -left, right, -right}) <= Integer{1} << 53;
                return fit ? static_cast<double>(left) / static_cast<double>(right)
                           : static_cast<double>(static_cast<long double>(left) / static_cast<long double>(right));
            }
            [[fallthrough]];
        case floor_divide:
            return left / right - (left % right != 0 && (left < 0) != (right < 0) ? 1 : 0);
        case modulo:
            return left % right + (left % right != 0 && (left < 0) != (right < 0) ? right : 0);
        case power:
            if (right < 0 && left == 0) {
                fail("division by zero");
            }
            // Ruby's answer to a negative exponent is a fraction, which has the float's value.
            return right >= 0 ? Datum(integer_power(left, right))
                              : std::pow(static_cast<double>(left), static_cast<double>(right));
        case bit_and:
            return checked(false, left & right);
        case bit_or:
            return left | right;
        case bit_xor:
            return checked(false, left ^ right);
        default:
            return shifted(arena, left, right, operation == shift_left);
    }
}

Datum apply_to_text(Arena& arena, Operator operation, Text* left, const Datum& right) {
    if (operation == add) {
        arena.reserve(left->bytes.size() + right.text().size());
        return arena.text(left->bytes + right.text());
    }
    if (operation == shift_left && !arena.is_python()) {
        arena.reserve(right.text().size(), 2);
        arena.own(left).bytes += right.text();
        left->origins.clear();
        return left;
    }
    if (operation == modulo) {
        return arena.text(
            formatted(arena, left->bytes, right.is<List*>() ? std::span(right.elements()) : std::span(&right, 1)));
    }
    if (operation != multiply) {
        fail("this is arithmetic on text; it needs .to_i or .to_f first");
    }
    arena.reserve(right.integer(), std::max<std::size_t>(left->bytes.size(), 8));
    std::string repeated;
    for (Integer count = right.integer(); count > 0; --count) {
        repeated += left->bytes;
    }
    return arena.text(std::move(repeated));
}

bool contains(Arena& arena, const Datum& whole, const Datum& part) {
    if (whole.is<Text*>()) {
        arena.spend(whole.text().size() * (1 + part.text().size() / 32));
        return whole.text().find(part.text()) != std::string::npos;
    }
    return std::ranges::any_of(to_list(arena, whole)->elements,
                               [&](const Datum& element) { return are_equal(arena, element, part); });
}

/// To a Ruby hash, and to the difference of arrays, 1 and 1.0 are not the same.
bool is_same_key(Arena& arena, const Datum& left, const Datum& right) {
    return are_equal(arena, left, right) && (arena.is_python() || left.index() == right.index());
}

Datum apply_to_list(Arena& arena, Operator operation, List* left, const Datum& right) {
    if (operation == shift_left && !arena.is_python()) {
        arena.append(left, right);
        return left;
    }
    List* result = arena.list();
    result->is_tuple = left->is_tuple;
    const auto add_all = [&](const std::vector<Datum>& elements) {
        arena.spend(1);
        for (const Datum& element : elements) {
            if (operation != subtract || std::ranges::none_of(right.elements(), [&](const Datum& other) {
                    return is_same_key(arena, element, other);
                })) {
                arena.append(result, element);
            }
        }
    };
    if (operation != add && operation != multiply &&
        (operation != subtract || !right.is<List*>() || arena.is_python())) {
        unsupported("this operator on an array");
    }
    for (Integer count = operation == multiply ? right.integer() : 1; count > 0; --count) {
        add_all(left->elements);
    }
    if (operation == add) {
        add_all(right.elements());
    }
    return result;
}

Datum apply_to_time(const Arena& arena, Operator operation, Time left, const Datum& right) {
    if (operation == subtract && right.is<Time>()) {
        return static_cast<double>(Integer{left.nanoseconds} - std::get<Time>(right).nanoseconds) / 1e9;
    }
    const Integer sum = left.nanoseconds + Integer{time_at(arena, right).nanoseconds} * (operation == add ? 1 : -1);
    if ((operation != add && operation != subtract) || sum != static_cast<std::int64_t>(sum)) {
        unsupported("this arithmetic on a time");
    }
    return Time{static_cast<std::int64_t>(sum)};
}

bool lies_in(Arena& arena, const Range& range, const Datum& datum) {
    if (datum.is_number() != range.first.is_number() || datum.is_nil()) {
        return false;
    }
    const auto to_last = range.last.is_nil() ? std::partial_ordering::less : compare(arena, datum, range.last);
    return std::is_gteq(compare(arena, datum, range.first)) &&
           (range.excludes_last ? std::is_lt(to_last) : std::is_lteq(to_last));
}

Datum calculate(Arena& arena, Operator operation, const Datum& left, const Datum& right) {
    if (left.is<Integer>() && right.is<Integer>()) {
        return apply_to_integers(arena, operation, std::get<Integer>(left), std::get<Integer>(right));
    }
    if (left.is<bool>() && right.is<bool>() && (operation == bit_and || operation == bit_or || operation == bit_xor)) {
        return apply_to_integers(arena, operation, is_true(arena, left) ? 1 : 0, is_true(arena, right) ? 1 : 0)
                   .integer() != 0;
    }
    if (arena.is_python() && (left.is<bool>() || right.is<bool>())) {
        return calculate(arena, operation, as_operand(arena, left), as_operand(arena, right));
    }
    if (arena.is_python() && operation == multiply && left.is<Integer>() && (right.is<Text*>() || right.is<List*>())) {
        return calculate(arena, operation, right, left);
    }
    if (left.is<Text*>()) {
        return apply_to_text(arena, operation, std::get<Text*>(left), right);
    }
    if (left.is<List*>()) {
        return apply_to_list(arena, operation, std::get<List*>(left), right);
    }
    if (left.is<Time>() && !arena.is_python()) {
        return apply_to_time(arena, operation, std::get<Time>(left), right);
    }
    return apply_to_floats(arena, operation, left.real(), right.real());
}

}  // namespace

Datum as_operand(const Arena& arena, const Datum& datum) {
    return arena.is_python() && datum.is<bool>() ? Datum(Integer{std::get<bool>(datum) ? 1 : 0}) : datum;
}

std::partial_ordering compare(Arena& arena, const Datum& left, const Datum& right) {
    arena.spend(1);
    if (left.is<Integer>() && right.is<Integer>()) {
        return left.integer() <=> right.integer();
    }
    if (left.is<Text*>() && right.is<Text*>()) {
        arena.spend(left.text().size() / 32);
        return left.text() <=> right.text();
    }
    const Datum first = as_operand(arena, left);
    const Datum second = as_operand(arena, right);
    if (!first.is_number() || !second.is_number()) {
        fail("cannot compare {} with {}", left.type_name(), right.type_name());
    }
    return compare_numbers(to_value(arena, first), to_value(arena, second));
}

bool are_equal(Arena& arena, const Datum& left, const Datum& right, int depth) {
    depth = deeper(arena, depth);
    if (as_operand(arena, left).is_number() && as_operand(arena, right).is_number()) {
        return std::is_eq(compare(arena, left, right));
    }
    if (left.is<Opaque>() || right.is<Opaque>()) {
        unsupported("comparing a module, path or bytes");
    }
    if (left.index() != right.index()) {
        return false;
    }
    if (left.is<Text*>()) {
        return std::get<Text*>(left)->is_symbol == std::get<Text*>(right)->is_symbol &&
               std::is_eq(compare(arena, left, right));
    }
    if (left.is<List*>()) {
        return std::ranges::equal(left.elements(), right.elements(), [&](const Datum& one, const Datum& other) {
            return are_equal(arena, one, other, depth);
        });
    }
    if (!left.is_nil() && !left.is<bool>()) {
        unsupported(fmt::format("comparing {}", left.type_name()));
    }
    return is_true(arena, left) == is_true(arena, right);
}

Datum apply(Arena& arena, Operator operation, const Datum& left, const Datum& right) {
    switch (operation) {
        case equal:
            return are_equal(arena, left, right);
        case not_equal:
            return !are_equal(arena, left, right);
        case less:
            return std::is_lt(compare(arena, left, right));
        case less_or_equal:
            return std::is_lteq(compare(arena, left, right));
        case greater:
            return std::is_gt(compare(arena, left, right));
        case greater_or_equal:
            return std::is_gteq(compare(arena, left, right));
        case order: {
            const std::partial_ordering result = compare(arena, left, right);
            return result == std::partial_ordering::unordered ? Datum()
                                                              : Integer{std::is_lt(result)   ? -1
                                                                        : std::is_gt(result) ? 1
                                                                                             : 0};
        }
        case is_in:
            return contains(arena, right, left);
        case matches:
            return left.is<const Range*>() ? lies_in(arena, *std::get<const Range*>(left), right)
                                           : are_equal(arena, left, right);
        default:
            return calculate(arena, operation, left, right);
    }
}

Datum* find_entry(Arena& arena, Table& table, const Datum& key) {
    // Integers and short texts, the usual keys, are quick to tell apart.
    const Integer* number = std::get_if<Integer>(&key);
    const bool is_short_text = key.is<Text*>() && key.text().size() < 64;
    std::size_t passed = 0;
    for (auto& [candidate, value] : table.entries) {
        const bool differs =
            candidate.index() == key.index() && (number != nullptr ? *number != std::get<Integer>(candidate)
                                                                   : is_short_text && key.text() != candidate.text());
        arena.spend(++passed % (number != nullptr ? 8 : 2) == 0 ? 1 : 0);
        if (!differs && is_same_key(arena, candidate, key)) {
            return &value;
        }
    }
    return nullptr;
}

void set_entry(Arena& arena, Table* table, const Datum& key, const Datum& value) {
    if (Datum* entry = find_entry(arena, arena.own(table), key)) {
        *entry = value;
    } else {
        arena.reserve(4, sizeof(Datum));
        table->entries.emplace_back(key, value);
    }
}

Time time_at(const Arena& arena, const Datum& seconds) {
    constexpr double furthest = 9.2e9;
    if (!(std::abs(seconds.real()) < furthest)) {
        fail("a time lies between the years 1678 and 2261");
    }
    const double floor = std::floor(seconds.real());
    const double fraction = seconds.real() - floor;
    // So large a float has no nanoseconds, and lies just beside the microsecond that its sender meant.
    const bool is_coarse = std::abs(floor) >= 0x1p23;
    return {static_cast<std::int64_t>(floor) * 1'000'000'000 +
            (arena.is_python() || is_coarse ? std::llround(fraction * 1e6) * 1000 : std::llround(fraction * 1e9))};
}

}  // namespace groundgate::targets::script
