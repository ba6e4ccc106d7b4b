#include "targets/operations/condition.hpp"

#include <algorithm>
#include <cmath>

#include "accessors/bits.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

/// A long double holds every 64-bit integer exactly. NaN if the value is not a number.
long double wide_number(const Value& value) {
    if (const auto* whole = value.get_if<Integer>()) {
        return static_cast<long double>(*whole);
    }
    if (const auto* time = value.get_if<Time>()) {
        return static_cast<long double>(time->nanoseconds) / 1e9L;
    }
    const auto* flag = value.get_if<bool>();
    return flag != nullptr ? static_cast<long double>(*flag) : value.to_double().value_or(NAN);
}

/// Nothing if either is unknown, or if they are of different kinds.
std::optional<bool> are_equal(const Condition::Term& term, const Reading& left, const Reading& right) {
    if (left.value.is_null() || right.value.is_null()) {
        return std::nullopt;
    }
    if (term.by_state) {
        // Two values without a name are not the same state.
        return left.state.empty() && right.state.empty()
                   ? std::nullopt
                   : std::optional(accessors::equal_ignoring_case(left.state, right.state));
    }
    return left.value.to_bytes() && right.value.to_bytes() ? std::optional(left.value.text() == right.value.text())
                                                           : std::nullopt;
}

bool compare(const Condition::Term& term, const Reading& left, const Reading& right, bool is_narrow) {
    using enum Condition::Term::Kind;
    if (term.by_state || left.value.to_bytes() || right.value.to_bytes()) {
        const std::optional<bool> is_same = are_equal(term, left, right);
        return is_same && term.kind == (*is_same ? equal : unequal);
    }
    const auto number = [is_narrow](const Reading& reading) -> long double {
        const long double wide = wide_number(reading.value);
        return is_narrow && std::abs(wide) <= std::numeric_limits<float>::max() ? static_cast<float>(wide) : wide;
    };
    const long double first = number(left);
    const long double second = number(right);
    switch (term.kind) {
        case equal:
            return first == second || std::abs(first - second) <= term.tolerance;
        case unequal:
            return std::abs(first - second) > term.tolerance;
        case less:
            return first < second;
        case at_most:
            return first <= second;
        case more:
            return first > second;
        default:
            return first >= second;
    }
}

bool term_holds(const Condition& condition, const Condition::Term& term, std::span<const Reading> readings) {
    using enum Condition::Term::Kind;
    const auto part_holds = [&](const Condition::Term& part) { return term_holds(condition, part, readings); };
    return term.kind == all   ? std::ranges::all_of(term.parts, part_holds)
           : term.kind == any ? std::ranges::any_of(term.parts, part_holds)
           : term.kind == step
               ? condition.operands[term.left].has_stepped(readings[term.left])
               : compare(term, readings[term.left], readings[term.right],
                         condition.operands[term.left].is_narrow || condition.operands[term.right].is_narrow);
}

/// How far a counter has moved in the direction that is asked for. It is negative after a reset.
long double distance_of(const Operand::Step& step, const Reading& reading) {
    const long double moved = (wide_number(reading.value) - wide_number(reading.before)) * (step.is_upward ? 1 : -1);
    if (moved >= 0 || step.bits == 0) {
        return moved;
    }
    // A move the wrong way counts as a wrap only if the counter was near the end of its range. Otherwise a reboot,
    // which resets the counter, would verify the command.
    constexpr long double longest_wrap = 4;
    const long double range = std::ldexp(1.0L, static_cast<int>(step.bits));
    const long double wrapped = moved + range;
    return wrapped > 0 && wrapped <= std::min(step.least + longest_wrap, range / 2) ? wrapped : moved;
}

Reading with_state(const Item& item, Value value) {
    const State* state = item.state_of(value);
    return {.value = std::move(value), .state = state != nullptr ? state->name : ""};
}

Reading read_parameter(const Operand& operand, const Packet& command, ByteView bytes, const Object& unconverted) {
    const Item* parameter = command.find(operand.name);
    if (parameter == nullptr) {
        const bool is_apid = operand.name == apid_parameter;
        return {.value = bytes.size() < 4 ? Value()
                                          : Value(accessors::read_bits(bytes, is_apid ? 5 : 18, is_apid ? 11 : 14,
                                                                       ByteOrder::big_endian))};
    }
    if (parameter->write_conversion && !operand.is_raw) {
        const auto given = std::ranges::find(unconverted, parameter->name, &accessors::Member::key);
        if (given != unconverted.end()) {
            return with_state(*parameter, given->value);
        }
        if (!parameter->read_conversion) {
            return {};
        }
    }
    PacketBytes content;
    content.assign(bytes);
    return read_item(command, PacketReader(command, content), parameter->name, operand.is_raw);
}

}  // namespace

std::string Reading::text(bool is_narrow) const {
    const auto* real = is_narrow ? value.get_if<double>() : nullptr;
    return state.empty() ? accessors::quote_value(real != nullptr ? Value(accessors::shortest_as_float(*real)) : value)
                         : accessors::printable(state);
}

bool Operand::has_stepped(const Reading& reading) const {
    if (step->is_arrival) {
        return !reading.value.is_null();
    }
    const long double distance = distance_of(*step, reading);
    return distance > 0 && distance >= step->least;
}

void Operand::update(Reading& reading, Reading newer) const {
    if (!step) {
        reading = std::move(newer);
    } else if (!newer.value.is_null() && !has_stepped(reading)) {
        reading.value = std::move(newer.value);
        if (!(distance_of(*step, reading) >= 0)) {
            reading.before = reading.value;
        }
    }
}

bool Condition::uses(Operand::Kind kind) const {
    return std::ranges::count(operands, kind, &Operand::kind) > 0;
}

std::vector<Reading> Condition::first_readings(const Packet& command, ByteView bytes, const Object& unconverted) const {
    std::vector<Reading> readings;
    readings.reserve(operands.size());
    for (const Operand& operand : operands) {
        readings.push_back(operand.kind == Operand::Kind::parameter
                               ? read_parameter(operand, command, bytes, unconverted)
                               : operand.literal);
    }
    return readings;
}

bool Condition::holds(std::span<const Reading> readings) const {
    return term_holds(*this, root, readings);
}

std::string Condition::describe(std::span<const Reading> readings) const {
    std::vector<std::string> parts;
    for (std::size_t index = 0; index < operands.size(); ++index) {
        const Operand& operand = operands[index];
        const Reading& reading = readings[index];
        if (operand.kind != Operand::Kind::telemetry) {
            continue;
        }
        std::string words = "is " + reading.text(operand.is_narrow);
        if (reading.value.is_null()) {
            words = "has had no value";
        } else if (operand.step && operand.step->is_arrival) {
            words = "rose to " + reading.text(operand.is_narrow);
        } else if (operand.step) {
            words = reading.before == reading.value
                        ? "stayed at " + reading.text(operand.is_narrow)
                        : fmt::format("went from {} to {}", accessors::quote_value(reading.before),
                                      reading.text(operand.is_narrow));
        }
        if (words.insert(0, operand.name + ' '); std::ranges::count(parts, words) == 0) {
            parts.push_back(std::move(words));
        }
    }
    return accessors::join(parts, ", ");
}

Reading read_item(const Packet& packet, const PacketReader& reader, std::string_view item, bool is_raw) {
    const Item* own = packet.find(item);
    if (own == nullptr) {
        const auto index = packet.receipt_index(item);
        return {.value = index ? reader.read({.index = *index}) : Value()};
    }
    Value raw;
    reader.read_raw(*own, raw);
    Value storage;
    return is_raw ? Reading{.value = std::move(raw)} : with_state(*own, reader.convert(*own, raw, storage));
}

}  // namespace groundgate::targets
