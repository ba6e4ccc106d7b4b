#pragma once

#include "gateway/archive/buckets.hpp"
#include "tools/recording/exporter.hpp"

namespace groundgate::recording {

/// The narrow table of `export --item`, as CSV or as lines of JSON.
class ItemTable {
public:
    ItemTable(Output output, const gateway::ChosenItems& items, bool is_csv)
        : output_(std::move(output)), items_(items), is_csv_(is_csv) {}

    void start_samples();
    void write_sample(const gateway::Sample& sample);
    /// Writes a whole table of buckets, with its own heading, in place of samples. A bucket with no packet gets no row.
    void write_buckets(const gateway::Buckets& buckets);

    std::uint64_t rows() const { return rows_; }

private:
    Output output_;
    const gateway::ChosenItems& items_;
    bool is_csv_;
    std::uint64_t rows_ = 0;
};

}  // namespace groundgate::recording
