#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "gateway/redis/blocking_client.hpp"
#include "tools/bench/results.hpp"
#include "tools/bench/waiting.hpp"
#include "tools/bench/workload.hpp"

// What arrived, and when.
namespace groundgate::bench {

struct Faults {
    std::uint64_t lost = 0;
    std::uint64_t repeated = 0;

    void operator+=(const Faults& more) { *this = {lost + more.lost, repeated + more.repeated}; }
    Readings readings() const;
};

/// Follows numbers that should rise by one. One that comes out of turn counts as lost, and then as repeated.
class SequenceCheck {
public:
    /// `last` is the number before the first.
    explicit SequenceCheck(std::uint64_t last = 0) : last_(last) {}

    void observe(std::uint64_t sequence);
    /// For a stream of packets, however it is cut.
    void observe(accessors::ByteView bytes, const FixedLayout& layout);

    std::uint64_t last() const { return last_; }
    Faults faults(std::uint64_t last_sent) const;

private:
    std::uint64_t last_;
    Faults faults_;
    accessors::Bytes partial_;
};

using EntryHandler = std::function<void(gateway::StreamId id, std::string_view value)>;
/// Gives `field` of each entry after `last`, up to the newest, and moves `last` on.
void read_entries(gateway::BlockingClient& redis, const std::string& stream, std::string_view field,
                  gateway::StreamId& last, const EntryHandler& handle);
/// The SEQ in `json_data`, or 0.
std::uint64_t sequence_in(std::string_view json);

/// Each SEQ in a packed entry's `columns`.
std::vector<std::uint64_t> sequences_in(std::string_view columns);

/// Notes, on a thread of its own, when entries could first be read from a few empty streams. It reads only the two ends
/// of each batch, so its cost to Redis does not grow with the rate.
class ArrivalWatch {
public:
    ArrivalWatch(const gateway::RedisUrl& url, std::vector<std::string> streams);
    ArrivalWatch(const ArrivalWatch&) = delete;
    ArrivalWatch& operator=(const ArrivalWatch&) = delete;
    ~ArrivalWatch() { is_stopping_ = true; }

    /// Takes a last look. This must precede time_of().
    void stop();
    std::optional<Instant> time_of(std::size_t stream, gateway::StreamId id) const;

private:
    struct Sighting {
        gateway::StreamId newest;
        Instant time;
    };

    void look();

    gateway::BlockingClient redis_;
    std::vector<std::string> streams_;
    std::vector<std::vector<Sighting>> sightings_;
    std::atomic<bool> is_stopping_ = false;
    std::future<void> thread_;
};

}  // namespace groundgate::bench
