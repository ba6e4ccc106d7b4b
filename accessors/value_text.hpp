#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "accessors/text_buffer.hpp"
#include "accessors/value.hpp"

// Values to and from plain text, as COSMOS spells them.
namespace groundgate::accessors {

/// `12`, `-12`, `+12`, `010` (ten) or `0x1F`.
std::optional<Integer> parse_integer(std::string_view text);
/// An integer, or a finite float such as `1.5`, `-.5` or `2e3`. Null for anything else.
Value parse_number(std::string_view text);
/// `TRUE` or `FALSE`, in any case.
std::optional<bool> parse_boolean(std::string_view text);

void append_integer(std::string& out, Integer number);
/// The shortest text that reads back the same, and never like an integer: `3.0`, `1e+16`, `nan`.
void append_float(std::string& out, double number);
void append_float(TextBuffer& out, double number);

/// The shortest decimal that gives the same 32-bit float: 0.1, where widening that float gives 0.10000000149011612.
double shortest_as_float(double number);

enum class TimeStyle {
    item,       ///< `2031-04-09 17:05:09.250000`
    formatted,  ///< `2031/04/09 17:05:09.250`
    iso,        ///< `2031-04-09T17:05:09.250000Z`
};
/// In UTC. Fractions are cut, not rounded.
void append_time(std::string& out, Time time, TimeStyle style);
void append_time(TextBuffer& out, Time time, TimeStyle style);
std::string time_text(Time time, TimeStyle style);

/// Text and bytes as they are, arrays and objects as JSON.
void append_plain_text(std::string& out, const Value& value);
std::string plain_text(const Value& value);

/// A value as it appears in a message: short, on one line, and with bytes in hexadecimal.
std::string quote_value(const Value& value);

}  // namespace groundgate::accessors
