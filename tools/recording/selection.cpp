#include "tools/recording/selection.hpp"

#include <array>
#include <chrono>

#include "accessors/value_text.hpp"

namespace groundgate::recording {
namespace {

namespace chrono = std::chrono;
using accessors::Integer;

constexpr std::int64_t per_second = 1'000'000'000;

std::optional<Integer> digits(std::string_view text) {
    return text.find_first_not_of("0123456789") == std::string_view::npos && text.size() < 20
               ? accessors::parse_integer(text)
               : std::nullopt;
}

/// Digit by digit, since a double would lose nanoseconds.
std::optional<Integer> to_nanoseconds(std::string_view seconds) {
    const std::size_t point = seconds.find('.');
    std::string fraction(point != std::string_view::npos ? seconds.substr(point + 1) : "");
    const bool is_too_fine = fraction.size() > 9;
    fraction.resize(9, '0');
    const auto whole = digits(seconds.substr(0, point));
    const auto part = digits(fraction);
    return whole && part && !is_too_fine ? std::optional(*whole * per_second + *part) : std::nullopt;
}

std::optional<Integer> parse_date(std::string_view given) {
    constexpr std::string_view midnight = "0000-00-00T00:00:00";
    given.remove_suffix(given.ends_with('Z') ? 1 : 0);
    if (given.size() != 10 && given.size() != 16 && given.size() < midnight.size()) {
        return std::nullopt;
    }
    const std::string text = std::string(given).append(midnight.substr(std::min(given.size(), midnight.size())));
    const auto number = [&text](std::size_t start, std::size_t size) {
        return static_cast<int>(digits(std::string_view(text).substr(start, size)).value_or(99));
    };
    const chrono::year_month_day date{chrono::year(number(0, 4)), chrono::month(number(5, 2)),
                                      chrono::day(number(8, 2))};
    const auto seconds = to_nanoseconds(std::string_view(text).substr(17));
    const bool is_punctuated =
        text[7] == text[4] && (text[10] == 'T' || text[10] == ' ') && text[13] == ':' && text[16] == ':';
    if (!is_punctuated || !date.ok() || number(11, 2) > 23 || number(14, 2) > 59 || !seconds ||
        *seconds >= Integer{61} * per_second) {
        return std::nullopt;
    }
    const chrono::seconds whole =
        (chrono::sys_days(date) + chrono::hours(number(11, 2)) + chrono::minutes(number(14, 2))).time_since_epoch();
    return Integer{whole.count()} * per_second + *seconds;
}

std::optional<Integer> parse_ago(std::string_view text, Time now) {
    constexpr std::array<std::pair<char, int>, 4> units{{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86400}}};
    for (const auto& [suffix, seconds] : units) {
        if (const auto amount =
                text.ends_with(suffix) ? to_nanoseconds(text.substr(0, text.size() - 1)) : std::nullopt) {
            return now.nanoseconds - *amount * seconds;
        }
    }
    return std::nullopt;
}

}  // namespace

std::optional<Time> parse_time(std::string_view text, Time now) {
    const bool is_date = text.size() > 4 && (text[4] == '-' || text[4] == '/');
    const auto time = text.starts_with('-') ? parse_ago(text.substr(1), now)
                      : is_date             ? parse_date(text)
                                            : to_nanoseconds(text);
    const auto narrow = static_cast<std::int64_t>(time.value_or(0));
    return time && narrow == *time ? std::optional(Time{narrow}) : std::nullopt;
}

}  // namespace groundgate::recording
