#include "accessors/value_text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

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

constexpr std::size_t longest_float = 32;
constexpr std::size_t longest_time = 27;

char* write_float(char* out, double number) {
    if (std::isnan(number)) {
        return std::ranges::copy(std::string_view("nan"), out).out;
    }
    // Most readings have few decimals. Up to 15 digits that read back the same are the shortest, and need no search.
    constexpr std::int64_t million = 1'000'000;
    const double magnitude = std::abs(number);
    if (magnitude < 1e9 && (magnitude >= 1e-4 || magnitude == 0)) {
        // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line checks it.
        const auto millionths = static_cast<std::int64_t>(magnitude * million + 0.5);
        if (static_cast<double>(millionths) / million == magnitude) {
            *out = '-';
            out = std::to_chars(out + (std::signbit(number) ? 1 : 0), out + longest_float, millionths / million).ptr;
            *out++ = '.';
            char* end = put_digits(out, millionths % million, 6, '0');
            while (end > out + 1 && end[-1] == '0') {
                --end;
            }
            return end;
        }
    }
    char* const end = fmt::format_to(out, FMT_COMPILE("{}"), number);
    const bool is_like_integer = std::all_of(out, end, [](char own) { return is_digit(own) || own == '-'; });
    return is_like_integer ? std::ranges::copy(std::string_view(".0"), end).out : end;
}

char* write_time(char* out, Time time, TimeStyle style) {
    namespace chrono = std::chrono;
    const auto microseconds = chrono::floor<chrono::microseconds>(chrono::nanoseconds(time.nanoseconds));
    const chrono::sys_seconds second(chrono::floor<chrono::seconds>(microseconds));
    // The calendar is the slow part, and one packet's second is usually that of the packet before.
    thread_local chrono::sys_seconds known_second = chrono::sys_seconds::min();
    thread_local std::array<char, 20> known_text;
    if (std::exchange(known_second, second) != second) {
        const auto midnight = chrono::floor<chrono::days>(second);
        const chrono::year_month_day date(midnight);
        const chrono::hh_mm_ss clock(second - midnight);
        char* next = put_digits(known_text.data(), static_cast<int>(date.year()), 4, '-');
        next = put_digits(next, static_cast<unsigned>(date.month()), 2, '-');
        next = put_digits(next, static_cast<unsigned>(date.day()), 2, ' ');
        next = put_digits(next, clock.hours().count(), 2, ':');
        next = put_digits(next, clock.minutes().count(), 2, ':');
        put_digits(next, clock.seconds().count(), 2, '.');
    }
    std::memcpy(out, known_text.data(), known_text.size());
    put_digits(out + known_text.size(), (microseconds - second.time_since_epoch()).count(), 6, 'Z');
    out[4] = out[7] = style == TimeStyle::formatted ? '/' : '-';
    out[10] = style == TimeStyle::iso ? 'T' : ' ';
    return out + (style == TimeStyle::iso ? 27 : style == TimeStyle::item ? 26 : 23);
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
    std::array<char, longest_float> text;
    out.append(text.data(), write_float(text.data(), number) - text.data());
}

void append_float(TextBuffer& out, double number) {
    out.append_at_most(longest_float, [number](char* text) { return write_float(text, number); });
}

double shortest_as_float(double number) {
    const bool fits = std::abs(number) <= std::numeric_limits<float>::max() && number != 0;
    return fits ? parse_number(fmt::format("{}", static_cast<float>(number))).to_double().value_or(number) : number;
}

void append_time(std::string& out, Time time, TimeStyle style) {
    std::array<char, longest_time> text;
    out.append(text.data(), write_time(text.data(), time, style) - text.data());
}

void append_time(TextBuffer& out, Time time, TimeStyle style) {
    out.append_at_most(longest_time, [time, style](char* text) { return write_time(text, time, style); });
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
