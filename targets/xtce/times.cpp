#include "targets/xtce/times.hpp"

#include <algorithm>
#include <chrono>

namespace groundgate::targets::xtce {
namespace {

std::optional<double> seconds_since_1970(const std::string& text) {
    const auto part = [&text](std::size_t start, std::size_t size) {
        return start < text.size() ? parse_number(text.substr(start, size)).to_double().value_or(-1) : 0;
    };
    const bool has_time = text.size() > 10 && text[10] == 'T';
    const std::size_t zone = std::min(text.find_first_of("Z+-", 10), text.size());
    const std::chrono::year_month_day day{std::chrono::year(static_cast<int>(part(0, 4))),
                                          std::chrono::month(static_cast<int>(part(5, 2))),
                                          std::chrono::day(static_cast<int>(part(8, 2)))};
    const std::array<double, 5> clock{has_time ? part(11, 2) : 0, has_time ? part(14, 2) : 0,
                                      has_time ? part(17, zone - 17) : 0, part(zone + 1, 2), part(zone + 4, 2)};
    if (text.size() < 10 || text[4] != '-' || !day.ok() || std::ranges::min(clock) < 0 ||
        (has_time ? zone < 19 : zone != 10)) {
        return std::nullopt;
    }
    const double ahead = (clock[3] * 3600 + clock[4] * 60) * (text[zone] == '-' ? -1 : 1);
    return static_cast<double>(std::chrono::sys_days(day).time_since_epoch().count()) * 86400 + clock[0] * 3600 +
           clock[1] * 60 + clock[2] - ahead;
}

/// Years and months have no one length, so there must be none.
Value seconds_of_duration(std::string_view text) {
    constexpr std::array<std::pair<char, double>, 6> units{
        {{'Y', 0}, {'M', 0}, {'D', 86400}, {'H', 3600}, {'M', 60}, {'S', 1}}};
    constexpr std::size_t first_of_clock = 3;
    const bool is_negative = text.starts_with('-');
    text.remove_prefix(is_negative ? 1 : 0);
    if (!text.starts_with('P') || text.ends_with('P') || text.ends_with('T')) {
        return {};
    }
    text.remove_prefix(1);
    double seconds = 0;
    for (std::size_t index = 0; index < units.size() && !text.empty(); ++index) {
        if (index == first_of_clock && !text.starts_with('T')) {
            return {};
        }
        text.remove_prefix(index == first_of_clock ? 1 : 0);
        const auto [letter, length] = units[index];
        if (const std::size_t end = text.find_first_not_of("0123456789."); end < text.size() && text[end] == letter) {
            const std::optional<double> count = parse_number(text.substr(0, end)).to_double();
            if (!count || (length == 0 && *count != 0)) {
                return {};
            }
            seconds += *count * length;
            text.remove_prefix(end + 1);
        }
    }
    return text.empty() ? Value(is_negative ? -seconds : seconds) : Value();
}

}  // namespace

double epoch_of(const Element& epoch) {
    const std::map<std::string, std::string> named{{"UNIX", "1970-01-01"},
                                                   {"POSIX", "1970-01-01"},
                                                   {"TAI", "1958-01-01"},
                                                   {"GPS", "1980-01-06"},
                                                   {"J2000", "2000-01-01T12:00:00"}};
    const std::string text = named.contains(epoch.text()) ? named.at(epoch.text()) : epoch.text();
    if (const std::optional<double> seconds = seconds_since_1970(text)) {
        return *seconds;
    }
    throw Unsupported(epoch, fmt::format("the epoch '{}'", text));
}

Value seconds_from_text(const Type& type, const std::string& text) {
    if (type.kind() == "RelativeTime") {
        return seconds_of_duration(text);
    }
    const Element epoch = type["ReferenceTime"]["Epoch"];
    const std::optional<double> seconds = epoch ? seconds_since_1970(text) : std::nullopt;
    if (!seconds) {
        return {};
    }
    if (epoch.text() == "TAI" || epoch.text() == "GPS" || epoch.text() == "J2000") {
        throw Unsupported(epoch, fmt::format("a date on the {} scale, which needs leap seconds,", epoch.text()));
    }
    return *seconds - epoch_of(epoch);
}

}  // namespace groundgate::targets::xtce
