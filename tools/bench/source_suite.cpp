#include "tools/bench/arrivals.hpp"
#include "tools/bench/instrument.hpp"
#include "tools/bench/simulator_process.hpp"
#include "tools/bench/suites.hpp"

namespace groundgate::bench {
namespace {

using namespace std::chrono_literals;

Readings rates(std::uint64_t packets, double bytes_each, Instant start) {
    const double rate = static_cast<double>(packets) / seconds_since(start);
    return {{"packets_per_s", rate}, {"megabytes_per_s", rate * bytes_each / 1e6}};
}

Readings drain_simulator(double seconds) {
    const SimulatorProcess simulator(false);
    const Wire wire = Wire::connect(simulator.inst_port());
    SequenceCheck check;
    const Instant start = Clock::now();
    // START_STREAM, with CCSDS packets at the highest rate.
    wire.send(*accessors::from_hex("10C8 C000 0009 00C8 FFFFFFFF 00000001"));
    do {
        check.observe(wire.receive(), ccsds_layout);
    } while (seconds_since(start) < seconds);
    return rates(check.last(), ccsds_layout.size, start) + check.faults(check.last()).readings();
}

Readings drain_instrument(const Workload& workload, double seconds) {
    const Wire listener = Wire::listen();
    const Wire sink = Wire::connect(listener.port());
    Instrument instrument(listener.accept(), workload);
    const auto packets_per_write = static_cast<std::uint64_t>(65536 / workload.mean_bytes()) + 1;
    const Instant start = Clock::now();
    auto sending = std::async(std::launch::async, [&] {
        do {
            instrument.send(packets_per_write);
        } while (seconds_since(start) < seconds);
    });
    while (sending.wait_for(0s) != std::future_status::ready || sink.is_readable()) {
        if (sink.is_readable(1ms)) {
            sink.receive();
        }
    }
    sending.get();
    return rates(instrument.sent(), workload.mean_bytes(), start);
}

}  // namespace

void measure_source(const Run& run) {
    Table& table = run.results.table("source", "The senders alone over TCP, with no gateway");
    const double seconds = run.settings.seconds / 4;
    run.record(table, "groundgate sim", "ccsds", [&] { return drain_simulator(seconds); });
    for (const Workload& workload :
         {ccsds_workload(), json_workload(), wide_workload(), bulk_workload("64 KiB", {65536})}) {
        run.record(table, "bench", workload.name, [&] { return drain_instrument(workload, seconds); });
    }
}

}  // namespace groundgate::bench
