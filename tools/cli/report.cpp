#include <algorithm>
#include <cmath>

#include "tools/cli/redis_options.hpp"
#include "tools/cli/selection_options.hpp"
#include "tools/recording/report_contents.hpp"

namespace groundgate::tools {
namespace {

using recording::ReportPage;

constexpr std::size_t text_plot_columns = 72;

std::string table_of(const std::vector<std::string>& heading, const std::vector<ReportPage::Row>& rows) {
    std::vector<Row> table;
    if (!heading.empty()) {
        table.push_back(heading);
        table.back().insert(table.back().begin(), "");
    }
    for (const ReportPage::Row& row : rows) {
        table.emplace_back(row.cells);
        table.back().insert(table.back().begin(), row.needs_attention ? "!" : " ");
    }
    return format_table(table);
}

/// Each column spans its bucket's minimum to its maximum.
std::string text_plot(const gateway::Buckets& buckets, const gateway::Series& series) {
    constexpr int lines = 8;
    const gateway::Bucket total = series.total();
    const auto line_of = [&total](long double value) {
        const long double span = static_cast<long double>(total.maximum) - total.minimum;
        return span > 0 ? static_cast<int>(std::lround((value - total.minimum) / span * (lines - 1))) : 0;
    };
    std::string text = accessors::printable(recording::plot_title(series)) + "\n";
    for (int line = line_of(total.maximum); line >= 0; --line) {
        const bool is_top = line == line_of(total.maximum);
        text += fmt::format(
            "{:>14} |", is_top || line == 0 ? recording::report_number(is_top ? total.maximum : total.minimum) : "");
        for (const gateway::Bucket& bucket : series.buckets) {
            text += bucket.count > 0 && line >= line_of(bucket.minimum) && line <= line_of(bucket.maximum) ? '*' : ' ';
        }
        text.erase(text.find_last_not_of(' ') + 1) += '\n';
    }
    return text + fmt::format("{:16}{:<{}}{:>{}}\n", "", recording::report_time(buckets.from), text_plot_columns / 2,
                              recording::report_time(buckets.to), text_plot_columns / 2);
}

std::string report_text(const ReportPage& page) {
    std::string text = accessors::printable(page.title) + "\n\n" + table_of({}, page.summary);
    for (const gateway::Series& series : page.plots.series) {
        text += series.total().count > 0 ? "\n" + text_plot(page.plots, series) : "";
    }
    for (const ReportPage::Section& section : page.sections) {
        text += "\n" + section.title + "\n" +
                (section.rows.empty() ? "   None.\n" : table_of(section.heading, section.rows));
        text += section.left_out > 0 ? fmt::format("   {} more are left out.\n", section.left_out) : "";
    }
    return text;
}

}  // namespace

int report(const ReportOptions& options) {
    constexpr std::size_t html_plot_columns = 1000;
    const bool is_html = options.format.empty() ? options.output.ends_with(".html") || options.output.ends_with(".htm")
                                                : options.format == "html";
    SelectedRecords records(data_directory_of({.data_directory = options.data_directory}), options.selection,
                            targets::PacketKind::telemetry, "Reading");
    ReportPage page =
        recording::gather_report(records.history(), records.selection(), records.choose_items(options.items),
                                 is_html ? html_plot_columns : text_plot_columns, gateway::wall_time());
    records.clear_progress();
    page.title = options.title;
    if (!options.selection.plugin.folder.empty()) {
        page.summary.push_back(
            {{"Definitions", "those of " + options.selection.plugin.folder + ", but for the alarms"}});
    }
    if (const std::string remark = records.remark_on_deletion(); !remark.empty()) {
        page.summary.push_back({{"Not read", remark}, true});
    }
    constexpr std::size_t most_losses = 20;
    for (const std::string& loss : std::span(records.losses()).first(std::min(records.losses().size(), most_losses))) {
        page.summary.push_back({{"Not read", loss}, true});
    }
    redirect_output(options.output);
    print(is_html ? recording::report_html(page) : report_text(page));
    return records.exit_status();
}

}  // namespace groundgate::tools
