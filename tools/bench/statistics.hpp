#pragma once

#include <cstddef>
#include <vector>

namespace groundgate::bench {

using Samples = std::vector<double>;

/// The exact test takes time with the fourth power of this.
inline constexpr std::size_t most_runs = 30;
inline constexpr double significance_level = 0.05;

// These give NaN for no samples.
double median(Samples samples);
/// The least sample that this share of them does not exceed.
double percentile(Samples samples, double share);
/// Half the range, as a share of the median.
double spread(const Samples& samples);

/// Two-sided, by the exact Mann-Whitney test, which assumes no distribution and allows ties: the chance of ranks at
/// least this far apart if both sets came from one population.
double mann_whitney_p(const Samples& first, const Samples& second);
/// Whether any difference at all could be significant with these numbers of samples.
bool are_enough(std::size_t first, std::size_t second);

}  // namespace groundgate::bench
