#pragma once

#include <optional>
#include <string_view>

#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

/// Where a count of time starts, and whether it runs on through leap seconds. All figures are nanoseconds.
class Epoch {
public:
    /// `UNIX`, `POSIX`, `TAI`, `GPS`, `J2000` or a date in UTC. Unless `counts_leap_seconds` says otherwise, the three
    /// atomic scales count them and the rest do not.
    static std::optional<Epoch> named(std::string_view name, std::optional<bool> counts_leap_seconds = std::nullopt);

    /// Since 1970, in UTC. During a leap second, the second after it is given.
    Integer to_utc(Integer elapsed) const;
    Integer elapsed_at(Integer utc) const;

private:
    Epoch(Integer start, bool counts_leap_seconds) : start_(start), counts_leap_seconds_(counts_leap_seconds) {}

    Integer start_;  ///< As a clock on TAI showed it, if leap seconds count.
    bool counts_leap_seconds_;
};

}  // namespace groundgate::targets
