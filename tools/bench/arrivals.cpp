#include "tools/bench/arrivals.hpp"

#include <algorithm>
#include <charconv>

namespace groundgate::bench {

using accessors::Array;
using accessors::Value;
using gateway::StreamId;

Readings Faults::readings() const {
    return {{"lost", static_cast<double>(lost)}, {"repeated", static_cast<double>(repeated)}};
}

void SequenceCheck::observe(std::uint64_t sequence) {
    if (sequence <= last_) {
        ++faults_.repeated;
    } else {
        faults_.lost += sequence - last_ - 1;
        last_ = sequence;
    }
}

void SequenceCheck::observe(accessors::ByteView bytes, const FixedLayout& layout) {
    accessors::ByteView rest = partial_ += bytes;
    for (; rest.size() >= layout.size; rest.remove_prefix(layout.size)) {
        observe(layout.sequence_of(rest));
    }
    partial_.erase(0, partial_.size() - rest.size());
}

Faults SequenceCheck::faults(std::uint64_t last_sent) const {
    return {.lost = faults_.lost + last_sent - std::min(last_, last_sent), .repeated = faults_.repeated};
}

void read_entries(gateway::BlockingClient& redis, const std::string& stream, std::string_view field, StreamId& last,
                  const EntryHandler& handle) {
    constexpr std::size_t page = 500;
    for (std::size_t count = page; count == page;) {
        throw_if_interrupted();
        const Value entries = redis.call({"XRANGE", stream, "(" + last.text(), "+", "COUNT", std::to_string(page)});
        count = entries.elements().size();
        for (const Value& entry : entries.elements()) {
            last = StreamId::parse(entry.elements().at(0).text());
            const Array& fields = entry.elements().at(1).elements();
            for (std::size_t index = 0; index + 1 < fields.size(); index += 2) {
                if (fields[index].text() == field) {
                    handle(last, fields[index + 1].text());
                }
            }
        }
    }
}

std::uint64_t sequence_in(std::string_view json) {
    constexpr std::string_view key = R"("SEQ":)";
    std::uint64_t sequence = 0;
    if (const std::size_t at = json.find(key); at != std::string_view::npos) {
        std::from_chars(json.data() + at + key.size(), json.data() + json.size(), sequence);
    }
    return sequence;
}

std::vector<std::uint64_t> sequences_in(std::string_view columns) {
    constexpr std::string_view key = R"("SEQ":[)";
    std::vector<std::uint64_t> sequences;
    const char* const end = columns.data() + columns.size();
    const std::size_t at = columns.find(key);
    const char* next = at != std::string_view::npos ? columns.data() + at + key.size() - 1 : end;
    while (next != end && (*next == '[' || *next == ',')) {
        next = std::from_chars(next + 1, end, sequences.emplace_back()).ptr;
    }
    return sequences;
}

ArrivalWatch::ArrivalWatch(const gateway::RedisUrl& url, std::vector<std::string> streams)
    : redis_(url), streams_(std::move(streams)), sightings_(streams_.size(), std::vector<Sighting>(1)) {
    thread_ = std::async(std::launch::async, [this] {
        // This bounds the cost where batches are many and small, and is the most that it adds to a latency.
        constexpr std::chrono::microseconds least_gap(250);
        while (!is_stopping_) {
            look();
            sleep_until(Clock::now() + least_gap);
        }
        look();
    });
}

void ArrivalWatch::stop() {
    is_stopping_ = true;
    thread_.get();
}

void ArrivalWatch::look() {
    std::vector<std::string> words{"XREAD", "COUNT", "1", "BLOCK", "20", "STREAMS"};
    words.insert(words.end(), streams_.begin(), streams_.end());
    for (const std::vector<Sighting>& seen : sightings_) {
        words.push_back(seen.back().newest.text());
    }
    std::string requests;
    gateway::append_request(requests, std::vector<std::string_view>(words.begin(), words.end()));
    for (const std::string& stream : streams_) {
        gateway::append_request(requests, {"XREVRANGE", stream, "+", "-", "COUNT", "1"});
    }
    const Array replies = redis_.pipeline(requests, 1 + streams_.size());
    const Instant now = Clock::now();
    for (std::size_t index = 0; index < streams_.size(); ++index) {
        for (const Value& entry : replies[1 + index].elements()) {
            if (const auto id = StreamId::parse(entry.elements().at(0).text()); id > sightings_[index].back().newest) {
                sightings_[index].push_back({.newest = id, .time = now});
            }
        }
    }
}

std::optional<Instant> ArrivalWatch::time_of(std::size_t stream, StreamId id) const {
    const auto found = std::ranges::lower_bound(sightings_[stream], id, {}, &Sighting::newest);
    return found != sightings_[stream].end() ? std::optional(found->time) : std::nullopt;
}

}  // namespace groundgate::bench
