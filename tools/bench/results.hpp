#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "accessors/value.hpp"
#include "tools/bench/statistics.hpp"

namespace groundgate::bench {

/// Something that is measured.
struct Metric {
    /// `fault` counts what must never happen, so its runs are added up: a median would hide one.
    enum class Kind { more_is_better, less_is_better, neutral, fault };

    std::string_view name;
    std::string_view heading;
    Kind kind;

    /// One that only another version knows is neutral, and headed by `name`.
    static Metric named(std::string_view name);
};

struct Reading {
    std::string_view metric;
    double value;
};
using Readings = std::vector<Reading>;

/// NaN if there is none.
double value_of(const Readings& readings, std::string_view metric);
Readings operator+(Readings readings, const Readings& more);

struct Figure {
    std::string metric;
    Samples runs;
};

struct Row {
    std::string subject;
    std::string condition;
    std::vector<Figure> figures;

    /// Empty if there are none.
    const Samples& runs_of(std::string_view metric) const;
};

struct Table {
    std::string name;
    std::string title;
    std::vector<Row> rows;
    std::size_t next_row = 0;  ///< Where a new row goes, so that one which earlier runs left out is still in order.

    /// Adds one run of each reading that is a finite number.
    void add(std::string_view subject, std::string_view condition, const Readings& readings);
    const Row* find(std::string_view subject, std::string_view condition) const;
};

struct Results {
    accessors::Value machine;
    accessors::Value settings;
    std::vector<Table> tables;

    /// Added if it is new. The reference lasts until the next is.
    Table& table(std::string_view name, std::string_view title);
    const Table* find(std::string_view name) const;
    bool has_faults() const;

    std::string to_json() const;
    /// Throws std::runtime_error, which names `source`.
    static Results from_json(std::string_view text, std::string_view source);
};

}  // namespace groundgate::bench
