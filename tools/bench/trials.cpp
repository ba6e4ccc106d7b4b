#include "tools/bench/trials.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "tools/bench/system.hpp"

namespace groundgate::bench {
namespace {

using accessors::Value;
using gateway::StreamId;
using gateway::to_seconds;

constexpr std::array<std::string_view, 2> copy_streams{"copy__TELEMETRY__{T0}__TIMED", "copy__DECOM__{T0}__TIMED"};

/// The requests that would store the first link's newest two entries again, elsewhere.
std::string copy_requests(Rig& rig) {
    const std::array streams{rig.raw_stream(0), rig.decoded_stream(0)};
    std::string requests;
    for (std::size_t index = 0; index < streams.size(); ++index) {
        const Value newest = rig.redis.call({"XREVRANGE", streams[index], "+", "-", "COUNT", "1"});
        if (newest.elements().empty()) {
            throw std::runtime_error("nothing has arrived in " + streams[index]);
        }
        std::vector<std::string_view> words{"XADD", copy_streams[index], "*"};
        for (const Value& word : newest.elements().front().elements().at(1).elements()) {
            words.push_back(word.text());
        }
        gateway::append_request(requests, words);
    }
    return requests;
}

/// How many packets Redis may be made to hold.
std::uint64_t most_packets(Rig& rig) {
    if (rig.options.publish == targets::Publish::latest) {
        return std::numeric_limits<std::int32_t>::max();
    }
    const Value values = rig.redis.call({"HGET", rig.keys.current_values(Rig::target(0)), "TIMED"});
    constexpr std::uint64_t other_fields = 200;
    const auto cost = static_cast<std::uint64_t>(rig.workload.mean_bytes()) + values.text().size() + other_fields;
    const std::uint64_t gain = rig.options.publish == targets::Publish::packed ? 2 : 1;
    return std::min<std::uint64_t>(2'000'000'000, memory_bytes() / 4) / cost * gain;
}

/// With no streams, the count must be right, and the current values those of the last packet.
Faults audit_latest(Rig& rig) {
    const std::uint64_t sent = rig.instruments.front().sent();
    const std::uint64_t counted = rig.arrived(0);
    std::uint64_t shown = 0;
    wait_until([&] {
        shown = sequence_in(rig.redis.call({"HGET", rig.keys.current_values(Rig::target(0)), "TIMED"}).text());
        return shown == sent;
    });
    return {.lost = sent - std::min({counted, shown, sent}), .repeated = counted - std::min(counted, sent)};
}

Readings rate_readings(const Rig& rig, std::uint64_t packets, const Faults& faults, Duration span) {
    const double rate = static_cast<double>(packets - std::min(faults.lost, packets)) / to_seconds(span);
    return Readings{{"packets_per_s", rate}, {"megabytes_per_s", rate * rig.workload.mean_bytes() / 1e6}} +
           faults.readings();
}

}  // namespace

Faults audit(gateway::BlockingClient& redis, const std::string& raw_stream, const std::string& decoded_stream,
             std::uint64_t before, std::uint64_t last, const SequenceHandler& on_packet) {
    SequenceCheck check(before);
    StreamId position;
    read_entries(redis, decoded_stream, "json_data", position, [&](StreamId id, std::string_view json) {
        check.observe(sequence_in(json));
        if (on_packet) {
            on_packet(id, sequence_in(json));
        }
    });
    const Faults faults = check.faults(last);
    const std::uint64_t sent = last - before;
    const std::uint64_t raw = redis.call({"XLEN", raw_stream}).integer();
    return {.lost = std::max(faults.lost, sent - std::min(raw, sent)),
            .repeated = std::max(faults.repeated, raw - std::min(raw, sent))};
}

Faults audit(Rig& rig, std::size_t link, std::uint64_t before, const SequenceHandler& on_packet) {
    const std::uint64_t last = rig.instruments[link].sent();
    if (rig.options.publish == targets::Publish::latest) {
        return audit_latest(rig);
    }
    if (rig.options.publish != targets::Publish::packed) {
        return audit(rig.redis, rig.raw_stream(link), rig.decoded_stream(link), before, last, on_packet);
    }
    SequenceCheck check(before);
    StreamId position;
    read_entries(rig.redis, rig.values_stream(link), "columns", position, [&](StreamId id, std::string_view columns) {
        for (const std::uint64_t sequence : sequences_in(columns)) {
            check.observe(sequence);
            if (on_packet) {
                on_packet(id, sequence);
            }
        }
    });
    return check.faults(last);
}

Readings latency_readings(const Samples& seconds) {
    return {{"p50_ms", percentile(seconds, 0.5) * 1e3}, {"p99_ms", percentile(seconds, 0.99) * 1e3}};
}

Readings saturate(Rig& rig, double seconds, const SideWork& meanwhile, std::size_t links) {
    // Enough is in flight that no stage idles, but no backlog grows.
    constexpr double seconds_in_flight = 0.1;
    constexpr double polls_per_second = 200;
    const std::uint64_t least_in_flight = std::max<std::uint64_t>(2000 / links, 100);
    // The links all send alike, so one of them shows how far Redis has got.
    const std::span<Instrument> instruments = std::span(rig.instruments).first(links);
    const std::uint64_t before = instruments.front().sent();
    const std::uint64_t limit = before + most_packets(rig) / links;
    rig.clear();
    const double memory_before = std::stod(rig.redis_info("used_memory"));

    const CpuMeter meter(rig);
    const Instant start = Clock::now();
    std::atomic<bool> is_full = false;
    const auto is_flooding = [&] { return seconds_since(start) < seconds && !is_full; };
    auto side_work = meanwhile ? std::async(std::launch::async, meanwhile, is_flooding) : std::future<void>();
    do {
        const std::uint64_t arrived = std::max(rig.arrived(0), before);
        const double rate = static_cast<double>(arrived - before) / std::max(seconds_since(start), 0.01);
        const std::uint64_t goal =
            std::min(limit, arrived + std::max(least_in_flight, static_cast<std::uint64_t>(rate * seconds_in_flight)));
        const Instant next = Clock::now() + gateway::from_seconds(1 / polls_per_second);
        const std::uint64_t more = goal - std::min(goal, instruments.front().sent());
        for (Instrument& instrument : instruments) {
            instrument.send(more);
        }
        is_full = instruments.front().sent() == limit;
        sleep_until(next);
    } while (is_flooding());
    const Instant end = rig.drain();
    const std::uint64_t each = instruments.front().sent() - before;
    const std::uint64_t packets = each * links;
    const Readings cpu = meter.read(packets);
    if (side_work.valid()) {
        side_work.get();
    }
    const double memory = std::stod(rig.redis_info("used_memory")) - memory_before;

    Faults faults;
    for (std::size_t link = 0; link < links; ++link) {
        faults += audit(rig, link, instruments[link].sent() - each);
    }
    return rate_readings(rig, packets, faults, end - start) + cpu +
           Readings{{"redis_bytes", memory / static_cast<double>(packets)}};
}

Readings pace(Rig& rig, const Load& load, double seconds) {
    const auto wanted = static_cast<std::uint64_t>(std::llround(load.per_second * seconds));
    const std::uint64_t each = std::max<std::uint64_t>(std::min(wanted, most_packets(rig) / load.links), 1);
    rig.clear();

    // The middle link of each third.
    const std::size_t watched = std::min<std::size_t>(load.links, 3);
    std::vector<std::string> streams;
    std::vector<std::size_t> watch_index(load.links, watched);
    for (std::size_t index = 0; index < watched; ++index) {
        const std::size_t link = (2 * index + 1) * load.links / (2 * watched);
        streams.push_back(rig.values_stream(link));
        watch_index[link] = index;
    }
    std::vector<std::vector<Instant>> written(watched);
    for (std::vector<Instant>& times : written) {
        times.reserve(each);
    }
    ArrivalWatch watch(rig.url, streams);

    const CpuMeter meter(rig);
    const Instant start = Clock::now();
    send_paced(std::span(rig.instruments).first(load.links),
               {.per_second = load.per_second, .packets = each, .staggered = load.staggered}, start,
               [&](std::size_t link, std::uint64_t count) {
                   if (const std::size_t index = watch_index[link]; index < watched) {
                       written[index].resize(written[index].size() + count, Clock::now());
                   }
               });
    const Instant offered = Clock::now();
    const Instant end = rig.drain();
    const std::uint64_t packets = each * load.links;
    const Readings cpu = meter.read(packets);
    watch.stop();

    Faults faults;
    Samples delays;
    for (std::size_t link = 0; link < load.links; ++link) {
        const std::size_t index = watch_index[link];
        const std::uint64_t before = rig.instruments[link].sent() - each;
        faults += audit(rig, link, before, [&](StreamId id, std::uint64_t sequence) {
            const auto seen = index < watched ? watch.time_of(index, id) : std::nullopt;
            if (seen && sequence > before && sequence <= before + each) {
                delays.push_back(to_seconds(*seen - written[index][sequence - before - 1]));
            }
        });
    }
    return Readings{{"offered_per_s", static_cast<double>(packets) / to_seconds(offered - start)}} +
           rate_readings(rig, packets, faults, end - start) + latency_readings(delays) +
           Readings{{"lag_ms", to_seconds(end - offered) * 1e3}} + cpu;
}

double ceiling(Rig& rig, double seconds) {
    constexpr std::uint64_t packets_per_write = 200;
    const std::string pair = copy_requests(rig);
    std::string batch;
    for (std::uint64_t index = 0; index < packets_per_write; ++index) {
        batch += pair;
    }
    const std::uint64_t limit = most_packets(rig);
    rig.clear();
    const Wire wire = Wire::connect(rig.url.endpoint.port);
    wire.send(gateway::request({"AUTH", rig.url.password}) + gateway::request({"CLIENT", "REPLY", "OFF"}));
    wire.receive_through("\r\n");

    const Instant start = Clock::now();
    std::uint64_t sent = 0;
    do {
        throw_if_interrupted();
        wire.send(batch);
        sent += packets_per_write;
    } while (seconds_since(start) < seconds && sent < limit);
    wire.send(gateway::request({"CLIENT", "REPLY", "ON"}));
    wire.receive_through("\r\n");
    const double elapsed = seconds_since(start);

    const auto stored = static_cast<double>(rig.redis.call({"XLEN", copy_streams[1]}).integer());
    rig.redis.call({"DEL", copy_streams[0], copy_streams[1]});
    return stored / elapsed;
}

}  // namespace groundgate::bench
