#include <algorithm>
#include <cmath>

#include "tools/bench/report.hpp"
#include "tools/bench/suites.hpp"
#include "tools/bench/trials.hpp"

namespace groundgate::bench {
namespace {

using targets::Publish;

/// Lets the gateway's buffers grow to their working size.
void warm_up(Rig& rig, const Run& run) {
    const Readings readings = saturate(rig, std::min(run.settings.seconds / 10, 0.1));
    if (value_of(readings, "lost") > 0 || value_of(readings, "repeated") > 0) {
        throw std::runtime_error("packets were lost or repeated while warming up");
    }
}

Readings ladder_readings(const Readings& readings) {
    return only(readings, {"packets_per_s", "lost", "repeated", "p50_ms", "p99_ms", "gateway_percent", "redis_percent",
                           "gateway_us", "redis_us"});
}

void climb_ladder(const Run& run, Table& table, Workload workload) {
    const double seconds = run.settings.seconds;
    Rig rig(std::move(workload));
    const std::string& name = rig.workload.name;
    run.announce(name, "saturated");
    warm_up(rig, run);
    const Readings most = saturate(rig, seconds);
    const double most_rate = value_of(most, "packets_per_s");
    const double redis_alone = ceiling(rig, seconds);

    // Nearer to saturation than this, latency tells only how long the trial was.
    constexpr double highest_share = 0.9;
    for (const double rate : run.settings.is_quick ? Samples{100, 10'000} : Samples{100, 1000, 10'000, 50'000}) {
        if (rate < highest_share * most_rate) {
            run.record(table, name, format_number(rate) + " Hz",
                       [&] { return ladder_readings(pace(rig, {.per_second = rate}, seconds)); });
        }
    }
    table.add(
        name, "saturated",
        ladder_readings(most) + Readings{{"over_redis", value_of(most, "gateway_us") / value_of(most, "redis_us")},
                                         {"ceiling_per_s", redis_alone},
                                         {"of_ceiling", most_rate / redis_alone}});
}

void compare_with_all(const Run& run, Table& table, Publish other) {
    Readings all;
    for (const Publish publish : {Publish::all, other}) {
        all = run.record(table, flag_of(publish), "saturated", [&] {
            Rig rig(ccsds_workload(), {.publish = publish});
            warm_up(rig, run);
            const Readings own = saturate(rig, run.settings.seconds);
            const auto over_all = [&](std::string_view metric) {
                return value_of(own, metric) / value_of(all, metric);
            };
            return only(own, {"packets_per_s", "lost", "repeated", "gateway_percent", "redis_percent", "bench_percent",
                              "gateway_us"}) +
                   Readings{{"over_all", over_all("packets_per_s")}} +
                   (other == Publish::packed
                        ? only(own, {"redis_bytes"}) + Readings{{"memory_of_all", over_all("redis_bytes")}}
                        : Readings());
        });
    }
}

void climb_links_ladder(const Run& run, Table& table, Rig& rig) {
    const std::size_t links = rig.instruments.size();
    const std::string_view mode = rig.options.publish == Publish::packed ? ", packed" : "";
    for (const bool staggered : {false, true}) {
        for (const double rate : run.settings.is_quick ? Samples{200, 1000} : Samples{200, 400, 600, 800, 1000}) {
            run.record(table, fmt::format("{}{}", staggered ? "staggered" : "in step", mode),
                       format_number(rate) + " Hz each", [&] {
                           return only(pace(rig, {.per_second = rate, .links = links, .staggered = staggered},
                                            run.settings.seconds),
                                       {"offered_per_s", "packets_per_s", "lost", "repeated", "p50_ms", "p99_ms",
                                        "lag_ms", "gateway_percent", "redis_percent", "bench_percent"});
                       });
        }
    }
}

}  // namespace

void measure_telemetry(const Run& run) {
    Table& table = run.results.table("telemetry", "One link, from 100 Hz to saturation");
    climb_ladder(run, table, ccsds_workload());
    climb_ladder(run, table, mixed_workload());
    climb_ladder(run, table, json_workload());
    climb_ladder(run, table, wide_workload());
}

void measure_latest(const Run& run) {
    compare_with_all(run, run.results.table("latest", "56-byte packets, with streams and with current values only"),
                     Publish::latest);
}

void measure_packed(const Run& run) {
    compare_with_all(run, run.results.table("packed", "56-byte packets, in COSMOS's streams and in a packed one"),
                     Publish::packed);
}

void measure_scale(const Run& run) {
    struct Size {
        std::string_view name;
        std::size_t idle_links;
        std::size_t types;
    };
    Table& table = run.results.table("scale", "One busy link and packet type, beside many that are silent");
    std::vector<double> with_one;
    for (const Size& size :
         {Size{"one link, one type", 0, 1}, Size{"1,000 idle links", 1000, 1}, Size{"2,000 packet types", 0, 2000}}) {
        run.announce(size.name, "starting");
        Rig rig(ccsds_workload(size.types - 1), {.links = 1 + size.idle_links});
        warm_up(rig, run);
        // Work that is done for each batch shows at a low rate, and hides at a high one.
        for (const std::size_t load : {0, 1}) {
            run.record(table, size.name, load == 0 ? "1,000 Hz" : "saturated", [&] {
                const Readings readings = load == 0 ? pace(rig, {.per_second = 1000}, run.settings.seconds)
                                                    : saturate(rig, run.settings.seconds);
                const double cost = value_of(readings, "gateway_us");
                with_one.resize(std::max(with_one.size(), load + 1), cost);
                return only(readings, {"packets_per_s", "lost", "repeated", "redis_us", "gateway_us"}) +
                       Readings{{"over_one", cost / with_one[load]}};
            });
        }
    }
}

void measure_links(const Run& run) {
    constexpr std::size_t links = 200;
    Table& table = run.results.table("links", "200 links, each with a target of its own");
    for (const Publish publish : {Publish::all, Publish::packed}) {
        Rig rig(ccsds_workload(), {.links = links, .publish = publish});
        climb_links_ladder(run, table, rig);
        run.record(table, publish == Publish::packed ? "in turn, packed" : "in turn", "saturated", [&] {
            const double one_link = value_of(saturate(rig, run.settings.seconds), "packets_per_s");
            const Readings all_links = saturate(rig, run.settings.seconds, {}, links);
            return only(all_links,
                        {"packets_per_s", "lost", "repeated", "gateway_percent", "redis_percent", "bench_percent"}) +
                   Readings{{"of_one_link", value_of(all_links, "packets_per_s") / one_link}};
        });
    }
}

void measure_sizes(const Run& run) {
    Table& table = run.results.table("sizes", "Large packets, whose payload is stored but not decoded");
    for (const Workload& workload :
         {bulk_workload("64 KiB", {65536}), bulk_workload("64 B to 64 KiB", {64, 16384, 256, 4096, 65536, 1024})}) {
        Rig rig(workload);
        for (const double megabytes : run.settings.is_quick ? Samples{100, 600} : Samples{100, 200, 400, 600}) {
            run.record(table, workload.name, format_number(megabytes) + " MB/s", [&] {
                return only(pace(rig, {.per_second = megabytes * 1e6 / workload.mean_bytes()}, run.settings.seconds),
                            {"megabytes_per_s", "offered_per_s", "packets_per_s", "lost", "repeated", "p50_ms",
                             "p99_ms", "lag_ms", "gateway_percent", "redis_percent"});
            });
        }
    }
}

void measure_replay(const Run& run) {
    Table& table = run.results.table("replay", "From the journal into Redis, from the program's start to its end");
    run.record(table, "ccsds", "--speed 0", [&] {
        // Many more would be trimmed before they could be checked.
        const auto packets = static_cast<std::uint64_t>(100'000 * std::min(run.settings.seconds, 1.5));
        Rig rig(ccsds_workload());
        Instrument& instrument = rig.instruments.front();
        instrument.send(packets - instrument.sent());
        rig.drain();
        rig.clear();

        const Instant start = Clock::now();
        const double cpu =
            Child(rig.scratch, {"replay", "--speed", "0", "--data-dir", rig.data_directory()}, rig.server.url())
                .finish();
        const double elapsed = seconds_since(start);
        const gateway::Keys keys("REPLAY");
        const Faults faults =
            audit(rig.redis, keys.raw_stream(targets::PacketKind::telemetry, Rig::target(0), "TIMED"),
                  keys.decoded_stream(targets::PacketKind::telemetry, Rig::target(0), "TIMED"), 0, packets);
        const auto count = static_cast<double>(packets);
        return Readings{{"packets", count}, {"packets_per_s", count / elapsed}, {"replay_us", cpu * 1e6 / count}} +
               faults.readings();
    });
}

}  // namespace groundgate::bench
