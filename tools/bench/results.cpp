#include "tools/bench/results.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"

namespace groundgate::bench {
namespace {

using accessors::Array;
using accessors::Object;
using accessors::Value;
using enum Metric::Kind;

constexpr int format_version = 1;

constexpr std::array metrics{
    Metric{"offered_per_s", "offered/s", neutral},
    Metric{"packets_per_s", "packets/s", more_is_better},
    Metric{"commands_per_s", "commands/s", more_is_better},
    Metric{"megabytes_per_s", "MB/s", more_is_better},
    Metric{"ceiling_per_s", "Redis alone/s", neutral},
    Metric{"of_ceiling", "of that", more_is_better},
    Metric{"over_all", "over all", more_is_better},
    Metric{"of_one_link", "of one link", more_is_better},
    Metric{"redis_bytes", "Redis bytes", less_is_better},
    Metric{"memory_of_all", "of all", less_is_better},
    Metric{"packets", "packets", neutral},
    Metric{"lost", "lost", fault},
    Metric{"repeated", "repeated", fault},
    Metric{"p50_ms", "p50 ms", less_is_better},
    Metric{"p99_ms", "p99 ms", less_is_better},
    Metric{"entry_p99_ms", "entry p99 ms", less_is_better},
    Metric{"over_alone", "over alone", less_is_better},
    Metric{"lag_ms", "lag ms", less_is_better},
    Metric{"stall_ms", "longest stall ms", less_is_better},
    Metric{"gateway_percent", "gateway %", less_is_better},
    Metric{"redis_percent", "Redis %", less_is_better},
    Metric{"bench_percent", "bench %", neutral},
    Metric{"gateway_us", "gateway µs", less_is_better},
    Metric{"redis_us", "Redis µs", less_is_better},
    Metric{"replay_us", "replay µs", less_is_better},
    Metric{"over_redis", "over Redis", less_is_better},
    Metric{"over_one", "over one", less_is_better},
    Metric{"over_none", "over none", less_is_better},
    Metric{"over_libfec", "over libfec", more_is_better},
    Metric{"first_percent", "first %", more_is_better},
    Metric{"cpu_percent", "CPU %", less_is_better},
    Metric{"wakeups_per_s", "wake-ups/s", less_is_better},
    Metric{"gateway_mb", "gateway MB", less_is_better},
    Metric{"peak_mb", "peak MB", less_is_better},
    Metric{"kept_mb", "kept MB", less_is_better},
    Metric{"redis_mb", "Redis MB", less_is_better},
    Metric{"redis_data_mb", "Redis data MB", less_is_better},
    Metric{"journal_mb", "journal MB", neutral},
    Metric{"archive_mb", "archive MB", less_is_better},
    Metric{"times_smaller", "times smaller", more_is_better},
    Metric{"over_tenth", "over a tenth", less_is_better},
    Metric{"of_alone", "of alone", more_is_better},
    Metric{"queries", "queries", neutral},
    Metric{"verified", "commands verified", neutral},
    Metric{"gateway_growth", "gateway growth", less_is_better},
    Metric{"redis_growth", "Redis growth", less_is_better},
};

Value row_to_json(const Row& row) {
    Object figures;
    for (const Figure& figure : row.figures) {
        figures.push_back({figure.metric, Object{{"median", median(figure.runs)},
                                                 {"runs", Array(figure.runs.begin(), figure.runs.end())}}});
    }
    return Object{{"subject", row.subject}, {"condition", row.condition}, {"figures", std::move(figures)}};
}

Row row_from_json(const Value& json, std::string_view place) {
    Row row{.subject = std::string(json["subject"].text()), .condition = std::string(json["condition"].text())};
    for (const auto& [metric, figure] : json["figures"].members()) {
        const Array& runs = figure["runs"].elements();
        if (runs.empty() || runs.size() > most_runs || !std::ranges::all_of(runs, &Value::is_number)) {
            throw std::runtime_error(fmt::format("{}, {}, {}: the runs of {} must be 1 to {} numbers", place,
                                                 row.subject, row.condition, metric, most_runs));
        }
        Samples& samples = row.figures.emplace_back(Figure{.metric = metric}).runs;
        for (const Value& run : runs) {
            samples.push_back(*run.to_double());
        }
    }
    return row;
}

}  // namespace

Metric Metric::named(std::string_view name) {
    const auto* found = std::ranges::find(metrics, name, &Metric::name);
    return found != metrics.end() ? *found : Metric{name, name, neutral};
}

double value_of(const Readings& readings, std::string_view metric) {
    const auto found = std::ranges::find(readings, metric, &Reading::metric);
    return found != readings.end() ? found->value : NAN;
}

Readings operator+(Readings readings, const Readings& more) {
    readings.insert(readings.end(), more.begin(), more.end());
    return readings;
}

const Samples& Row::runs_of(std::string_view metric) const {
    static const Samples none;
    const auto found = std::ranges::find(figures, metric, &Figure::metric);
    return found != figures.end() ? found->runs : none;
}

void Table::add(std::string_view subject, std::string_view condition, const Readings& readings) {
    const Row* known = find(subject, condition);
    const auto index = known != nullptr ? known - rows.data() : static_cast<std::ptrdiff_t>(next_row);
    if (known == nullptr) {
        rows.insert(rows.begin() + index, Row{.subject = std::string(subject), .condition = std::string(condition)});
    }
    next_row = index + 1;
    std::vector<Figure>& figures = rows[index].figures;
    for (const auto& [metric, value] : readings) {
        if (std::isfinite(value)) {
            const auto found = std::ranges::find(figures, metric, &Figure::metric);
            (found != figures.end() ? *found : figures.emplace_back(Figure{.metric = std::string(metric)}))
                .runs.push_back(value);
        }
    }
}

const Row* Table::find(std::string_view subject, std::string_view condition) const {
    const auto found = std::ranges::find_if(
        rows, [&](const Row& row) { return row.subject == subject && row.condition == condition; });
    return found != rows.end() ? &*found : nullptr;
}

Table& Results::table(std::string_view name, std::string_view title) {
    const auto found = std::ranges::find(tables, name, &Table::name);
    return found != tables.end() ? *found
                                 : tables.emplace_back(Table{.name = std::string(name), .title = std::string(title)});
}

const Table* Results::find(std::string_view name) const {
    const auto found = std::ranges::find(tables, name, &Table::name);
    return found != tables.end() ? &*found : nullptr;
}

bool Results::has_faults() const {
    const auto is_faulty = [](const Figure& figure) {
        return Metric::named(figure.metric).kind == fault && std::ranges::max(figure.runs) > 0;
    };
    return std::ranges::any_of(tables, [&](const Table& table) {
        return std::ranges::any_of(table.rows,
                                   [&](const Row& row) { return std::ranges::any_of(row.figures, is_faulty); });
    });
}

std::string Results::to_json() const {
    Array all;
    for (const Table& table : tables) {
        Array rows;
        std::ranges::transform(table.rows, std::back_inserter(rows), row_to_json);
        all.emplace_back(Object{{"name", table.name}, {"title", table.title}, {"rows", std::move(rows)}});
    }
    return accessors::to_json(
        Object{{"bench_format", format_version}, {"machine", machine}, {"settings", settings}, {"tables", all}});
}

Results Results::from_json(std::string_view text, std::string_view source) {
    const Value json = accessors::parse_json_or_throw(text, source);
    if (json["bench_format"].integer() != format_version) {
        throw std::runtime_error(fmt::format("{} is not what this version of bench --output writes", source));
    }
    Results results{.machine = json["machine"], .settings = json["settings"]};
    for (const Value& stored : json["tables"].elements()) {
        Table& table = results.table(stored["name"].text(), stored["title"].text());
        for (const Value& row : stored["rows"].elements()) {
            table.rows.push_back(row_from_json(row, fmt::format("{}: {}", source, table.name)));
        }
    }
    return results;
}

}  // namespace groundgate::bench
