#pragma once

#include <string>

#include "tools/bench/results.hpp"

namespace groundgate::bench {

/// The telemetry ladder as SVG, with no background, in colours that show on light and on dark. Throws
/// std::runtime_error if the results lack it.
std::string plot_ladder(const Results& results);

}  // namespace groundgate::bench
