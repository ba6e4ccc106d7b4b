#include "tools/recording/item_table.hpp"

#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::recording {

void ItemTable::start_samples() {
    accessors::Array heading{"received_time", "time", "target_name", "packet_name", "stored"};
    for (std::size_t choice = 0; choice < items_.names().size(); ++choice) {
        heading.insert(heading.end(), {items_.label(choice), items_.label(choice) + "__UNITS"});
    }
    output_(is_csv_ ? csv_line(heading) : "");
}

void ItemTable::write_sample(const gateway::Sample& sample) {
    ++rows_;
    if (!is_csv_) {
        output_(to_json(describe_sample(items_, sample)) + "\n");
        return;
    }
    const gateway::Record& record = sample.found.record;
    accessors::Array cells{time_text(record.received_time(), accessors::TimeStyle::iso),
                           time_text(sample.packet_time, accessors::TimeStyle::iso), sample.found.packet().target_name,
                           sample.found.packet().name, record.stored};
    const std::size_t first_value = cells.size();
    cells.resize(first_value + 2 * items_.names().size());
    for (const auto& [source, value] : sample.readings) {
        cells[first_value + 2 * source.choice] = value;
        cells[first_value + 2 * source.choice + 1] = source.units;
    }
    output_(csv_line(cells));
}

void ItemTable::write_buckets(const gateway::Buckets& buckets) {
    using accessors::Value;
    const accessors::Array heading{"time",    "target_name", "packet_name", "item_name", "count",
                                   "minimum", "mean",        "maximum",     "units",     "unreadable"};
    output_(is_csv_ ? csv_line(heading) : "");
    for (const gateway::Series& series : buckets.series) {
        for (std::size_t index = 0; index < series.buckets.size(); ++index) {
            const gateway::Bucket& bucket = series.buckets[index];
            if (bucket.is_empty()) {
                continue;
            }
            const accessors::Time start = buckets.start_of(index);
            const bool has_numbers = bucket.count > 0;
            const accessors::Array cells{
                is_csv_ ? Value(time_text(start, accessors::TimeStyle::iso)) : Value(start.nanoseconds),
                series.name.target,
                series.name.packet,
                series.name.item,
                bucket.count,
                has_numbers ? Value(bucket.minimum) : Value(),
                has_numbers ? Value(bucket.mean()) : Value(),
                has_numbers ? Value(bucket.maximum) : Value(),
                series.units,
                bucket.unreadable};
            accessors::Object members;
            for (std::size_t column = 0; !is_csv_ && column < cells.size(); ++column) {
                members.push_back({std::string(heading[column].text()), cells[column]});
            }
            output_(is_csv_ ? csv_line(cells) : accessors::to_json(members) + "\n");
            ++rows_;
        }
    }
}

}  // namespace groundgate::recording
