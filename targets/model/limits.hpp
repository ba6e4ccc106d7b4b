#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

inline constexpr std::string_view default_limits_set = "DEFAULT";

enum class LimitsState : std::uint8_t {
    none,
    // The colours that a STATE can have.
    green,
    yellow,
    red,
    // Where a number lies among its limits, as does `green`.
    blue,
    green_low,
    green_high,
    yellow_low,
    yellow_high,
    red_low,
    red_high,
};

/// Empty for `none`.
std::string_view name_of(LimitsState state);
/// `none` for what is not the name of a state.
LimitsState limits_state_named(std::string_view name);
bool is_red(LimitsState state);
bool is_yellow(LimitsState state);
inline bool is_alarm(LimitsState state) {
    return is_red(state) || is_yellow(state);
}

/// XTCE's levels, which are finer than the colours. The first three are yellow, and the last two red.
enum class AlarmLevel : std::uint8_t { none, watch, warning, distress, critical, severe };

/// In upper case, and empty for `none`.
std::string_view name_of(AlarmLevel level);
/// `none` for what is not the name of one.
AlarmLevel alarm_level_named(std::string_view name);

/// The values that are not at a level.
struct AlarmRange {
    AlarmLevel level;
    double low;
    double high;
    bool includes_low;
    bool includes_high;
};

/// Which of XTCE's levels each value of an item has.
struct AlarmLevels {
    std::vector<AlarmRange> ranges;
    std::vector<AlarmLevel> of_states;  ///< For each of the item's states.

    AlarmLevel of_number(double value) const;
};

/// An item's thresholds in one limits set.
struct LimitsBands {
    struct Green {
        double low;
        double high;

        bool operator==(const Green&) const = default;
    };

    std::string set;
    double red_low;
    double yellow_low;
    double yellow_high;
    double red_high;
    std::optional<Green> green;
    std::array<bool, 4> is_lenient{};  ///< For each of the four, whether a value on it takes the better side.

    /// NaN is RED_LOW.
    LimitsState classify(const Value& number) const;
    /// The threshold that was crossed, as in `50.0`, or the band that the value is in, as in `-10.0 to 40.0`.
    std::string describe(LimitsState state) const;

    bool operator==(const LimitsBands&) const = default;
};

struct Limits {
    bool enabled = false;
    std::int64_t persistence = 1;
    std::vector<LimitsBands> sets;
    /// Above 0 for an alarm of XTCE: the normal samples in a row that end it. `persistence` then only delays its start.
    std::int64_t conformance = 0;

    /// Those of DEFAULT if the item has none in `set`. Null if it has neither.
    const LimitsBands* bands(std::string_view set) const;

    bool operator==(const Limits&) const = default;
};

/// The limits state of one item, which changes only once enough samples in a row have left it.
class LimitsMonitor {
public:
    LimitsState state() const { return state_; }

    void restore(LimitsState state) {
        state_ = state;
        dissenting_ = 0;
    }

    void observe(LimitsState sample, std::int64_t persistence) {
        dissenting_ = sample == state_ ? 0 : dissenting_ + 1;
        if (dissenting_ >= persistence) {
            state_ = sample;
            dissenting_ = 0;
        }
    }

    /// Only the start and the end of an alarm wait. While it lasts, it follows each sample.
    void observe_alarm(LimitsState sample, std::int64_t violations, std::int64_t conformance) {
        dissenting_ = is_alarm(sample) == is_alarm(state_) ? 0 : dissenting_ + 1;
        if (dissenting_ == 0 || dissenting_ >= (is_alarm(sample) ? violations : conformance)) {
            restore(sample);
        }
    }

private:
    LimitsState state_ = LimitsState::none;
    std::int64_t dissenting_ = 0;
};

}  // namespace groundgate::targets
