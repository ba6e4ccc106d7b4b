#include "tools/bench/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "tools/bench/report.hpp"

namespace groundgate::bench {
namespace {

constexpr std::string_view ink = "#7b8490";
constexpr std::array<std::string_view, 4> colours{"#3987e5", "#d9720f", "#1a9e72", "#b765cf"};
constexpr double top = 62;
constexpr double bottom = 300;

/// One kind of packet.
struct Series {
    std::string name;
    std::string_view colour;
    std::vector<const Row*> rungs;
    const Row* saturated = nullptr;
};

double figure(const Row& row, std::string_view metric) {
    return median(row.runs_of(metric));
}

std::string text(double x, double y, std::string_view anchor, std::string_view words, std::string_view style = "") {
    std::string escaped;
    for (const char character : accessors::printable(words)) {
        escaped += character == '<' ? "&lt;" : character == '&' ? "&amp;" : std::string(1, character);
    }
    return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor, style, escaped);
}

std::string heading(double x, std::string_view title, std::string_view key) {
    return text(x, 22, "start", title, " font-size='15' font-weight='600'") + text(x, 41, "start", key);
}

std::string rule(double x1, double y1, double x2, double y2) {
    return fmt::format("<path d='M{:.1f} {:.1f}L{:.1f} {:.1f}' stroke='{}' opacity='.3'/>\n", x1, y1, x2, y2, ink);
}

/// Spans whole powers of ten.
struct LogAxis {
    LogAxis(const Samples& values, double from, double to)
        : first(static_cast<int>(std::floor(std::log10(std::ranges::min(values)) + 0.03))),
          last(std::max(first + 1, static_cast<int>(std::ceil(std::log10(std::ranges::max(values)) - 0.03)))),
          start(from),
          end(to) {}

    double place(double value) const { return start + (end - start) * (std::log10(value) - first) / (last - first); }

    int first;
    int last;
    double start;
    double end;
};

std::string tick_label(int power) {
    return power < 0
               ? fmt::format("{:.{}f}", std::pow(10.0, power), -power)
               : (power < 2 ? fmt::format("{:.0f}", std::pow(10.0, power)) : format_number(std::pow(10.0, power)));
}

std::string latency_panel(const std::vector<Series>& all) {
    Samples rates;
    Samples delays;
    for (const Series& series : all) {
        for (const Row* rung : series.rungs) {
            rates.push_back(figure(*rung, "packets_per_s"));
            delays.insert(delays.end(), {figure(*rung, "p50_ms"), figure(*rung, "p99_ms")});
        }
    }
    if (rates.empty()) {
        return "";
    }
    const LogAxis x(rates, 56, 440);
    const LogAxis y(delays, bottom, top);
    std::string svg = heading(16, "Latency from socket to Redis, ms", "Solid: median. Dashed: 99th percentile");
    for (int power = x.first; power <= x.last; ++power) {
        const double at = x.place(std::pow(10.0, power));
        svg += rule(at, top, at, bottom) + text(at, bottom + 18, "middle", tick_label(power));
    }
    for (int power = y.first; power <= y.last; ++power) {
        const double at = y.place(std::pow(10.0, power));
        svg += rule(x.start, at, x.end, at) + text(x.start - 8, at + 4, "end", tick_label(power));
    }
    svg += text((x.start + x.end) / 2, bottom + 38, "middle", "packets a second");
    for (const Series& series : all) {
        for (const std::string_view metric : {"p99_ms", "p50_ms"}) {
            std::string points;
            for (const Row* rung : series.rungs) {
                const double across = x.place(figure(*rung, "packets_per_s"));
                const double up = y.place(figure(*rung, metric));
                points += fmt::format("{:.1f},{:.1f} ", across, up);
                svg += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='{}' fill='{}'/>\n", across, up,
                                   metric == "p50_ms" ? 3.5 : 2, series.colour);
            }
            svg += fmt::format("<polyline points='{}' fill='none' stroke='{}' {}/>\n", points, series.colour,
                               metric == "p50_ms" ? "stroke-width='2'" : "stroke-dasharray='5 4'");
        }
    }
    return svg;
}

std::string saturation_panel(const std::vector<Series>& all) {
    constexpr double left = 560;
    constexpr double width = 250;
    double most = 0;
    for (const Series& series : all) {
        most = std::max({most, figure(*series.saturated, "packets_per_s"), figure(*series.saturated, "ceiling_per_s")});
    }
    std::string svg =
        heading(left - 60, "Packets a second at saturation", "Filled: groundgate. Outlined: Redis alone, same entries");
    double y = top + 6;
    for (const Series& series : all) {
        svg += text(left - 10, y + 24, "end", series.name, fmt::format(" fill='{}' font-weight='600'", series.colour));
        for (const std::string_view metric : {"packets_per_s", "ceiling_per_s"}) {
            const double rate = figure(*series.saturated, metric);
            svg += fmt::format("<rect x='{}' y='{:.1f}' width='{:.1f}' height='17' stroke='{}' fill='{}'/>\n", left, y,
                               rate / most * width, series.colour, metric == "packets_per_s" ? series.colour : "none");
            svg += text(left + rate / most * width + 6, y + 13, "start", format_number(rate));
            y += 22;
        }
        y += 17;
    }
    return svg;
}

std::vector<Series> series_of(const Table& table) {
    std::vector<Series> all;
    for (const Row& row : table.rows) {
        if (figure(row, "packets_per_s") > 0 && figure(row, "ceiling_per_s") > 0 && all.size() < colours.size()) {
            all.push_back({.name = row.subject, .colour = colours[all.size()], .saturated = &row});
        }
    }
    for (const Row& row : table.rows) {
        const auto series = std::ranges::find(all, row.subject, &Series::name);
        if (series != all.end() && figure(row, "packets_per_s") > 0 && figure(row, "p50_ms") > 0 &&
            figure(row, "p99_ms") > 0) {
            series->rungs.push_back(&row);
        }
    }
    return all;
}

}  // namespace

std::string plot_ladder(const Results& results) {
    const Table* table = results.find("telemetry");
    const std::vector<Series> all = table != nullptr ? series_of(*table) : std::vector<Series>();
    if (all.empty()) {
        throw std::runtime_error("the results have no telemetry ladder to plot");
    }
    return fmt::format(
        "<svg xmlns='http://www.w3.org/2000/svg' width='890' height='350' viewBox='0 0 890 350' role='img' fill='{}' "
        "font-family='system-ui, sans-serif' font-size='13'>\n<title>The telemetry ladder</title>\n{}{}</svg>\n",
        ink, latency_panel(all), saturation_panel(all));
}

}  // namespace groundgate::bench
