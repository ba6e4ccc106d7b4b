#include "accessors/dates.hpp"

#include <chrono>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::accessors {
namespace {

namespace chrono = std::chrono;

constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

class DateReader {
public:
    explicit DateReader(std::string_view text) : rest_(text) {}

    std::optional<Integer> read() {
        const std::int64_t day = days();
        Integer time = 0;
        if (rest_.size() > 1 && is_digit(rest_[1]) && (take("T") || take(" "))) {
            time = time_of_day();
        }
        const Integer total = Integer{day * 86400 - seconds_ahead()} * nanoseconds_per_second + time;
        return is_valid_ && rest_.empty() ? std::optional(total) : std::nullopt;
    }

private:
    bool take(std::string_view word) {
        const bool is_there = equal_ignoring_case(rest_.substr(0, word.size()), word);
        rest_.remove_prefix(is_there ? word.size() : 0);
        return is_there;
    }

    std::size_t digits_ahead() const { return std::min(rest_.find_first_not_of("0123456789"), rest_.size()); }

    int number(std::size_t size, int highest) {
        const Integer value = digits_ahead() >= size ? *parse_integer(rest_.substr(0, size)) : highest + 1;
        is_valid_ = is_valid_ && value <= highest;
        rest_.remove_prefix(std::min(size, rest_.size()));
        return static_cast<int>(value);
    }

    std::int64_t days() {
        const chrono::year year(number(4, 9999));
        const std::string_view separator = take("-") ? "-" : take("/") ? "/" : "";
        if (!separator.empty() && digits_ahead() == 3) {
            const int day = number(3, year.is_leap() ? 366 : 365);
            is_valid_ = is_valid_ && day > 0;
            return chrono::sys_days(year / 1 / 1).time_since_epoch().count() + day - 1;
        }
        const int month = number(2, 12);
        is_valid_ = take(separator) && is_valid_;
        const chrono::year_month_day date = year / month / number(2, 31);
        is_valid_ = is_valid_ && date.ok();
        return is_valid_ ? chrono::sys_days(date).time_since_epoch().count() : 0;
    }

    Integer time_of_day() {
        std::int64_t minutes = std::int64_t{number(2, 23)} * 60;
        const std::string_view separator = take(":") ? ":" : "";
        minutes += number(2, 59);
        std::optional<Integer> seconds = 0;
        if (separator.empty() ? digits_ahead() > 0 : take(separator)) {
            const std::string_view text = rest_.substr(0, rest_.find_first_not_of("0123456789."));
            seconds = digits_ahead() == 2 ? parse_seconds_as_nanoseconds(text) : std::nullopt;
            rest_.remove_prefix(text.size());
        }
        is_valid_ = is_valid_ && seconds && *seconds < Integer{61} * nanoseconds_per_second;
        return Integer{minutes} * 60 * nanoseconds_per_second + seconds.value_or(0);
    }

    /// Of UTC.
    std::int64_t seconds_ahead() {
        take(" ");
        if (take("Z") || take("UTC") || rest_.empty()) {
            return 0;
        }
        const std::int64_t sign = take("+") ? 1 : take("-") ? -1 : 0;
        const int hours = number(2, 23);
        const int minutes = take(":") || !rest_.empty() ? number(2, 59) : 0;
        is_valid_ = is_valid_ && sign != 0;
        return sign * (hours * 3600 + minutes * 60);
    }

    std::string_view rest_;
    bool is_valid_ = true;
};

}  // namespace

std::optional<Integer> parse_seconds_as_nanoseconds(std::string_view text) {
    const auto digits = [](std::string_view part) {
        return part.find_first_not_of("0123456789") == std::string_view::npos && part.size() < 20 ? parse_integer(part)
                                                                                                  : std::nullopt;
    };
    const std::size_t point = text.find('.');
    std::string fraction(point != std::string_view::npos ? text.substr(point + 1) : "");
    const bool is_too_fine = fraction.size() > 9;
    fraction.resize(9, '0');
    const auto whole = digits(text.substr(0, point));
    const auto part = digits(fraction);
    return whole && part && !is_too_fine ? std::optional(*whole * nanoseconds_per_second + *part) : std::nullopt;
}

std::optional<Integer> parse_date(std::string_view text) {
    return DateReader(text).read();
}

}  // namespace groundgate::accessors
