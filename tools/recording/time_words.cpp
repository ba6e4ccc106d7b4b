#include "tools/recording/time_words.hpp"

#include <algorithm>
#include <array>

#include "accessors/dates.hpp"
#include "accessors/text.hpp"

namespace groundgate::recording {
namespace {

using accessors::Integer;

/// As in `10m`, `10min` or `1h30m`.
std::optional<Integer> parse_duration(std::string_view text) {
    using Unit = std::pair<std::string_view, int>;
    constexpr auto units = std::to_array<Unit>({{" s sec secs second seconds ", 1},
                                                {" m min mins minute minutes ", 60},
                                                {" h hr hrs hour hours ", 3600},
                                                {" d day days ", 86400}});
    std::optional<Integer> total;
    while (!text.empty()) {
        const std::string_view count = text.substr(0, text.find_first_not_of("0123456789."));
        const std::string_view word =
            text.substr(0, text.find_first_of("0123456789", count.size())).substr(count.size());
        const std::string name = ' ' + std::string(accessors::trim(word)) + ' ';
        const auto* unit =
            std::ranges::find_if(units, [&name](const Unit& known) { return known.first.find(name) != name.npos; });
        const auto amount = accessors::parse_seconds_as_nanoseconds(count);
        if (!amount || unit == units.end()) {
            return std::nullopt;
        }
        total = total.value_or(0) + *amount * unit->second;
        text.remove_prefix(count.size() + word.size());
    }
    return total;
}

}  // namespace

std::optional<Time> parse_time(std::string_view text, Time now) {
    text = accessors::trim(text);
    std::optional<Integer> time;
    if (accessors::equal_ignoring_case(text, "now")) {
        time = now.nanoseconds;
    } else if (text.starts_with('-')) {
        const auto ago = parse_duration(text.substr(1));
        time = ago ? std::optional(now.nanoseconds - *ago) : std::nullopt;
    } else if (const auto ahead = text.starts_with('+') ? parse_duration(text.substr(1)) : std::nullopt) {
        time = now.nanoseconds + *ahead;
    } else {
        // Digits such as 20310409 or 2031099 are a date, or a mistyped one. As seconds since 1970 they would be before
        // 1974, which nobody means.
        const bool is_compact_date =
            (text.size() == 8 || ((text.size() == 4 || text.size() == 7) && text.starts_with("20"))) &&
            std::ranges::all_of(text, accessors::is_digit);
        time = accessors::parse_date(text);
        time = time || is_compact_date ? time : accessors::parse_seconds_as_nanoseconds(text);
    }
    const auto narrow = static_cast<std::int64_t>(time.value_or(0));
    return time && narrow == *time ? std::optional(Time{narrow}) : std::nullopt;
}

}  // namespace groundgate::recording
