// How soon an interlock acts, and what conditions cost the packets that they are not about.

#include <fmt/format.h>

#include "gateway/commanding/command.hpp"
#include "tools/bench/rig.hpp"
#include "tools/bench/suites.hpp"
#include "tools/bench/trials.hpp"

namespace groundgate::bench {
namespace {

/// A CCSDS packet with one byte of data, which has limits.
std::string guarded_packet(std::string_view name, std::size_t apid) {
    return fmt::format(R"(
TELEMETRY <%= target_name %> {} BIG_ENDIAN
  ID_ITEM APID 5 11 UINT {}
  ITEM TEMP 48 8 UINT
    LIMITS DEFAULT 1 ENABLED 1 2 70 80
)",
                       name, apid);
}

gateway::CommandOrder plain_order(std::string target, std::string command) {
    gateway::CommandOrder order;
    order.request.target_name = std::move(target);
    order.request.command_name = std::move(command);
    order.username = "bench";
    return order;
}

/// Trips an interlock on the second link, so that the first is free for a flood.
class Tripper {
public:
    explicit Tripper(const Settings& settings)
        : rig_(workload(), {.links = 2, .operations = R"(ON_LIMIT T1 TRIP TEMP RED_HIGH "T1 PING")"}),
          sender_(settings.make_sender(rig_.server.url())) {}

    Rig& rig() { return rig_; }

    /// Returns when the packet was written, and when the command came back.
    std::pair<Instant, Instant> trip() {
        const Wire& wire = rig_.instruments.back().wire();
        wire.send(packet_with(20));
        sleep_for(0.002);
        const Instant start = Clock::now();
        wire.send(packet_with(90));
        wire.receive();
        const Instant end = Clock::now();
        sleep_for(0.002);
        return {start, end};
    }

    double time_ack() {
        const Instant start = Clock::now();
        sender_->send(plain_order("T1", "PING"), true);
        const double seconds = seconds_since(start);
        rig_.instruments.back().wire().receive();
        return seconds;
    }

private:
    static Workload workload() {
        Workload traffic = ccsds_workload();
        traffic.definitions += guarded_packet("TRIP", 1);
        return traffic;
    }

    static accessors::Bytes packet_with(char temperature) { return {'\x08', 1, '\xC0', 0, 0, 0, temperature}; }

    Rig rig_;
    std::unique_ptr<Sender> sender_;
};

void measure_quiet_interlock(const Run& run, Tripper& tripper, Table& table) {
    Rig& rig = tripper.rig();
    run.announce("interlock", "quiet");
    const std::string stream = rig.keys.raw_stream(targets::PacketKind::telemetry, "T1", "TRIP");
    ArrivalWatch reader(rig.url, {stream});
    std::vector<std::pair<Instant, Instant>> trips;
    for (const Instant start = Clock::now(); trips.empty() || seconds_since(start) < run.settings.seconds;) {
        trips.push_back(tripper.trip());
    }
    wait_until([&] { return std::cmp_equal(rig.redis.call({"XLEN", stream}).integer(), 2 * trips.size()); });
    reader.stop();

    Samples to_wire;
    Samples to_reader;
    double firsts = 0;
    gateway::StreamId last;
    read_entries(rig.redis, stream, "buffer", last, [&](gateway::StreamId id, std::string_view packet) {
        const std::optional<Instant> read_at = reader.time_of(0, id);
        if (packet.back() == 90 && read_at) {
            const auto [sent_at, commanded_at] = trips.at(to_wire.size());
            to_wire.push_back(gateway::to_seconds(commanded_at - sent_at));
            to_reader.push_back(gateway::to_seconds(*read_at - sent_at));
            firsts += commanded_at < *read_at ? 1 : 0;
        }
    });
    table.add(
        "quiet", "the interlock's command is on the wire",
        latency_readings(to_wire) + Readings{{"first_percent", 100 * firsts / static_cast<double>(trips.size())}});
    table.add("quiet", "the packet reaches a reader of Redis", latency_readings(to_reader));
}

void measure_interlock(const Run& run) {
    Table& table = run.results.table("interlock", "From a red packet being written, or a command being asked for");
    Tripper tripper(run.settings);
    measure_quiet_interlock(run, tripper, table);
    run.announce("interlock", "saturated");
    Samples to_wire;
    Samples to_ack;
    const Readings flood = saturate(tripper.rig(), run.settings.seconds, [&](const std::function<bool()>& is_flooding) {
        do {
            const auto [sent_at, commanded_at] = tripper.trip();
            to_wire.push_back(gateway::to_seconds(commanded_at - sent_at));
            to_ack.push_back(tripper.time_ack());
        } while (is_flooding());
    });
    table.add("saturated", "the interlock's command is on the wire",
              latency_readings(to_wire) + only(flood, {"packets_per_s", "lost", "repeated"}));
    table.add("saturated", "a command has its ack", latency_readings(to_ack));
}

/// Five conditions on each of 2,000 other packet types: an interlock, a silence, and three verifiers that are open.
void measure_conditions(const Run& run) {
    constexpr std::size_t other_types = 2000;
    constexpr std::size_t turns = 5;
    Table& table =
        run.results.table("conditions", "With 10,000 conditions on other packets, beside the same with none");
    Workload traffic = ccsds_workload();
    std::string operations;
    for (std::size_t number = 0; number < other_types; ++number) {
        traffic.definitions += guarded_packet(fmt::format("P{}", number), 1);
        traffic.definitions += fmt::format(R"(  ID_ITEM SUBTYPE 112 16 UINT {0}
COMMAND <%= target_name %> C{0} BIG_ENDIAN
  DISABLE_MESSAGES
  APPEND_ID_PARAMETER OPCODE 16 UINT {0} {0} {0}
)",
                                           number);
        operations += fmt::format(R"(ON_LIMIT T0 P{0} TEMP RED "T0 PING"
ALARM_IF_SILENT T0 P{0} 86400
SELECT_COMMAND T0 C{0}
  ACCEPTED_IF "T0 P{0} TEMP increases" 86400
  COMPLETED_IF "T0 P{0} TEMP == 30" 86400
  FAILED_IF "T0 P{0} TEMP > 50"
)",
                                  number);
    }
    for (const targets::Publish publish : {targets::Publish::all, targets::Publish::latest}) {
        run.record(table, flag_of(publish), "saturated", [&] {
            Rig plain(traffic, {.publish = publish});
            Rig watched(traffic, {.publish = publish, .operations = operations});
            for (Rig* rig : {&plain, &watched}) {
                const std::unique_ptr<Sender> sender = run.settings.make_sender(rig->server.url());
                for (std::size_t number = 0; number < other_types; ++number) {
                    sender->send(plain_order("T0", fmt::format("C{}", number)), number + 1 == other_types);
                }
            }
            // In short turns, since the machine's speed drifts by more than the difference.
            Samples costs;
            Samples ratios;
            Readings faults{{"lost", 0}, {"repeated", 0}};
            for (std::size_t turn = 0; turn < turns; ++turn) {
                const Readings without = saturate(plain, run.settings.seconds / 2);
                const Readings with = saturate(watched, run.settings.seconds / 2);
                costs.push_back(value_of(with, "gateway_us"));
                ratios.push_back(costs.back() / value_of(without, "gateway_us"));
                for (Reading& fault : faults) {
                    fault.value += value_of(with, fault.metric) + value_of(without, fault.metric);
                }
            }
            return Readings{{"gateway_us", median(costs)}, {"over_none", median(ratios)}} + faults;
        });
    }
}

}  // namespace

void measure_operations(const Run& run) {
    measure_interlock(run);
    measure_conditions(run);
}

}  // namespace groundgate::bench
