#include <algorithm>
#include <cmath>

#include "accessors/value_text.hpp"
#include "tools/recording/report_page.hpp"

namespace groundgate::recording {
namespace {

constexpr std::string_view report_style = R"(
body { font: 14px/1.45 system-ui, sans-serif; color: #1b2430; max-width: 1100px; margin: 2em auto; padding: 0 1em }
h1 { font-size: 24px } h2 { font-size: 17px; margin: 1.8em 0 .4em } p { color: #586474; margin: .3em 0 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: 4px 12px 4px 6px; border-bottom: 1px solid #dde2e8 }
td { overflow-wrap: anywhere } td.short { white-space: nowrap } tr.attention { background: #fdeceb }
figure { margin: 1em 0; break-inside: avoid } figcaption { font-weight: 600 }
svg { width: 100%; font-size: 11px } svg text { fill: #586474 } .grid { stroke: #dde2e8 }
.range { stroke: #6b9fe8; stroke-width: 1.5; stroke-linecap: round }
.mean { stroke: #1d5fc4; stroke-width: 1.5; fill: none; stroke-linecap: round; stroke-linejoin: round }
.command { stroke: #6b7686; stroke-dasharray: 3 3 } .alarm { stroke: #c62828; opacity: .6 }
)";

std::string html_text(std::string_view text) {
    constexpr std::size_t longest = 4000;
    std::string out;
    for (const char letter : accessors::printable(text, longest)) {
        out += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : letter == '&' ? "&amp;" : std::string(1, letter);
    }
    return out;
}

void append_rows(std::string& out, const std::vector<ReportPage::Row>& rows) {
    constexpr std::size_t longest_unbroken = 24;
    for (const ReportPage::Row& row : rows) {
        out += row.needs_attention ? R"(<tr class="attention">)" : "<tr>";
        for (const std::string& cell : row.cells) {
            out += fmt::format("<td{}>{}</td>", cell.size() <= longest_unbroken ? R"( class="short")" : "",
                               html_text(cell));
        }
        out += "</tr>\n";
    }
}

void append_section(std::string& out, const ReportPage::Section& section) {
    out += fmt::format("<h2>{}</h2>\n", html_text(section.title));
    if (section.rows.empty()) {
        out += "<p>None.</p>\n";
        return;
    }
    out += "<table><tr>";
    for (const std::string& name : section.heading) {
        out += fmt::format("<th>{}</th>", html_text(name));
    }
    append_rows(out += "</tr>\n", section.rows);
    out += "</table>\n";
    out += section.left_out > 0 ? fmt::format("<p>{} more are left out.</p>\n", section.left_out) : "";
}

class SvgPlot {
public:
    SvgPlot(const ReportPage& page, const gateway::Series& series) : page_(page), series_(series) {
        const gateway::Bucket total = series.total();
        low_ = total.minimum;
        high_ = total.maximum;
    }

    void append_to(std::string& out) const {
        out += fmt::format(R"(<figure><figcaption>{}</figcaption><svg viewBox="0 0 {} {}" role="img">)",
                           html_text(plot_title(series_)), right + 10, bottom + 24);
        append_axes(out);
        for (const ReportPage::Mark& mark : page_.marks) {
            if (const double x = x_of(mark.time.nanoseconds); x >= left && x <= right) {
                out += fmt::format(R"(<path class="{}" d="M{:.1f} {}V{}"><title>{} {}</title></path>)",
                                   mark.is_alarm ? "alarm" : "command", x, top - 8, bottom, report_time(mark.time),
                                   html_text(mark.text));
            }
        }
        append_values(out);
        out += "</svg></figure>\n";
    }

private:
    static constexpr double left = 90;
    static constexpr double right = 1090;
    static constexpr double top = 12;
    static constexpr double bottom = 182;

    double x_of(std::int64_t time) const {
        const long double from = page_.plots.from.nanoseconds;
        return static_cast<double>(left + (right - left) * (time - from) / (page_.plots.to.nanoseconds - from));
    }

    double y_of(long double value) const {
        return static_cast<double>(bottom - (bottom - top) * (high_ > low_ ? (value - low_) / (high_ - low_) : 0.5));
    }

    void append_level(std::string& out, long double value, std::string_view label) const {
        out +=
            fmt::format(R"(<path class="grid" d="M{} {:.1f}H{}"/><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)",
                        left, y_of(value), right, left - 6, y_of(value) + 4, html_text(label.substr(0, 14)));
    }

    /// A few multiples of 1, 2 or 5 times a power of ten.
    std::vector<long double> round_levels() const {
        const long double rough = (high_ - low_) / 5;
        if (rough <= std::abs(high_) * 1e-15L) {
            return {low_};
        }
        const long double power = std::pow(10.0L, std::floor(std::log10(rough)));
        const long double step = power * (rough < 1.5 * power   ? 1
                                          : rough < 3.5 * power ? 2
                                          : rough < 7.5 * power ? 5
                                                                : 10);
        std::vector<long double> levels;
        for (auto multiple = static_cast<std::int64_t>(std::ceil(low_ / step)); multiple * step <= high_; ++multiple) {
            levels.push_back(multiple * step);
        }
        return levels;
    }

    void append_axes(std::string& out) const {
        constexpr int steps = 4;
        constexpr std::size_t most_states = 12;
        const bool is_named = !series_.states.empty() && series_.states.size() <= most_states;
        for (const targets::State& state : is_named ? std::span(series_.states) : std::span<const targets::State>()) {
            if (const auto value = state.value.to_double(); value && *value >= low_ && *value <= high_) {
                append_level(out, *value, state.name);
            }
        }
        for (const long double value : is_named ? std::vector<long double>() : round_levels()) {
            append_level(out, value, report_number(static_cast<double>(value)));
        }
        for (int step = 0; step <= steps; ++step) {
            const long double from = page_.plots.from.nanoseconds;
            const auto time = static_cast<std::int64_t>(from + (page_.plots.to.nanoseconds - from) * step / steps);
            out += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>)", x_of(time), bottom + 18,
                               step == 0       ? "start"
                               : step == steps ? "end"
                                               : "middle",
                               report_time({time}));
        }
    }

    /// A bucket's range is an upright stroke, so that a peak of one sample shows.
    void append_values(std::string& out) const {
        std::string ranges;
        std::string means;
        bool is_joined = false;
        for (const gateway::Bucket& bucket : series_.buckets) {
            is_joined = is_joined && !bucket.follows_gap && (bucket.count > 0 || bucket.is_empty());
            if (bucket.count == 0) {
                continue;
            }
            const double x = (x_of(bucket.times.first) + x_of(bucket.times.last)) / 2;
            if (bucket.maximum > bucket.minimum) {
                ranges += fmt::format("M{:.1f} {:.1f}V{:.1f}", x, y_of(bucket.minimum), y_of(bucket.maximum));
            }
            means +=
                fmt::format("{}{:.1f} {:.1f}{}", is_joined ? 'L' : 'M', x, y_of(bucket.mean()), is_joined ? "" : "h0");
            is_joined = true;
        }
        out += fmt::format(R"(<path class="range" d="{}"/><path class="mean" d="{}"/>)", ranges, means);
    }

    const ReportPage& page_;
    const gateway::Series& series_;
    long double low_;
    long double high_;
};

}  // namespace

std::string report_time(accessors::Time time) {
    std::string text = time_text(time, accessors::TimeStyle::item);
    return text.erase(text.size() - 3);
}

std::string report_number(double number) {
    return fmt::format("{:.7g}", number);
}

std::string plot_title(const gateway::Series& series) {
    return series.name.text() + (series.units.empty() ? "" : " (" + series.units + ")");
}

std::string report_html(const ReportPage& page) {
    std::string out = fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style>
<h1>{0}</h1>
<table>)",
                                  html_text(page.title), report_style);
    append_rows(out, page.summary);
    out += "</table>\n";
    if (!page.plots.series.empty()) {
        out +=
            "<h2>Plots</h2>\n<p>The line is the mean, and the pale strokes span minimum to maximum. Dashed lines are "
            "commands, and red ones alarms.</p>\n";
    }
    for (const gateway::Series& series : page.plots.series) {
        if (series.total().count > 0) {
            SvgPlot(page, series).append_to(out);
        }
    }
    for (const ReportPage::Section& section : page.sections) {
        append_section(out, section);
    }
    return out += "</html>\n";
}

}  // namespace groundgate::recording
