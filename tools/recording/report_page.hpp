#pragma once

#include "gateway/archive/buckets.hpp"

namespace groundgate::recording {

/// What a report says, apart from how it is laid out. All of its text is plain.
struct ReportPage {
    struct Row {
        std::vector<std::string> cells;
        bool needs_attention = false;
    };
    struct Section {
        std::string title;
        std::vector<std::string> heading;
        std::vector<Row> rows;
        std::uint64_t left_out = 0;
    };
    struct Mark {
        accessors::Time time;
        std::string text;
        bool is_alarm = false;
    };

    std::string title;
    std::vector<Row> summary;  ///< Each has a name and a text.
    std::vector<Section> sections;
    gateway::Buckets plots;
    std::vector<Mark> marks;
};

/// As in `2031-04-09 17:05:09.250`.
std::string report_time(accessors::Time time);
/// To seven significant digits.
std::string report_number(double number);
std::string plot_title(const gateway::Series& series);

/// One file, with no script and nothing to fetch.
std::string report_html(const ReportPage& page);

}  // namespace groundgate::recording
