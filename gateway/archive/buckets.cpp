#include "gateway/archive/buckets.hpp"

#include <algorithm>
#include <cmath>

#include "gateway/io/cadence.hpp"
#include "gateway/telemetry/type_decoder.hpp"

namespace groundgate::gateway {
namespace {

using accessors::Time;
using accessors::Value;
using targets::Packet;

/// The nanoseconds from one time to a later one. It is unsigned, since a signed difference could overflow.
std::uint64_t distance_between(std::int64_t earlier, std::int64_t later) {
    return static_cast<std::uint64_t>(later) - static_cast<std::uint64_t>(earlier);
}

/// Stands in for a packet of which only one item has been read, and notices if a conversion asks for more.
class NothingElse final : public targets::ItemSource {
public:
    Value read(const targets::ItemInput& /*input*/) const override { return note(Value()); }
    const targets::Receipt* receipt() const override { return note(nullptr); }
    accessors::ByteView packet_bytes() const override { return note(accessors::ByteView()); }

    mutable bool was_asked = false;

private:
    template <typename Result>
    Result note(Result result) const {
        was_asked = true;
        return result;
    }
};

/// A number at a fixed place, read straight from a block's columns. The rest of the block stays compressed.
class ColumnReader {
public:
    static bool can_read(const Packet& packet, const ChosenItems::Source& source, const Block& block) {
        if (source.item == nullptr || source.element || source.item->accessor != targets::Accessor::binary ||
            source.item->is_in_structure() || packet.has_variable_sizes) {
            return false;
        }
        const accessors::Field& field = source.item->field;
        Value ignored;
        return field.bit_offset >= 0 && !field.is_little_endian_bit_field() &&
               std::cmp_less_equal(field.bit_offset + field.bit_size, 8 * block.width()) &&
               accessors::NumberReader(from_first_byte(field)).read(std::string(word_bytes, '\0'), ignored);
    }

    ColumnReader(const accessors::Field& field, Block& block) : reader_(from_first_byte(field)) {
        for (std::int64_t place = field.bit_offset / 8; place * 8 < field.bit_offset + field.bit_size; ++place) {
            columns_.push_back(block.column(place).data());
        }
    }

    void read(std::size_t row, Value& out) const {
        std::uint64_t word = 0;
        for (std::size_t index = 0; index < columns_.size(); ++index) {
            word |= std::uint64_t{static_cast<std::uint8_t>(columns_[index][row])} << (8 * index);
        }
        reader_.read({reinterpret_cast<const char*>(&word), word_bytes}, out);
    }

private:
    static constexpr std::size_t word_bytes = sizeof(std::uint64_t);

    static accessors::Field from_first_byte(accessors::Field field) {
        field.bit_offset %= 8;
        return field;
    }

    accessors::NumberReader reader_;
    std::vector<const char*> columns_;
};

class BucketFiller {
public:
    BucketFiller(const ChosenItems& items, const Selection& selection, std::size_t count, std::size_t most_in_all)
        : items_(items), selection_(selection), range_(selection.range()), most_in_all_(most_in_all) {
        const std::uint64_t span = std::max<std::uint64_t>(
            range_.is_empty() ? 0 : distance_between(selection.from.nanoseconds, selection.to.nanoseconds), 1);
        result_ = {.from = selection.from, .to = selection.to, .width_ns = (span - 1) / count + 1};
        count_ = (span - 1) / result_.width_ns + 1;
    }

    Buckets fill(History& history) {
        Search search = items_.search_in(selection_);
        search.sorting_bytes = 0;
        search.on_packet = [this](const FoundPacket& found) {
            const Time time = selection_.by == TimeAxis::packet ? Time{found.place.time} : found.record.received_time();
            for (const Feed& feed : feeds_of(found.definitions, found.packet())) {
                add(feed, time, read_in_full(feed, found.packet(), found.record));
            }
            return true;
        };
        search.on_block = std::bind_front(&BucketFiller::take_block, this);
        history.run(search);
        std::ranges::sort(result_.series, {},
                          [](const Series& series) { return std::tie(series.choice, series.name, series.units); });
        std::erase_if(result_.series, [](const Series& series) { return series.total().is_empty(); });
        for (Series& series : result_.series) {
            mark_gaps(series.buckets);
        }
        return std::move(result_);
    }

private:
    struct Feed {
        ChosenItems::Source source;
        std::size_t series;
    };
    struct Plan {
        SharedDefinitions definitions;
        std::vector<Feed> feeds;
    };

    const std::vector<Feed>& feeds_of(const SharedDefinitions& definitions, const Packet& packet) {
        Plan& plan = plans_.get(*definitions, packet.index, [](const Packet&) { return Plan(); });
        if (plan.definitions != definitions) {
            plan = {.definitions = definitions};
            for (const ChosenItems::Source& source : items_.sources_in(packet)) {
                plan.feeds.push_back({source, series_for(packet, source)});
            }
        }
        return plan.feeds;
    }

    std::size_t series_for(const Packet& packet, const ChosenItems::Source& source) {
        std::vector<Series>& all = result_.series;
        auto series = std::ranges::find_if(all, [&](const Series& known) {
            return known.choice == source.choice && known.name.is_of(packet) && known.units == source.units;
        });
        if (series == all.end()) {
            if ((all.size() + 1) * count_ > most_in_all_) {
                throw std::runtime_error(
                    fmt::format("there would be over {} buckets in all; ask for fewer", most_in_all_));
            }
            series = all.insert(series, {.choice = source.choice, .units = source.units});
            series->name = {packet.target_name, packet.name, items_.names()[source.choice].item};
            series->buckets.resize(count_);
        }
        if (source.item != nullptr && !items_.is_raw()) {
            series->states = source.item->states;
        }
        return series - all.begin();
    }

    Value read_in_full(const Feed& feed, const Packet& packet, const Record& record) {
        if (has_bad_crc(record)) {
            return {};
        }
        bytes_.assign(record.bytes);
        const RecordReceipt receipt(record);
        return items_.read(feed.source, targets::PacketReader(packet, bytes_, &receipt.get()));
    }

    bool take_block(const SharedDefinitions& definitions, const Packet& packet, Block& block) {
        const std::vector<Feed>& feeds = feeds_of(definitions, packet);
        const auto is_in_columns = [&](const Feed& feed) { return ColumnReader::can_read(packet, feed.source, block); };
        if (block.has_notes() || (selection_.by == TimeAxis::packet && has_own_time(packet)) ||
            !std::ranges::all_of(feeds, is_in_columns)) {
            return false;
        }
        for (const Feed& feed : feeds) {
            add_column(feed, packet, block);
        }
        return true;
    }

    const targets::Conversion* conversion_of(const Feed& feed) const {
        return items_.is_raw() ? nullptr : feed.source.item->read_conversion.get();
    }

    void add_column(const Feed& feed, const Packet& packet, Block& block) {
        const ColumnReader column(feed.source.item->field, block);
        const targets::Conversion* conversion = conversion_of(feed);
        const std::span<const std::int64_t> times = block.received_times();
        const NothingElse nothing_else;
        Value raw;
        for (std::size_t row = 0; row < times.size(); ++row) {
            const Time time{times[row]};
            if (!range_.has(time)) {
                continue;
            }
            column.read(row, raw);
            if (conversion == nullptr) {
                add(feed, time, raw);
            } else if (const Value converted =
                           nothing_else.was_asked ? Value() : conversion->convert(raw, nothing_else);
                       !nothing_else.was_asked) {
                add(feed, time, converted);
            } else {
                add(feed, time, read_in_full(feed, packet, block.entry(row).record));
            }
        }
    }

    void add(const Feed& feed, Time time, const Value& value) {
        // Most samples fall in the same bucket as the one before, which spares a division.
        const std::uint64_t distance = distance_between(range_.first, time.nanoseconds);
        if (distance - last_bucket_ * result_.width_ns >= result_.width_ns) {
            last_bucket_ = distance / result_.width_ns;
        }
        result_.series[feed.series].buckets[last_bucket_].add(time, value);
    }

    const ChosenItems& items_;
    const Selection& selection_;
    TimeRange range_;
    std::size_t most_in_all_;
    std::size_t count_;
    std::size_t last_bucket_ = 0;
    Buckets result_;
    ByPacketType<Plan> plans_;
    targets::PacketBytes bytes_;
};

TimeRange extent_of(History& history, const ChosenItems& items, const Selection& selection) {
    TimeRange extent;
    Search search = items.search_in(selection);
    search.sorting_bytes = 0;
    search.on_packet = [&](const FoundPacket& found) {
        extent.include(selection.by == TimeAxis::packet ? Time{found.place.time} : found.record.received_time());
        return true;
    };
    search.on_block = [&, range = selection.range()](const SharedDefinitions&, const Packet& packet, Block& block) {
        if (selection.by == TimeAxis::packet && has_own_time(packet)) {
            return false;
        }
        for (const std::int64_t time : block.received_times()) {
            extent.include(range.has({time}) ? TimeRange{time, time} : TimeRange());
        }
        return true;
    };
    history.run(search);
    return extent;
}

Duration bounded_duration(std::int64_t earlier, std::int64_t later) {
    return Duration(std::min<std::uint64_t>(distance_between(earlier, later), Duration::max().count() / 8));
}

/// Estimates the packets' period on one side of a silence. That is their mean spacing in the adjoining bucket, if that
/// has enough of them, or else the median of the neighbouring `silences` between buckets.
std::optional<Duration> period_beside(const Bucket& bucket, std::span<const Duration> silences) {
    const std::uint64_t packets = bucket.count + bucket.unreadable;
    if (const Duration span = bounded_duration(bucket.times.first, bucket.times.last);
        packets >= 3 && span >= std::chrono::seconds(2)) {
        return span / static_cast<std::int64_t>(packets - 1);
    }
    std::vector<Duration> sorted(silences.begin(), silences.end());
    std::ranges::sort(sorted);
    return sorted.empty() ? std::nullopt : std::optional(sorted[(sorted.size() - 1) / 2]);
}

}  // namespace

void Bucket::add(Time time, const Value& value) {
    times.include(time);
    const auto* real = value.get_if<double>();
    const bool* flag = value.get_if<bool>();
    const double number = real != nullptr   ? *real
                          : flag != nullptr ? static_cast<double>(*flag)
                                            : value.to_double().value_or(NAN);
    if (!std::isfinite(number)) {
        ++unreadable;
        return;
    }
    if (count == 0 || number < minimum) {
        minimum = number;
        minimum_time = time;
    }
    if (count == 0 || number > maximum) {
        maximum = number;
        maximum_time = time;
    }
    sum += number;
    ++count;
}

Bucket Series::total() const {
    Bucket all;
    for (const Bucket& bucket : buckets) {
        if (bucket.count > 0 && (all.count == 0 || bucket.minimum < all.minimum)) {
            all.minimum = bucket.minimum;
            all.minimum_time = bucket.minimum_time;
        }
        if (bucket.count > 0 && (all.count == 0 || bucket.maximum > all.maximum)) {
            all.maximum = bucket.maximum;
            all.maximum_time = bucket.maximum_time;
        }
        all.count += bucket.count;
        all.sum += bucket.sum;
        all.unreadable += bucket.unreadable;
        all.times.include(bucket.times);
    }
    return all;
}

Time Buckets::start_of(std::size_t bucket) const {
    return {static_cast<std::int64_t>(static_cast<std::uint64_t>(from.nanoseconds) + bucket * width_ns)};
}

void mark_gaps(std::span<Bucket> buckets) {
    constexpr std::size_t neighbours = 5;
    std::vector<Bucket*> filled;
    std::vector<Duration> silences;
    for (Bucket& bucket : buckets) {
        if (!bucket.is_empty()) {
            if (!filled.empty()) {
                silences.push_back(bounded_duration(filled.back()->times.last, bucket.times.first));
            }
            filled.push_back(&bucket);
        }
    }
    const std::span<const Duration> all = silences;
    for (std::size_t index = 0; index < all.size(); ++index) {
        // The slower side decides, so a change of rate is no gap.
        const auto period = std::max(
            period_beside(*filled[index], all.first(index).last(std::min(index, neighbours))),
            period_beside(*filled[index + 1], all.subspan(index + 1, std::min(all.size() - index - 1, neighbours))));
        filled[index + 1]->follows_gap = filled[index + 1] != filled[index] + 1 &&
                                         all[index] > (period ? overdue_after(*period) : Cadence::usual_patience);
    }
}

Buckets read_buckets(History& history, const ChosenItems& items, Selection selection, std::size_t count,
                     std::size_t most_in_all) {
    if (!selection.has_from() || !selection.has_to()) {
        const TimeRange extent = extent_of(history, items, selection);
        if (extent.is_empty()) {
            return {};
        }
        selection.from = selection.has_from() ? selection.from : Time{extent.first};
        selection.to = selection.has_to() ? selection.to : Time{extent.last + 1};
    }
    return BucketFiller(items, selection, count, most_in_all).fill(history);
}

}  // namespace groundgate::gateway
