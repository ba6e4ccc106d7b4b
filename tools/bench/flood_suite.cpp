// What a flood on one link costs the housekeeping of another.

#include "tools/bench/suites.hpp"
#include "tools/bench/trials.hpp"

namespace groundgate::bench {
namespace {

using targets::Publish;

/// Sends on the first link, on a thread of its own, as fast as the gateway reads. That is faster than Redis takes it.
class Flood {
public:
    explicit Flood(Rig& rig)
        : thread_(std::async(std::launch::async, [this, &instrument = rig.instruments.front()] {
              while (!is_over_) {
                  instrument.send(1000);
              }
          })) {}
    Flood(const Flood&) = delete;
    Flood& operator=(const Flood&) = delete;
    ~Flood() { is_over_ = true; }

private:
    std::atomic<bool> is_over_ = false;
    std::future<void> thread_;
};

/// Has Redis tell of each write to a key, so that waiting for one costs neither of them anything.
Wire watch_key(Rig& rig, const std::string& key) {
    Wire wire = Wire::connect(rig.url.endpoint.port);
    wire.send(gateway::request({"AUTH", rig.url.password}) + gateway::request({"SUBSCRIBE", "__keyspace@0__:" + key}));
    wire.receive_through(":1\r\n");
    return wire;
}

/// Sends at 10 Hz on the second link. Latency is until Redis has told of the packet's current values, and of its entry.
Readings time_housekeeping(Rig& rig, double seconds) {
    constexpr double period = 0.1;
    rig.redis.call({"CONFIG", "SET", "notify-keyspace-events", "Kht"});
    const Wire values = watch_key(rig, rig.keys.current_values(Rig::target(1)));
    const Wire entries = watch_key(rig, rig.values_stream(1));
    Instrument& instrument = rig.instruments.back();
    const std::uint64_t before = instrument.sent();
    const std::uint64_t flood_before = rig.arrived(0);
    rig.redis.call({"DEL", rig.raw_stream(1), rig.values_stream(1)});

    Samples to_values;
    Samples to_entry;
    const Instant start = Clock::now();
    do {
        sleep_until(start + gateway::from_seconds(period * static_cast<double>(to_values.size() + 1)));
        const Instant sent_at = Clock::now();
        instrument.send(1);
        values.receive_through("hset\r\n");
        to_values.push_back(seconds_since(sent_at));
        entries.receive_through("xadd\r\n");
        to_entry.push_back(seconds_since(sent_at));
    } while (seconds_since(start) < seconds);
    const double flood_rate = static_cast<double>(rig.arrived(0) - flood_before) / seconds_since(start);
    return Readings{{"packets_per_s", flood_rate}} + audit(rig, 1, before).readings() + latency_readings(to_values) +
           Readings{{"entry_p99_ms", percentile(to_entry, 0.99) * 1e3}};
}

}  // namespace

void measure_flood(const Run& run) {
    Table& table =
        run.results.table("flood", "A 10 Hz link's latency to its current values, and to its stream's entry");
    const double seconds = 10 * run.settings.seconds;
    for (const Publish publish : {Publish::all, Publish::packed}) {
        Rig rig(ccsds_workload(), {.links = 2, .publish = publish, .trims = true});
        const double alone = value_of(
            run.record(table, flag_of(publish), "alone", [&] { return time_housekeeping(rig, seconds); }), "p99_ms");
        run.record(table, flag_of(publish), "beside a flood", [&] {
            const Flood flood(rig);
            const Readings readings = time_housekeeping(rig, seconds);
            return readings + Readings{{"over_alone", value_of(readings, "p99_ms") / alone}};
        });
    }
}

}  // namespace groundgate::bench
