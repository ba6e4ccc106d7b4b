#include "targets/conversions/unix_time.hpp"

#include <cmath>
#include <cstdint>
#include <optional>

#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

constexpr std::int64_t per_second = 1'000'000;
constexpr std::int64_t furthest_second = 9'200'000'000;

/// `number` times `scale`. A float is rounded, since 0.1 lies just beside the time that its sender meant.
[[gnu::always_inline]] inline std::optional<std::int64_t> to_microseconds(const Value& number, std::int64_t scale) {
    if (const auto* whole = number.get_if<Integer>()) {
        const std::int64_t furthest = furthest_second * per_second / scale;
        return *whole > -furthest && *whole < furthest ? std::optional(static_cast<std::int64_t>(*whole) * scale)
                                                       : std::nullopt;
    }
    const auto real = number.to_double();
    if (!real || !(std::abs(*real) * static_cast<double>(scale) < static_cast<double>(furthest_second * per_second))) {
        return std::nullopt;
    }
    const double whole = std::floor(*real);
    return static_cast<std::int64_t>(whole) * scale + std::llround((*real - whole) * static_cast<double>(scale));
}

}  // namespace

Value UnixTimeConversion::convert(const Value& /*value*/, const ItemSource& packet) const {
    const auto whole = to_microseconds(packet.read(inputs_.front()), per_second);
    const auto fraction = inputs_.size() > 1 ? to_microseconds(packet.read(inputs_.back()), 1) : 0;
    if (!whole || !fraction || std::abs(*whole + *fraction) >= furthest_second * per_second) {
        return {};
    }
    const std::int64_t microseconds = *whole + *fraction;
    const Time time{microseconds * 1000};
    switch (result_) {
        case Result::seconds:
            return static_cast<double>(microseconds) / per_second;
        case Result::formatted:
            return time_text(time, accessors::TimeStyle::formatted);
        case Result::time:
            break;
    }
    return time;
}

Value UnixTimeConversion::describe() const {
    const auto mode = [](const ItemInput& input) { return input.converted ? "CONVERTED" : "RAW"; };
    const bool has_fraction = inputs_.size() > 1;
    const bool is_seconds = result_ == Result::seconds;
    const bool is_time = result_ == Result::time;
    return Object{{"class", is_time      ? "UnixTimeConversion"
                            : is_seconds ? "UnixTimeSecondsConversion"
                                         : "UnixTimeFormattedConversion"},
                  {"converted_type", is_time      ? "TIME"
                                     : is_seconds ? "FLOAT"
                                                  : "STRING"},
                  {"converted_bit_size", is_seconds ? 64 : 0},
                  {"params", Array{inputs_.front().name, has_fraction ? Value(inputs_.back().name) : Value(),
                                   mode(inputs_.front()), has_fraction ? mode(inputs_.back()) : "RAW"}}};
}

}  // namespace groundgate::targets
