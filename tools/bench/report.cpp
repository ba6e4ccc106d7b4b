#include "tools/bench/report.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "accessors/value_text.hpp"

namespace groundgate::bench {
namespace {

using accessors::Value;

constexpr std::array<std::string_view, 5> verdict_names{"too few runs", "no clear difference", "BETTER", "WORSE",
                                                        "different"};

double total(const Samples& runs) {
    return std::accumulate(runs.begin(), runs.end(), 0.0);
}

std::string cell(const Metric& metric, const Samples& runs) {
    if (runs.empty()) {
        return "-";
    }
    if (metric.kind == Metric::Kind::fault) {
        return fmt::format("{:.0f}", total(runs));
    }
    const bool has_spread = runs.size() > 1 && std::isfinite(spread(runs));
    return format_number(median(runs)) + (has_spread ? fmt::format(" ±{:.0f}%", spread(runs) * 100) : "");
}

/// In the order of each row, where the rows differ.
std::vector<std::string> columns_of(const Table& table) {
    std::vector<std::string> columns;
    for (const Row& row : table.rows) {
        auto next = columns.begin();
        for (const Figure& figure : row.figures) {
            const auto found = std::ranges::find(columns, figure.metric);
            next = (found != columns.end() ? found : columns.insert(next, figure.metric)) + 1;
        }
    }
    return columns;
}

Sheet sheet_of(const Table& table) {
    const std::vector<std::string> columns = columns_of(table);
    Sheet sheet{.title = fmt::format("{}: {}", table.name, table.title), .cells = {{"", "", "runs"}}};
    for (const std::string& metric : columns) {
        sheet.cells.front().emplace_back(Metric::named(metric).heading);
    }
    for (const Row& row : table.rows) {
        const std::size_t runs = row.figures.empty() ? 0 : row.figures.front().runs.size();
        sheet.cells.push_back({row.subject, row.condition, std::to_string(runs)});
        for (const std::string& metric : columns) {
            sheet.cells.back().push_back(cell(Metric::named(metric), row.runs_of(metric)));
        }
    }
    return sheet;
}

/// A line for each fact, with what each of the results says of it.
Sheet describe(const std::string& title, const std::vector<const Results*>& all) {
    Sheet sheet{.title = title};
    for (const Value Results::* part : {&Results::machine, &Results::settings}) {
        for (const auto& [name, value] : (all.front()->*part).members()) {
            sheet.cells.push_back({name});
            for (const Results* results : all) {
                sheet.cells.back().push_back(plain_text((results->*part)[name]));
            }
        }
    }
    return sheet;
}

using VerdictCounts = std::array<std::size_t, verdict_names.size()>;

void compare_rows(const Row& first, const Row& second, Sheet& sheet, VerdictCounts& counts) {
    for (const auto& [name, before] : first.figures) {
        const Metric metric = Metric::named(name);
        const Samples& after = second.runs_of(name);
        const bool is_fault = metric.kind == Metric::Kind::fault;
        if (after.empty() || (is_fault && total(before) == 0 && total(after) == 0)) {
            continue;
        }
        const auto verdict = static_cast<std::size_t>(judge(metric, before, after));
        const double change = (median(after) - median(before)) / std::abs(median(before));
        const bool is_tested = !is_fault && are_enough(before.size(), after.size());
        ++counts[verdict];
        sheet.cells.push_back({first.subject, first.condition, std::string(metric.heading), cell(metric, before),
                               cell(metric, after),
                               !is_fault && std::isfinite(change) ? fmt::format("{:+.1f}%", change * 100) : "-",
                               is_tested ? fmt::format("{:.3f}", mann_whitney_p(before, after)) : "-",
                               std::string(verdict_names[verdict])});
    }
}

std::size_t rows_only_in(const Results& results, const Results& other) {
    std::size_t count = 0;
    for (const Table& table : results.tables) {
        const Table* match = other.find(table.name);
        count += std::ranges::count_if(table.rows, [match](const Row& row) {
            return match == nullptr || match->find(row.subject, row.condition) == nullptr;
        });
    }
    return count;
}

}  // namespace

std::string format_number(double number) {
    if (number == 0 || !std::isfinite(number)) {
        return fmt::format("{}", number);
    }
    const int last_place = std::max(static_cast<int>(std::floor(std::log10(std::abs(number)))) - 2, -3);
    const double unit = std::pow(10.0, last_place);
    std::string text = fmt::format("{:.{}f}", std::round(std::abs(number) / unit) * unit, std::max(-last_place, 0));
    for (std::size_t end = std::min(text.find('.'), text.size()); end > 3; end -= 3) {
        text.insert(end - 3, ",");
    }
    return (number < 0 ? "-" : "") + text;
}

std::vector<Sheet> report(const Results& results) {
    std::vector<Sheet> sheets{describe(
        "Each figure is the median of its runs ± half their range; lost and repeated are totals. CPU is in % of one "
        "core, and in µs a packet.",
        {&results})};
    std::ranges::transform(results.tables, std::back_inserter(sheets), sheet_of);
    return sheets;
}

Verdict judge(const Metric& metric, const Samples& first, const Samples& second) {
    // One loss is a fact, however few the runs.
    if (metric.kind == Metric::Kind::fault && (total(first) == 0) != (total(second) == 0)) {
        return total(second) == 0 ? Verdict::better : Verdict::worse;
    }
    if (!are_enough(first.size(), second.size())) {
        return Verdict::too_few_runs;
    }
    if (mann_whitney_p(first, second) >= significance_level) {
        return Verdict::no_clear_difference;
    }
    if (metric.kind == Metric::Kind::neutral || median(first) == median(second)) {
        return Verdict::different;
    }
    return (median(second) > median(first)) == (metric.kind == Metric::Kind::more_is_better) ? Verdict::better
                                                                                             : Verdict::worse;
}

std::vector<Sheet> compare(const Results& first, const Results& second) {
    std::vector<Sheet> sheets{describe("A and B", {&first, &second})};
    VerdictCounts counts{};
    for (const Table& table : first.tables) {
        const Table* other = second.find(table.name);
        if (other == nullptr) {
            continue;
        }
        Sheet& sheet = sheets.emplace_back(Sheet{.title = fmt::format("{}: {}", table.name, table.title),
                                                 .cells = {{"", "", "", "A", "B", "change", "p", "B is"}}});
        for (const Row& row : table.rows) {
            if (const Row* match = other->find(row.subject, row.condition)) {
                compare_rows(row, *match, sheet, counts);
            }
        }
    }
    Sheet& summary = sheets.emplace_back(Sheet{
        .title = fmt::format("A difference counts if p < {} by the Mann-Whitney test, which takes 4 runs of each. "
                             "Up to 1 figure in {:.0f} passes by chance, and more if the machine's load changed.",
                             significance_level, 1 / significance_level)});
    for (std::size_t verdict = 0; verdict < counts.size(); ++verdict) {
        summary.cells.push_back({std::string(verdict_names[verdict]), std::to_string(counts[verdict])});
    }
    summary.cells.push_back({"rows only in A", std::to_string(rows_only_in(first, second))});
    summary.cells.push_back({"rows only in B", std::to_string(rows_only_in(second, first))});
    return sheets;
}

}  // namespace groundgate::bench
