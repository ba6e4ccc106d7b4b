#include "targets/model/format_string.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "accessors/coercion.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

using accessors::ValueError;

/// Room for the largest double at the largest precision.
using DigitBuffer = std::array<char, 320 + FormatString::max_width>;

std::string_view take_while(std::string_view& text, std::string_view characters) {
    const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
    text.remove_prefix(taken.size());
    return taken;
}

int take_size(std::string_view& text) {
    const std::string_view digits = take_while(text, "0123456789");
    const auto size = digits.empty() ? 0 : accessors::parse_integer(digits);
    if (!size || *size > FormatString::max_width) {
        throw ValueError(fmt::format("a width or precision is at most {}", FormatString::max_width));
    }
    return static_cast<int>(*size);
}

bool is_one_of(char character, std::string_view characters) {
    return std::ranges::count(characters, character) > 0;
}

/// As `%.2f` gives it, in a fifth of the time that std::to_chars takes. Null if 128 bits cannot hold the exact product.
char* write_fixed(char* out, double magnitude, int precision) {
    constexpr int most_decimals = 9;
    if (precision > most_decimals || !std::isless(magnitude, 1e9) || (magnitude < 1e-9 && magnitude != 0)) {
        return nullptr;
    }
    std::int64_t scale = 1;
    for (int decimal = 0; decimal < precision; ++decimal) {
        scale *= 10;
    }
    // The number is a mantissa of 53 bits over 2 to the power of `shift`. A tie is rounded to the even digit.
    const auto bits = std::bit_cast<std::int64_t>(magnitude);
    constexpr std::int64_t leading_one = std::int64_t{1} << 52;
    const Integer product = bits == 0 ? 0 : Integer{bits % leading_one + leading_one} * scale;
    const std::int64_t shift = bits == 0 ? 1 : 1075 - bits / leading_one;
    const auto rounded =
        static_cast<std::int64_t>((product + (Integer{1} << (shift - 1)) - 1 + ((product >> shift) & 1)) >> shift);
    out = std::to_chars(out, out + 20, rounded / scale).ptr;
    if (precision == 0) {
        return out;
    }
    char* const end = std::to_chars(out, out + 20, scale + rounded % scale).ptr;
    *out = '.';
    return end;
}

bool starts_character(char byte) {
    return (byte & 0xC0) != 0x80;
}

}  // namespace

FormatString::FormatString(std::string_view text) : text_(text) {
    while (!text.empty()) {
        if (text.front() != '%' || text.starts_with("%%") || text.size() == 1) {
            (conversion_ == '\0' ? before_ : after_) += text.front();
            text.remove_prefix(text.starts_with("%%") ? 2 : 1);
        } else if (conversion_ != '\0') {
            throw ValueError("it has more than one conversion; write %% for a percent sign");
        } else {
            text = parse_conversion(text.substr(1));
        }
    }
}

std::string_view FormatString::parse_conversion(std::string_view rest) {
    flags_ = take_while(rest, "-+ #0");
    width_ = take_size(rest);
    if (rest.starts_with('.')) {
        rest.remove_prefix(1);
        precision_ = take_size(rest);
    }
    take_while(rest, "hlL");  // Length modifiers mean nothing where values keep their own size.
    if (rest.empty() || !is_one_of(rest.front(), "diuoxXbBfFeEgGsc")) {
        throw ValueError("a conversion ends in one of d i u o x X b f e E g G s c");
    }
    conversion_ = rest.front();
    return rest.substr(1);
}

void FormatString::append(std::string& out, const Value& value) const {
    if (!before_.empty()) {
        out += before_;
    }
    if (conversion_ == '\0') {
        return;
    }
    const bool wants_float = conversion_ == 'f' || is_one_of(conversion_, "FeEgG");
    const auto whole = wants_float ? std::nullopt : accessors::to_integer(value);
    const bool is_whole = value.is_number() && whole.has_value();
    const Integer number = whole.value_or(0);
    if (value.is_number() && wants_float) {
        append_float(out, *value.to_double());
    } else if (is_whole && !is_one_of(conversion_, "sc")) {
        append_integer(out, number);
    } else {
        thread_local std::string text;
        text.clear();
        if (conversion_ == 'c' && is_whole && number >= 0 && number <= 0x10FFFF) {
            accessors::append_utf8(text, static_cast<char32_t>(number));
        } else {
            accessors::append_plain_text(text, value);
        }
        append_text(out, text);
    }
    if (!after_.empty()) {
        out += after_;
    }
}

void FormatString::append_integer(std::string& out, Integer number) const {
    const int base = is_one_of(conversion_, "xX") ? 16 : conversion_ == 'o' ? 8 : is_one_of(conversion_, "bB") ? 2 : 10;
    const std::string_view symbols = conversion_ == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    DigitBuffer buffer;
    char* const end = buffer.data() + buffer.size();
    char* first = end;
    Integer rest = number < 0 ? -number : number;
    do {
        *--first = symbols[static_cast<std::size_t>(rest % base)];
        rest /= base;
    } while (rest != 0);
    const std::array<char, 2> marker{'0', conversion_};
    const std::size_t marker_size = !has_flag('#') || base == 10 ? 0 : base == 8 ? 1 : 2;
    append_number(out, number < 0, {marker.data(), marker_size},
                  std::max<std::ptrdiff_t>(precision_ - (end - first), 0), {first, end});
}

void FormatString::append_float(std::string& out, double number) const {
    const int precision = precision_ < 0 ? 6 : precision_;
    const bool negative = std::signbit(number) && !std::isnan(number);
    const double magnitude = std::abs(number);
    DigitBuffer buffer;
    char* end = conversion_ == 'f' && !has_flag('#') ? write_fixed(buffer.data(), magnitude, precision) : nullptr;
    if (end != nullptr) {
        append_number(out, negative, "", 0, {buffer.data(), end});
        return;
    }
    if (has_flag('#')) {
        const std::string digits =
            fmt::format(fmt::runtime(fmt::format("{{:#.{}{}}}", precision, conversion_)), magnitude);
        end = buffer.data() + digits.copy(buffer.data(), buffer.size());
    } else {
        const auto style = is_one_of(conversion_, "fF")   ? std::chars_format::fixed
                           : is_one_of(conversion_, "eE") ? std::chars_format::scientific
                                                          : std::chars_format::general;
        end = std::to_chars(buffer.data(), buffer.data() + buffer.size(), magnitude, style, precision).ptr;
    }
    const std::string_view digits(buffer.data(), end);
    if (is_one_of(conversion_, "FEG")) {
        accessors::to_upper(digits).copy(buffer.data(), digits.size());
    }
    append_number(out, negative, "", 0, digits);
}

void FormatString::append_number(std::string& out, bool negative, std::string_view base, std::size_t zeros,
                                 std::string_view digits) const {
    const std::string_view sign = negative ? "-" : has_flag('+') ? "+" : has_flag(' ') ? " " : "";
    const std::size_t size = sign.size() + base.size() + zeros + digits.size();
    const std::size_t padding = std::max<std::size_t>(width_, size) - size;
    if (padding == 0 && size == digits.size()) {
        out += digits;
    } else if (has_flag('-')) {
        out.append(sign).append(base).append(zeros, '0').append(digits).append(padding, ' ');
    } else if (has_flag('0')) {
        out.append(sign).append(base).append(padding + zeros, '0').append(digits);
    } else {
        out.append(padding, ' ').append(sign).append(base).append(zeros, '0').append(digits);
    }
}

void FormatString::append_text(std::string& out, std::string_view text) const {
    // Width and precision count characters, so that none is cut in two.
    const int most = conversion_ == 's' ? precision_ : -1;
    int characters = 0;
    std::size_t size = 0;
    for (; size < text.size() && (characters != most || !starts_character(text[size])); ++size) {
        characters += starts_character(text[size]) ? 1 : 0;
    }
    const std::size_t padding = std::max(width_ - characters, 0);
    const std::size_t on_left = has_flag('-') ? 0 : padding;
    out.append(on_left, ' ').append(text.substr(0, size)).append(padding - on_left, ' ');
}

}  // namespace groundgate::targets
