#include <limits>

#include "accessors/json_document.hpp"
#include "gateway/commanding/command.hpp"
#include "tools/bench/suites.hpp"
#include "tools/bench/system.hpp"
#include "tools/bench/trials.hpp"

namespace groundgate::bench {
namespace {

constexpr std::size_t sample_count = 20;

/// The last quarter over the second. The first is left out, since the streams are still filling.
double growth(const Samples& megabytes) {
    constexpr std::ptrdiff_t quarter = sample_count / 4;
    return median({megabytes.end() - quarter, megabytes.end()}) /
           median({megabytes.begin() + quarter, megabytes.begin() + 2 * quarter});
}

/// The streams are trimmed as usual, so the raw one is checked as it grows.
class Follower {
public:
    explicit Follower(Rig& rig) : rig_(rig) {}

    const SequenceCheck& check() const { return check_; }

    void catch_up() {
        rig_.gateway->require_running();
        read_entries(
            rig_.redis, rig_.raw_stream(0), "buffer", position_,
            [this](gateway::StreamId, std::string_view packet) { check_.observe(ccsds_layout.sequence_of(packet)); });
    }

private:
    Rig& rig_;
    SequenceCheck check_;
    gateway::StreamId position_;
};

/// COMMANDS climbs from 0 to 292 in every 2,048 packets, so it goes through yellow and red and back each time.
constexpr std::string_view soak_limits = R"(
SELECT_TELEMETRY <%= target_name %> TIMED
  SELECT_ITEM COMMANDS
    LIMITS DEFAULT 1 ENABLED -2 -1 250 280
)";
constexpr std::uint64_t packets_to_first_alarm = 2048;
constexpr std::string_view soak_operations = R"(ALARM_IF_SILENT T0 TIMED 5
SELECT_COMMAND T0 PING
  ACCEPTED_IF "T0 TIMED SEQ increases" 5
  COMPLETED_IF "T0 TIMED COMMANDS > 200" 5
)";

/// Does what an operator would, so that commands and alarms come and go.
class Operator {
public:
    Operator(Rig& rig, const Settings& settings) : rig_(rig), sender_(settings.make_sender(rig.server.url())) {}

    /// Sends a command, if it is a tenth of a second since the last.
    void command() {
        if (seconds_since(last_) < 0.1) {
            return;
        }
        last_ = Clock::now();
        gateway::CommandOrder order{.request = {.target_name = Rig::target(0), .command_name = "PING"}};
        sender_->send(order, true);
        rig_.instruments.front().wire().receive();
    }

    void acknowledge_alarm() const { ask({"alarms", "ack", Rig::target(0), "TIMED", "COMMANDS"}); }

    /// Shows that verification and compaction have been at work.
    Readings readings() const {
        const accessors::Value answer = accessors::parse_json_or_throw(ask({"status", "--json"}), "the status");
        const accessors::Value& status = answer["gateways"].elements().at(0);
        return {{"verified", static_cast<double>(status["verified"]["completed"].integer())},
                {"archive_mb", static_cast<double>(status["archive"]["bytes"].integer()) / 1e6}};
    }

private:
    std::string ask(std::vector<std::string> arguments) const {
        arguments.insert(arguments.end(), {"--data-dir", rig_.data_directory()});
        Child tool(rig_.scratch, std::move(arguments));
        tool.finish();
        return tool.output();
    }

    Rig& rig_;
    std::unique_ptr<Sender> sender_;
    Instant last_ = Clock::now();
};

double measure_ceiling(double seconds) {
    Rig rig(ccsds_workload());
    saturate(rig, seconds / 10);
    return ceiling(rig, seconds);
}

}  // namespace

void measure_soak(const Run& run) {
    Table& table = run.results.table(
        "soak", "56-byte packets at half the rate of Redis alone, with alarms, verified commands and compaction");
    run.announce("Redis alone", "measuring");
    const double redis_alone = measure_ceiling(run.settings.seconds);
    const double seconds = run.settings.soak_minutes * 60;
    const Pace pace{.per_second = redis_alone / 2, .packets = static_cast<std::uint64_t>(redis_alone / 2 * seconds)};
    if (pace.packets >= std::numeric_limits<std::uint32_t>::max()) {
        throw std::runtime_error("that many packets cannot be numbered in 32 bits; give fewer --soak-minutes");
    }

    Workload workload = ccsds_workload();
    workload.definitions += soak_limits;
    Rig rig(std::move(workload), {.trims = true, .operations = std::string(soak_operations)});
    Operator person(rig, run.settings);
    Follower follower(rig);
    const CpuMeter meter(rig);
    const Instant start = Clock::now();
    Samples gateway_sizes;
    Samples redis_sizes;
    auto sending = std::async(std::launch::async,
                              [&] { send_paced(rig.instruments, pace, start, [](std::size_t, std::uint64_t) {}); });
    try {
        for (std::size_t sample = 1; sample <= sample_count; ++sample) {
            const double due = seconds * static_cast<double>(sample) / sample_count;
            run.record(table, "memory", fmt::format("at {:.4g} s", due), [&] {
                while (seconds_since(start) < due) {
                    follower.catch_up();
                    person.command();
                    sleep_for(0.02);
                }
                if (rig.arrived(0) > packets_to_first_alarm) {
                    person.acknowledge_alarm();
                }
                return Readings{{"gateway_mb", gateway_sizes.emplace_back(resident_megabytes(rig.gateway->pid()))},
                                {"redis_mb", redis_sizes.emplace_back(resident_megabytes(rig.redis_pid()))},
                                {"redis_data_mb", std::stod(rig.redis_info("used_memory")) / 1e6}};
            });
        }
    } catch (const std::exception&) {
        rig.gateway.reset();  // This ends the sending.
        throw;
    }
    sending.get();

    const Instant offered = Clock::now();
    const std::uint64_t sent = rig.instruments.front().sent();
    for (bool moves = true; moves && follower.check().last() < sent;) {
        moves = wait_until([&, last = follower.check().last()] {
            follower.catch_up();
            return follower.check().last() > last;
        });
    }
    const Faults faults = follower.check().faults(sent);
    run.results
        .table("soak summary", "Growth is the last quarter's memory over the second's. Redis also serves a reader")
        .add("ccsds", fmt::format("{:g} minutes", run.settings.soak_minutes),
             Readings{{"ceiling_per_s", redis_alone},
                      {"packets_per_s", static_cast<double>(sent - faults.lost) / seconds_since(start)},
                      {"lag_ms", seconds_since(offered) * 1e3},
                      {"gateway_growth", growth(gateway_sizes)},
                      {"redis_growth", growth(redis_sizes)}} +
                 faults.readings() + person.readings() + only(meter.read(sent), {"gateway_percent", "redis_percent"}));
}

}  // namespace groundgate::bench
