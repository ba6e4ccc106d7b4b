// Items over a range of time, summed up so that no peak is lost.
#pragma once

#include "gateway/archive/chosen_items.hpp"

namespace groundgate::gateway {

struct Bucket {
    std::uint64_t count = 0;  ///< Of the values that are finite numbers. The next five describe those.
    double minimum = 0;
    double maximum = 0;
    long double sum = 0;
    accessors::Time minimum_time;
    accessors::Time maximum_time;
    std::uint64_t unreadable = 0;  ///< All other values.
    TimeRange times;               ///< Of both kinds.
    /// A packet was overdue before this bucket's first, so a line must not join it to the one before.
    bool follows_gap = false;

    void add(accessors::Time time, const accessors::Value& value);
    bool is_empty() const { return times.is_empty(); }
    double mean() const { return std::clamp(static_cast<double>(sum / count), minimum, maximum); }
};

/// One item of one packet type. If its units have changed, each has a series of its own.
struct Series {
    std::size_t choice;  ///< Its index in ChosenItems::names().
    targets::ItemName name;
    std::string units;
    std::vector<targets::State> states;
    std::vector<Bucket> buckets;

    /// All of its buckets as one.
    Bucket total() const;
};

struct Buckets {
    accessors::Time from;
    accessors::Time to;
    std::uint64_t width_ns = 1;
    std::vector<Series> series;  ///< In the order of the chosen items. One with no packet in the range has none.

    accessors::Time start_of(std::size_t bucket) const;
};

/// If the selection has no start or no end, the time of the first or last packet is used. Throws std::runtime_error.
Buckets read_buckets(History& history, const ChosenItems& items, Selection selection, std::size_t count,
                     std::size_t most_in_all = 1'000'000);

/// Sets Bucket::follows_gap.
void mark_gaps(std::span<Bucket> buckets);

}  // namespace groundgate::gateway
