#include "accessors/value_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <limits>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"

namespace groundgate::accessors {
namespace {

/// Takes a leading sign off `text`, and says whether it was a minus.
bool take_sign(std::string_view& text) {
    const bool negative = text.starts_with('-');
    if (negative || text.starts_with('+')) {
        text.remove_prefix(1);
    }
    return negative;
}

char* put_digits(char* out, std::int64_t whole, int count, char after) {
    auto number = static_cast<std::uint32_t>(whole);
    for (int index = count - 1; index >= 0; --index, number /= 10) {
        out[index] = static_cast<char>('0' + number % 10);
    }
    out[count] = after;
    return out + count + 1;
}

}  // namespace

std::optional<Integer> parse_integer(std::string_view text) {
    const bool hexadecimal = has_hex_prefix(text);
    const bool negative = take_sign(text);
    if (hexadecimal) {
        text.remove_prefix(2);
    }
    constexpr Integer too_large = Integer{1} << 120;
    const int base = hexadecimal ? 16 : 10;
    Integer number = 0;
    for (const char& character : text) {
        unsigned digit = 0;
        if (std::from_chars(&character, &character + 1, digit, base).ec != std::errc{} || number >= too_large) {
            return std::nullopt;
        }
        number = number * base + digit;
    }
    return text.empty() ? std::nullopt : std::optional(negative ? -number : number);
}

Value parse_number(std::string_view text) {
    if (const auto whole = parse_integer(text)) {
        return *whole;
    }
    const bool negative = take_sign(text);
    if (text.empty() || (!is_digit(text.front()) && text.front() != '.') || !is_digit(text.back())) {
        return {};
    }
    double real = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), real);
    if (error != std::errc{} || end != text.data() + text.size()) {
        return {};
    }
    return negative ? -real : real;
}

std::optional<bool> parse_boolean(std::string_view text) {
    if (equal_ignoring_case(text, "true")) {
        return true;
    }
    return equal_ignoring_case(text, "false") ? std::optional(false) : std::nullopt;
}

void append_integer(std::string& out, Integer number) {
    if (const auto narrow = static_cast<std::int64_t>(number); narrow == number) {
        const fmt::format_int digits(narrow);
        out.append(digits.data(), digits.size());
    } else {
        out += fmt::format("{}", number);
    }
}

void append_float(std::string& out, double number) {
    if (std::isnan(number)) {
        out += "nan";
        return;
    }
    std::array<char, 32> buffer;
    char* const end = fmt::format_to(buffer.data(), FMT_COMPILE("{}"), number);
    out.append(buffer.data(), end - buffer.data());
    if (std::all_of(buffer.data(), end, [](char character) { return is_digit(character) || character == '-'; })) {
        out += ".0";
    }
}

double shortest_as_float(double number) {
    const bool fits = std::abs(number) <= std::numeric_limits<float>::max() && number != 0;
    return fits ? parse_number(fmt::format("{}", static_cast<float>(number))).to_double().value_or(number) : number;
}

void append_time(std::string& out, Time time, TimeStyle style) {
    namespace chrono = std::chrono;
    const chrono::sys_time<chrono::microseconds> instant(
        chrono::floor<chrono::microseconds>(chrono::nanoseconds(time.nanoseconds)));
    const auto midnight = chrono::floor<chrono::days>(instant);
    const chrono::year_month_day date(midnight);
    const chrono::hh_mm_ss clock(instant - midnight);
    const char date_separator = style == TimeStyle::formatted ? '/' : '-';

    std::array<char, 27> text;
    char* next = put_digits(text.data(), static_cast<int>(date.year()), 4, date_separator);
    next = put_digits(next, static_cast<unsigned>(date.month()), 2, date_separator);
    next = put_digits(next, static_cast<unsigned>(date.day()), 2, style == TimeStyle::iso ? 'T' : ' ');
    next = put_digits(next, clock.hours().count(), 2, ':');
    next = put_digits(next, clock.minutes().count(), 2, ':');
    next = put_digits(next, clock.seconds().count(), 2, '.');
    put_digits(next, clock.subseconds().count(), 6, 'Z');
    out.append(text.data(), style == TimeStyle::iso ? 27 : style == TimeStyle::item ? 26 : 23);
}

std::string time_text(Time time, TimeStyle style) {
    std::string text;
    append_time(text, time, style);
    return text;
}

void append_plain_text(std::string& out, const Value& value) {
    if (const auto* whole = value.get_if<Integer>()) {
        append_integer(out, *whole);
    } else if (const auto* real = value.get_if<double>()) {
        append_float(out, *real);
    } else if (const auto bytes = value.to_bytes()) {
        out += *bytes;
    } else if (const auto* time = value.get_if<Time>()) {
        append_time(out, *time, TimeStyle::item);
    } else {
        append_json(out, value);
    }
}

std::string plain_text(const Value& value) {
    std::string text;
    append_plain_text(text, value);
    return text;
}

std::string quote_value(const Value& value) {
    const auto* blob = value.get_if<Blob>();
    return printable(blob != nullptr ? "0x" + to_hex(ByteView(blob->bytes).substr(0, 100)) : plain_text(value));
}

}  // namespace groundgate::accessors
