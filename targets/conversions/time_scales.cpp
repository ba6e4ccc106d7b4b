#include "targets/conversions/time_scales.hpp"

#include <algorithm>
#include <array>
#include <chrono>

#include "accessors/dates.hpp"
#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

constexpr Integer one_second = 1'000'000'000;

/// The months at whose start TAI gained a second on UTC, as the IERS's Bulletin C has them. The first made it 10 s.
constexpr auto leap_months = std::to_array(
    {197201, 197207, 197301, 197401, 197501, 197601, 197701, 197801, 197901, 198001, 198107, 198207, 198307, 198507,
     198801, 199001, 199101, 199207, 199307, 199407, 199601, 199707, 199901, 200601, 200901, 201207, 201507, 201701});

/// How far TAI is ahead of UTC at a time, which is read on either of them. Before 1972 they are taken to agree.
Integer tai_lead(Integer time, bool is_on_tai) {
    int seconds = 9 + static_cast<int>(leap_months.size());
    for (auto month = leap_months.rbegin(); month != leap_months.rend(); ++month, --seconds) {
        const std::chrono::sys_days day = std::chrono::year(*month / 100) / (*month % 100) / 1;
        if (time >= (Integer{day.time_since_epoch().count()} * 86400 + (is_on_tai ? seconds : 0)) * one_second) {
            return seconds * one_second;
        }
    }
    return 0;
}

}  // namespace

std::optional<Epoch> Epoch::named(std::string_view name, std::optional<bool> counts_leap_seconds) {
    struct Known {
        std::string_view name;
        std::string_view start;  ///< On its own scale.
        std::optional<Integer> behind_tai;
    };
    constexpr auto known = std::to_array<Known>({{"UNIX", "1970-01-01", std::nullopt},
                                                 {"POSIX", "1970-01-01", std::nullopt},
                                                 {"TAI", "1958-01-01", 0},
                                                 {"GPS", "1980-01-06", 19 * one_second},
                                                 {"J2000", "2000-01-01T12:00:00", -32'184'000'000}});
    const auto* found = std::ranges::find(known, accessors::to_upper(name), &Known::name);
    const Known epoch = found != known.end() ? *found : Known{.start = name};
    const std::optional<Integer> start = accessors::parse_date(epoch.start);
    if (!start) {
        return std::nullopt;
    }
    return counts_leap_seconds.value_or(epoch.behind_tai.has_value())
               ? Epoch(*start + epoch.behind_tai.value_or(tai_lead(*start, false)), true)
               : Epoch(*start, false);
}

Integer Epoch::to_utc(Integer elapsed) const {
    return start_ + elapsed - (counts_leap_seconds_ ? tai_lead(start_ + elapsed, true) : 0);
}

Integer Epoch::elapsed_at(Integer utc) const {
    return utc + (counts_leap_seconds_ ? tai_lead(utc, false) : 0) - start_;
}

}  // namespace groundgate::targets
