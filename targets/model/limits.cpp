#include "targets/model/limits.hpp"

#include <algorithm>
#include <array>

#include "accessors/value_text.hpp"

namespace groundgate::targets {

namespace {

constexpr auto limits_state_names =
    std::to_array<std::string_view>({"", "GREEN", "YELLOW", "RED", "BLUE", "GREEN_LOW", "GREEN_HIGH", "YELLOW_LOW",
                                     "YELLOW_HIGH", "RED_LOW", "RED_HIGH"});

constexpr auto alarm_level_names =
    std::to_array<std::string_view>({"", "WATCH", "WARNING", "DISTRESS", "CRITICAL", "SEVERE"});

}  // namespace

std::string_view name_of(LimitsState state) {
    return limits_state_names[static_cast<std::size_t>(state)];
}

LimitsState limits_state_named(std::string_view name) {
    const auto* found = std::ranges::find(limits_state_names, name);
    return static_cast<LimitsState>(found != limits_state_names.end() ? found - limits_state_names.begin() : 0);
}

bool is_red(LimitsState state) {
    return state == LimitsState::red || state == LimitsState::red_low || state == LimitsState::red_high;
}

bool is_yellow(LimitsState state) {
    return state == LimitsState::yellow || state == LimitsState::yellow_low || state == LimitsState::yellow_high;
}

std::string_view name_of(AlarmLevel level) {
    return alarm_level_names[static_cast<std::size_t>(level)];
}

AlarmLevel alarm_level_named(std::string_view name) {
    const auto* found = std::ranges::find(alarm_level_names, name);
    return static_cast<AlarmLevel>(found != alarm_level_names.end() ? found - alarm_level_names.begin() : 0);
}

AlarmLevel AlarmLevels::of_number(double value) const {
    AlarmLevel worst = AlarmLevel::none;
    for (const AlarmRange& range : ranges) {
        const bool is_within = (range.includes_low ? value >= range.low : value > range.low) &&
                               (range.includes_high ? value <= range.high : value < range.high);
        worst = is_within ? worst : std::max(worst, range.level);
    }
    return worst;
}

const LimitsBands* Limits::bands(std::string_view set) const {
    for (const std::string_view name : {set, default_limits_set}) {
        if (const auto found = std::ranges::find(sets, name, &LimitsBands::set); found != sets.end()) {
            return &*found;
        }
    }
    return nullptr;
}

LimitsState LimitsBands::classify(const Value& number) const {
    // Wide enough for every 64-bit integer.
    const auto* whole = number.get_if<Integer>();
    const long double value = whole != nullptr ? static_cast<long double>(*whole) : *number.get_if<double>();
    if (!(is_lenient[0] ? value >= red_low : value > red_low)) {
        return LimitsState::red_low;
    }
    if (is_lenient[1] ? value < yellow_low : value <= yellow_low) {
        return LimitsState::yellow_low;
    }
    if (is_lenient[3] ? value > red_high : value >= red_high) {
        return LimitsState::red_high;
    }
    if (is_lenient[2] ? value > yellow_high : value >= yellow_high) {
        return LimitsState::yellow_high;
    }
    if (!green) {
        return LimitsState::green;
    }
    if (value >= green->high) {
        return LimitsState::green_high;
    }
    return value <= green->low ? LimitsState::green_low : LimitsState::blue;
}

std::string LimitsBands::describe(LimitsState state) const {
    using accessors::plain_text;
    switch (state) {
        case LimitsState::red_low:
            return plain_text(red_low);
        case LimitsState::yellow_low:
            return plain_text(yellow_low);
        case LimitsState::yellow_high:
            return plain_text(yellow_high);
        case LimitsState::red_high:
            return plain_text(red_high);
        case LimitsState::green_low:
            return plain_text(yellow_low) + " to " + plain_text(green->low);
        case LimitsState::green_high:
            return plain_text(green->high) + " to " + plain_text(yellow_high);
        case LimitsState::blue:
            return plain_text(green->low) + " to " + plain_text(green->high);
        default:
            return plain_text(yellow_low) + " to " + plain_text(yellow_high);
    }
}

}  // namespace groundgate::targets
