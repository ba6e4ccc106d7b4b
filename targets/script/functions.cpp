#include <array>
#include <cmath>
#include <numbers>

#include "accessors/text.hpp"
#include "targets/script/casts.hpp"
#include "targets/script/methods.hpp"

// Ruby's Kernel and Object, Python's built-ins, and the mathematics that they share.

namespace groundgate::targets::script {
namespace {

using enum Receiver;
using C = const Call&;

/// A number as it is, or all of a text as one.
Datum strict_number(C call, bool has_octal) {
    if (call[0].is<bool>() && call.arena.is_python()) {
        return whole(is_true(call.arena, call[0]) ? 1 : 0);
    }
    if (call[0].is_number()) {
        return call[0];
    }
    call.arena.spend(call[0].text().size());
    const auto parsed = parse_number(accessors::trim(call[0].text()), has_octal);
    // Python accepts a prefix such as 0x only if the call gives a base.
    if (!parsed ||
        (call.arena.is_python() && !call.has(1) && call[0].text().find_first_of("xXbBoO") != std::string::npos)) {
        fail("'{}' is not a number", accessors::printable(call[0].text()));
    }
    return *parsed;
}

Datum strict_integer(C call) {
    if (call.has(1) && call[1].integer() != 0) {
        call.arena.spend(call[0].text().size());
        std::string_view rest = accessors::trim(call[0].text());
        rest.remove_prefix(call[1].integer() == 16 && accessors::has_hex_prefix(rest) ? 2 : 0);
        const auto digits = call[1].integer() > 1 && call[1].integer() <= 36
                                ? take_digits(rest, static_cast<int>(call[1].integer()))
                                : std::nullopt;
        if (!digits || !rest.empty()) {
            fail("'{}' is not a number in that base", accessors::printable(call[0].text()));
        }
        return *digits;
    }
    const Datum parsed = strict_number(call, !call.arena.is_python());
    return parsed.is<double>() && !call[0].is<Text*>() ? truncated(parsed.real()) : parsed.integer();
}

Datum python_float(C call) {
    const std::string word = call[0].is<Text*>() ? accessors::to_upper(call[0].text().substr(0, 5)) : "";
    return word == "NAN"    ? NAN
           : word == "INF"  ? HUGE_VAL
           : word == "-INF" ? -HUGE_VAL
                            : strict_number(call, false).real();
}

Datum round_to_tens(C call) {
    const Integer unit = apply(call.arena, Operator::power, Integer{10}, -call[1].integer()).integer();
    const Integer floor = call[0].is<Integer>() ? call[0].integer() : truncated(std::floor(call[0].real()));
    const Integer units = apply(call.arena, Operator::floor_divide, floor, unit).integer();
    const Integer rest = apply(call.arena, Operator::modulo, floor, unit).integer();
    const bool rises =
        rest > unit / 2 || (rest == unit / 2 && (units % 2 != 0 || call[0].real() != std::floor(call[0].real())));
    const Datum result = apply(call.arena, Operator::multiply, units + (rises ? 1 : 0), unit);
    return call[0].is<Integer>() ? result : std::copysign(result.real(), call[0].real());
}

/// Ties go to the even neighbour.
Datum python_round(C call) {
    if (call.has(1) && call[1].integer() < 0) {
        return round_to_tens(call);
    }
    if (call.has(1) && call[1].integer() > 100) {
        unsupported("rounding to this many digits");
    }
    if (call[0].is<Integer>() || (call.has(1) && !std::isfinite(call[0].real()))) {
        return call[0];
    }
    return call.has(1)
               ? parse_number(fmt::format("{:#.{}f}", call[0].real(), static_cast<int>(call[1].integer())), false)
                     .value_or(Datum())
               : truncated(std::nearbyint(call[0].real()));
}

Datum raise(C call) {
    fail("raised: {}", call.has(0) ? to_text(call.arena, call.arguments.back()) : "");
}

Datum forever(C call) {
    while (true) {
        call.yield({});
    }
}

Datum new_array(C call) {
    List* elements = count_up(call.arena, 0, call.has(0) ? call[0].integer() - 1 : -1, 1);
    for (Datum& element : elements->elements) {
        element = call.block != nullptr ? call.yield(element) : call.has(1) ? call[1] : Datum();
    }
    return elements;
}

Datum nil_as(C call, const Datum& zero) {
    if (!call.self.is_nil()) {
        fail("{} is not a number", call.self.type_name());
    }
    return zero;
}

Datum ruby_time(C call) {
    const Datum time = time_at(call.arena, call[0]);
    return call.has(1) ? apply(call.arena, Operator::add, time, call[1].real() / 1e6) : time;
}

Datum python_range(C call) {
    const Integer step = call.has(2) ? call[2].integer() : 1;
    return count_up(call.arena, call.has(1) ? call[0].integer() : 0,
                    call[call.has(1) ? 1 : 0].integer() - (step > 0 ? 1 : -1), step);
}

Datum python_sum(C call) {
    Datum total = Integer{0};
    for (const Datum& element : call[0].elements()) {
        call.arena.spend(1);
        total = apply(call.arena, Operator::add, total, element);
    }
    return total;
}

Datum python_subscript(C call) {
    if (call.self.is<Table*>()) {
        if (const Datum* found = find_entry(call.arena, *std::get<Table*>(call.self), call[0])) {
            return *found;
        }
    } else if (const auto position = position_in(
                   call.self.is<Text*>() ? ascii(call, call.self).size() : call.self.elements().size(), call[0])) {
        return call.self.is<Text*>() ? call.arena.text(call.self.text().substr(*position, 1))
                                     : call.self.elements()[*position];
    }
    fail("there is no such index or key");
}

Datum python_get(C call) {
    const Datum* found = find_entry(call.arena, *std::get<Table*>(call.self), call[0]);
    return found != nullptr ? *found : call.has(1) ? call[1] : Datum();
}

Datum python_hex(C call) {
    return call.arena.text((call[0].integer() < 0 ? "-0x" : "0x") + in_base(absolute(call[0]).integer(), 16));
}

template <bool Highest>
Datum python_extreme(C call) {
    return extreme(call.arena, call.has(1) ? call.arguments : std::span(call[0].elements()), Highest);
}

Datum whole_by(C call, double rounded) {
    return call[0].is<Integer>() ? call[0] : truncated(rounded);
}

/// Both languages raise outside a function's domain, and Python does at a pole too.
Datum in_domain(C call, double result) {
    if (std::isfinite(call[0].real()) && (std::isnan(result) || (std::isinf(result) && call.arena.is_python()))) {
        fail("the number is outside the function's domain");
    }
    return result;
}

/// Ruby improves on the C library's answer with one step of Newton's method.
Datum cube_root(C call) {
    const double root = std::cbrt(call[0].real());
    return call.arena.is_python() || !std::isnormal(root) ? root : (2 * root + call[0].real() / root / root) / 3;
}

Datum is_string(C call) {
    if (call.self.is<Opaque>()) {
        unsupported("asking the class of this");
    }
    return call.self.is<Text*>() && !std::get<Text*>(call.self)->is_symbol;
}

// clang-format off
constexpr auto of_ruby = std::to_array<Method>({
    {"to_s", any, 0, 0, [](C c) -> Datum { return c.arena.text(to_text(c.arena, c.self)); }},
    {"inspect", any, 0, 0, [](C c) -> Datum { return c.arena.text(inspect(c.arena, c.self)); }},
    {"nil?", any, 0, 0, [](C c) -> Datum { return c.self.is_nil(); }},
    {"is_a?(Integer)", any, 0, 0, [](C c) -> Datum { return c.self.is<Integer>(); }},
    {"is_a?(Float)", any, 0, 0, [](C c) -> Datum { return c.self.is<double>(); }},
    {"is_a?(Numeric)", any, 0, 0, [](C c) -> Datum { return c.self.is_number(); }},
    {"is_a?(String)", any, 0, 0, is_string},
    {"freeze itself", any, 0, 0, [](C c) { return c.self; }},
    {"eql?", text, 1, 1, [](C c) -> Datum { return are_equal(c.arena, c.self, c[0]); }},
    {"to_i", any, 0, 0, [](C c) { return nil_as(c, Integer{0}); }},
    {"to_f", any, 0, 0, [](C c) { return nil_as(c, 0.0); }},
    {"Integer", none, 1, 2, strict_integer},
    {"Float", none, 1, 1, [](C c) -> Datum { return strict_number(c, false).real(); }},
    {"String", none, 1, 1, [](C c) -> Datum { return c.arena.text(to_text(c.arena, c[0])); }},
    {"format sprintf", none, 1, many, [](C c) -> Datum {
         return c.arena.text(formatted(c.arena, c[0].text(), c.arguments.subspan(1))); }},
    {"raise fail", none, 0, 2, raise},
    {"loop", none, 0, 0, forever, Block::always},
    {"Array.new", none, 0, 2, new_array, Block::maybe},
    {"Time.at", none, 1, 2, ruby_time},
});

constexpr auto of_python = std::to_array<Method>({
    {"-@", number, 0, 0, negate},
    {"+@", number, 0, 0, [](C c) { return c.self; }},
    {"~", number, 0, 0, [](C c) { return apply(c.arena, Operator::bit_xor, c.self, Integer{-1}); }},
    {"[]", any, 1, 1, python_subscript},
    {"for", list, 0, 0, [](C c) { return for_each(c, std::get<List*>(c.self)); }, Block::always},
    {"append", list, 1, 1, [](C c) { c.arena.append(std::get<List*>(c.self), c[0]); return Datum(); }},
    {"get", table, 1, 2, python_get},
    {"int", none, 1, 2, strict_integer},
    {"float", none, 1, 1, python_float},
    {"str", none, 1, 1, [](C c) -> Datum { return c.arena.text(to_text(c.arena, c[0])); }},
    {"bool", none, 1, 1, [](C c) -> Datum { return is_true(c.arena, c[0]); }},
    {"hex", none, 1, 1, python_hex},
    {"abs", none, 1, 1, [](C c) { return absolute(c[0]); }},
    {"round", none, 1, 2, python_round},
    {"min", none, 1, many, python_extreme<false>},
    {"max", none, 1, many, python_extreme<true>},
    {"sum", none, 1, 1, python_sum},
    {"pow", none, 2, 2, [](C c) { return apply(c.arena, Operator::power, c[0], c[1]); }},
    {"divmod", none, 2, 2, [](C c) -> Datum {
         return c.arena.tuple({apply(c.arena, Operator::floor_divide, c[0], c[1]), apply(c.arena, Operator::modulo, c[0], c[1])}); }},
    {"len", none, 1, 1, [](C c) { return whole(c[0].is<Text*>() ? ascii(c, c[0]).size() : to_list(c.arena, c[0])->elements.size()); }},
    {"range", none, 1, 3, python_range},
    {"raise", none, 0, many, raise},
    {"datetime.fromtimestamp datetime.datetime.fromtimestamp", none, 2, 2, [](C c) -> Datum { return time_at(c.arena, c[0]); }},
    {"math.floor", none, 1, 1, [](C c) { return whole_by(c, std::floor(c[0].real())); }},
    {"math.ceil", none, 1, 1, [](C c) { return whole_by(c, std::ceil(c[0].real())); }},
    {"math.trunc", none, 1, 1, [](C c) { return whole_by(c, c[0].real()); }},
    {"math.fabs", none, 1, 1, [](C c) -> Datum { return std::abs(c[0].real()); }},
    {"math.pow", none, 2, 2, [](C c) { return apply(c.arena, Operator::power, c[0].real(), c[1].real()); }},
    {"math.copysign", none, 2, 2, [](C c) -> Datum { return std::copysign(c[0].real(), c[1].real()); }},
    {"math.degrees", none, 1, 1, [](C c) -> Datum { return c[0].real() * (180 / std::numbers::pi); }},
    {"math.radians", none, 1, 1, [](C c) -> Datum { return c[0].real() * (std::numbers::pi / 180); }},
    {"math.isnan", none, 1, 1, [](C c) -> Datum { return std::isnan(c[0].real()); }},
    {"math.isinf", none, 1, 1, [](C c) -> Datum { return std::isinf(c[0].real()); }},
    {"math.isfinite", none, 1, 1, [](C c) -> Datum { return std::isfinite(c[0].real()); }},
});

constexpr auto of_math = std::to_array<Method>({
    {"sqrt", none, 1, 1, [](C c) { return in_domain(c, std::sqrt(c[0].real())); }},
    {"cbrt", none, 1, 1, cube_root},
    {"exp", none, 1, 1, [](C c) { return in_domain(c, std::exp(c[0].real())); }},
    {"log", none, 1, 2, [](C c) { return in_domain(c, std::log(c[0].real()) / (c.has(1) ? std::log(c[1].real()) : 1)); }},
    {"log2", none, 1, 1, [](C c) { return in_domain(c, std::log2(c[0].real())); }},
    {"log10", none, 1, 1, [](C c) { return in_domain(c, std::log10(c[0].real())); }},
    {"sin", none, 1, 1, [](C c) { return in_domain(c, std::sin(c[0].real())); }},
    {"cos", none, 1, 1, [](C c) { return in_domain(c, std::cos(c[0].real())); }},
    {"tan", none, 1, 1, [](C c) { return in_domain(c, std::tan(c[0].real())); }},
    {"asin", none, 1, 1, [](C c) { return in_domain(c, std::asin(c[0].real())); }},
    {"acos", none, 1, 1, [](C c) { return in_domain(c, std::acos(c[0].real())); }},
    {"atan", none, 1, 1, [](C c) { return in_domain(c, std::atan(c[0].real())); }},
    {"sinh", none, 1, 1, [](C c) { return in_domain(c, std::sinh(c[0].real())); }},
    {"cosh", none, 1, 1, [](C c) { return in_domain(c, std::cosh(c[0].real())); }},
    {"tanh", none, 1, 1, [](C c) { return in_domain(c, std::tanh(c[0].real())); }},
    {"atan2", none, 2, 2, [](C c) -> Datum { return std::atan2(c[0].real(), c[1].real()); }},
    {"hypot", none, 2, 2, [](C c) -> Datum { return std::hypot(c[0].real(), c[1].real()); }},
});
// clang-format on

}  // namespace

std::span<const Method> ruby_functions() {
    return of_ruby;
}
std::span<const Method> python_functions() {
    return of_python;
}
std::span<const Method> math_functions() {
    return of_math;
}

}  // namespace groundgate::targets::script
