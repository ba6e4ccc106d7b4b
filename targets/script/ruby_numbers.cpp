#include <algorithm>
#include <array>
#include <cmath>

#include "targets/script/casts.hpp"
#include "targets/script/methods.hpp"

namespace groundgate::targets::script {
namespace {

using enum Receiver;
using C = const Call&;

Datum with(C call, Operator operation, const Datum& right) {
    return apply(call.arena, operation, call.self, right);
}

Integer to_integer(const Datum& datum) {
    return datum.is<Integer>() ? datum.integer() : truncated(datum.real());
}

enum class Rounding { nearest, down, up };

Integer round_integer(C call, Integer value, Integer digits, Rounding rounding) {
    const Integer unit = apply(call.arena, Operator::power, Integer{10}, -digits).integer();
    const Integer rest = apply(call.arena, Operator::modulo, value, unit).integer();
    const bool rises =
        rest != 0 && (rounding == Rounding::up ||
                      (rounding == Rounding::nearest && (rest > unit - rest || (rest == unit - rest && value > 0))));
    return apply(call.arena, Operator::add, value, rises ? unit - rest : -rest).integer();
}

/// Multiplying by `scale` has a rounding error of its own, so each result is checked against the next one up.
double round_float(double value, double scale, Rounding rounding) {
    if (rounding == Rounding::up) {
        return -round_float(-value, scale, Rounding::down);
    }
    if (rounding == Rounding::down) {
        const double floor = std::floor(value * scale);
        return (floor + 1) / scale <= value ? (floor + 1) / scale : floor / scale;
    }
    const double size = std::abs(value);
    const double nearest = std::round(size * scale);
    return std::copysign((nearest + ((nearest + 0.5) / scale <= size ? 1 : 0)) / scale, value);
}

template <Rounding How>
Datum rounded(C call) {
    constexpr int most_digits = 14;
    const Integer digits = call.has(0) ? call[0].integer() : 0;
    if (call.self.is<Integer>()) {
        return digits >= 0 ? call.self : round_integer(call, call.self.integer(), digits, How);
    }
    const double value = call.self.real();
    if (digits <= 0) {
        const double whole = How == Rounding::down ? std::floor(value)
                             : How == Rounding::up ? std::ceil(value)
                             : digits == 0         ? std::round(value)
                                                   : value;
        return round_integer(call, truncated(whole), digits, How);
    }
    if (digits > most_digits) {
        unsupported(fmt::format("rounding to more than {} digits", most_digits));
    }
    const double scale = std::pow(10.0, static_cast<double>(digits));
    return std::abs(value * scale) < 0x1p52 ? round_float(value, scale, How) : value;
}

Datum count(C call, Integer first, Integer last, Integer step) {
    const Datum numbers = for_each(call, count_up(call.arena, first, last, step));
    return call.block != nullptr ? call.self : numbers;
}

Datum clamp(C call) {
    return std::is_lt(compare(call.arena, call.self, call[0]))   ? call[0]
           : std::is_gt(compare(call.arena, call.self, call[1])) ? call[1]
                                                                 : call.self;
}

Datum character(C call) {
    if (call.self.integer() < 0 || call.self.integer() > 255) {
        fail("chr takes 0 to 255");
    }
    return call.arena.text(std::string(1, static_cast<char>(call.self.integer())));
}

Datum digits_in_base(C call) {
    std::string digits = in_base(call.self.integer(), call[0].integer());
    call.arena.spend(2 * digits.size());
    return call.arena.text(std::move(digits));
}

/// With floats, this rounds the quotient before it takes the floor, which divmod does not.
Datum whole_quotient(C call) {
    const Datum quotient = with(call, Operator::divide, call[0]);
    return quotient.is<Integer>() ? quotient : truncated(std::floor(quotient.real()));
}

Datum remainder_of(C call) {
    const Datum rest = with(call, Operator::modulo, call[0]);
    const bool signs_differ = (call.self.real() < 0) != (call[0].real() < 0);
    return signs_differ && rest.real() != 0 ? apply(call.arena, Operator::subtract, rest, call[0]) : rest;
}

/// `[position]`, `[position, count]` or `[range]`.
Datum bits(C call) {
    const Range* bounds = call[0].is<const Range*>() && !call.has(1) ? std::get<const Range*>(call[0]) : nullptr;
    const Datum first = bounds != nullptr ? bounds->first : call[0];
    const Datum shifted = with(call, Operator::shift_right, first);
    if (bounds != nullptr && bounds->last.is_nil()) {
        return shifted;
    }
    const Integer size =
        bounds != nullptr
            ? std::min<Integer>(apply(call.arena, Operator::subtract, bounds->last, first).integer(), 127) +
                  (bounds->excludes_last ? 0 : 1)
        : call.has(1) ? call[1].integer()
                      : 1;
    if (size < 1 || size > 126) {
        unsupported("this number of bits");
    }
    return shifted.integer() & ((Integer{1} << size) - 1);
}

Datum bit_length(C call) {
    Integer length = 0;
    for (Integer rest = std::max(call.self.integer(), ~call.self.integer()); rest != 0; rest >>= 1) {
        ++length;
    }
    call.arena.spend(8);
    return length;
}

// clang-format off
constexpr auto number_table = std::to_array<Method>({
    {"-@", number, 0, 0, negate},
    {"+@", number, 0, 0, [](C c) { return c.self; }},
    {"~", number, 0, 0, [](C c) { return with(c, Operator::bit_xor, Integer{-1}); }},
    {"to_i to_int truncate", number, 0, 0, [](C c) -> Datum { return to_integer(c.self); }},
    {"to_f", number, 0, 0, [](C c) -> Datum { return c.self.real(); }},
    {"to_s", number, 1, 1, digits_in_base},
    {"chr", number, 0, 0, character},
    {"abs magnitude", number, 0, 0, [](C c) { return absolute(c.self); }},
    {"round", number, 0, 1, rounded<Rounding::nearest>},
    {"floor", number, 0, 1, rounded<Rounding::down>},
    {"ceil", number, 0, 1, rounded<Rounding::up>},
    {"even?", number, 0, 0, [](C c) -> Datum { return c.self.integer() % 2 == 0; }},
    {"odd?", number, 0, 0, [](C c) -> Datum { return c.self.integer() % 2 != 0; }},
    {"zero?", number, 0, 0, [](C c) -> Datum { return c.self.real() == 0; }},
    {"positive?", number, 0, 0, [](C c) -> Datum { return c.self.real() > 0; }},
    {"negative?", number, 0, 0, [](C c) -> Datum { return c.self.real() < 0; }},
    {"nan?", number, 0, 0, [](C c) -> Datum { return std::isnan(c.self.real()); }},
    {"finite?", number, 0, 0, [](C c) -> Datum { return std::isfinite(c.self.real()); }},
    {"succ next", number, 0, 0, [](C c) { return with(c, Operator::add, Integer{1}); }},
    {"pred", number, 0, 0, [](C c) { return with(c, Operator::subtract, Integer{1}); }},
    {"pow", number, 1, 1, [](C c) { return with(c, Operator::power, c[0]); }},
    {"modulo", number, 1, 1, [](C c) { return with(c, Operator::modulo, c[0]); }},
    {"fdiv", number, 1, 1, [](C c) -> Datum { return c.self.real() / c[0].real(); }},
    {"div", number, 1, 1, whole_quotient},
    {"remainder", number, 1, 1, remainder_of},
    {"bit_length", number, 0, 0, bit_length},
    {"divmod", number, 1, 1, [](C c) -> Datum {
         return c.arena.list({to_integer(with(c, Operator::floor_divide, c[0])), with(c, Operator::modulo, c[0])}); }},
    {"clamp", number, 2, 2, clamp},
    {"between?", number, 2, 2, [](C c) { return apply(c.arena, Operator::matches, c.arena.range({c[0], c[1], false}), c.self); }},
    {"[]", number, 1, 2, bits},
    {"times", number, 0, 0, [](C c) { return count(c, 0, c.self.integer() - 1, 1); }, Block::maybe},
    {"upto", number, 1, 1, [](C c) { return count(c, c.self.integer(), c[0].integer(), 1); }, Block::maybe},
    {"downto", number, 1, 1, [](C c) { return count(c, c.self.integer(), c[0].integer(), -1); }, Block::maybe},
    {"step", number, 1, 2, [](C c) { return count(c, c.self.integer(), c[0].integer(), c.has(1) ? c[1].integer() : 1); },
     Block::maybe},
    {"utc gmtime getutc sys", time, 0, 0, [](C c) { return c.self; }},
    {"to_f", time, 0, 0, [](C c) -> Datum {
         return static_cast<double>(static_cast<long double>(std::get<Time>(c.self).nanoseconds) / 1e9L); }},
    {"to_i", time, 0, 0, [](C c) {
         return apply(c.arena, Operator::divide, Integer{std::get<Time>(c.self).nanoseconds}, Integer{1'000'000'000}); }},
});
// clang-format on

}  // namespace

std::span<const Method> ruby_number_methods() {
    return number_table;
}

}  // namespace groundgate::targets::script
