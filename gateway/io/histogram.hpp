#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

struct Histogram {
    static constexpr auto bounds =
        std::to_array<double>({0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10});  ///< Seconds.

    std::array<std::uint64_t, bounds.size() + 1> counts{};  ///< Each of those above the bound before.
    double sum = 0;

    void observe(Duration duration) {
        ++counts[std::ranges::lower_bound(bounds, to_seconds(duration)) - bounds.begin()];
        sum += to_seconds(duration);
    }
};

}  // namespace groundgate::gateway
