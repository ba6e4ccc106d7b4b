#include "tools/bench/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace groundgate::bench {

double median(Samples samples) {
    std::ranges::sort(samples);
    return samples.empty() ? NAN : (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

double percentile(Samples samples, double share) {
    std::ranges::sort(samples);
    const auto rank = static_cast<std::size_t>(std::ceil(share * static_cast<double>(samples.size())));
    return samples.empty() ? NAN : samples[std::clamp<std::size_t>(rank, 1, samples.size()) - 1];
}

double spread(const Samples& samples) {
    if (samples.empty()) {
        return NAN;
    }
    const auto [least, most] = std::ranges::minmax(samples);
    return least == most ? 0 : (most - least) / 2 / std::abs(median(samples));
}

double mann_whitney_p(const Samples& first, const Samples& second) {
    Samples all = first;
    all.insert(all.end(), second.begin(), second.end());
    std::ranges::sort(all);
    // Ties share the mean of their ranks. Doubled, that is a whole number.
    const auto doubled_rank = [&all](double value) {
        const auto tied = std::ranges::equal_range(all, value);
        return static_cast<std::size_t>((tied.begin() - all.begin()) + (tied.end() - all.begin()) + 1);
    };
    std::size_t observed = 0;
    for (const double value : first) {
        observed += doubled_rank(value);
    }

    // In how many ways so many of the samples can be chosen to give each sum of ranks.
    std::vector<Samples> ways(first.size() + 1, Samples(all.size() * (all.size() + 1) + 1));
    ways[0][0] = 1;
    for (const double value : all) {
        const std::size_t rank = doubled_rank(value);
        for (std::size_t chosen = first.size(); chosen > 0; --chosen) {
            for (std::size_t sum = rank; sum < ways[chosen].size(); ++sum) {
                ways[chosen][sum] += ways[chosen - 1][sum - rank];
            }
        }
    }

    const std::size_t expected = first.size() * (all.size() + 1);
    const auto distance = [expected](std::size_t sum) { return std::max(sum, expected) - std::min(sum, expected); };
    double as_far = 0;
    double total = 0;
    for (std::size_t sum = 0; sum < ways.back().size(); ++sum) {
        total += ways.back()[sum];
        as_far += distance(sum) >= distance(observed) ? ways.back()[sum] : 0;
    }
    return as_far / total;
}

bool are_enough(std::size_t first, std::size_t second) {
    double orders = 1;
    for (std::size_t step = 1; step <= first; ++step) {
        orders = orders * static_cast<double>(second + step) / static_cast<double>(step);
    }
    return 2 / orders < significance_level;
}

}  // namespace groundgate::bench
