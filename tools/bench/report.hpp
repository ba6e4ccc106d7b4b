#pragma once

#include <string>
#include <vector>

#include "tools/bench/results.hpp"

// Results as text for people.
namespace groundgate::bench {

/// A title, and cells to be set in columns.
struct Sheet {
    std::string title;
    std::vector<std::vector<std::string>> cells;
};

/// Three significant digits, and commas between thousands.
std::string format_number(double number);

std::vector<Sheet> report(const Results& results);

enum class Verdict { too_few_runs, no_clear_difference, better, worse, different };
/// Of `second`, against `first`.
Verdict judge(const Metric& metric, const Samples& first, const Samples& second);

std::vector<Sheet> compare(const Results& first, const Results& second);

}  // namespace groundgate::bench
