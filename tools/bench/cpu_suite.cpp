#include <algorithm>

#include "tools/bench/simulator_process.hpp"
#include "tools/bench/suites.hpp"
#include "tools/bench/system.hpp"
#include "tools/bench/trials.hpp"

namespace groundgate::bench {
namespace {

/// Takes a gateway through its states, with the simulator in stepped mode.
class Profile {
public:
    explicit Profile(const Run& run)
        : run_(run),
          table_(run.results.table("cpu", "The gateway by state and thread. Stepped, the simulator sends 1,000 Hz")),
          rig_(ccsds_workload(), {.simulator_port = simulator_.inst_port()}),
          steps_(Wire::connect(simulator_.step_port())) {}

    void take() {
        rest("idle");
        tell({"link", "connect", "T0_INT"});
        if (!wait_until([this] { return rig_.gateway->output().find("T0_INT: connected") != std::string::npos; })) {
            throw std::runtime_error("the gateway did not connect to the simulator");
        }
        rest("connected");
        {
            Child reader(rig_.scratch, {"tlm", "T0", "TIMED", "--follow", "--json"}, rig_.server.url());
            tell({"cmd", "T0 START_STREAM with RATE 1000"});
            rest("subscribed");
            for (const int milliseconds : {3, 10, 20}) {
                step_every(milliseconds);
            }
            reader.require_running();
        }
        tell({"link", "disconnect", "T0_INT"});
        rest("idle again");
    }

private:
    void tell(const std::vector<std::string>& arguments) { Child(rig_.scratch, arguments, rig_.server.url()).finish(); }

    void rest(const std::string& state) {
        run_.announce(state, "settling");
        // The journal's sync and the links' status follow the last activity by a second.
        sleep_for(std::min(run_.settings.seconds * 2.5, 1.3));
        observe(state, [this] { sleep_for(run_.settings.seconds); }, [] { return Readings(); });
    }

    void step_every(int milliseconds) {
        const std::uint64_t before = sent_;
        const auto step = [&] {
            const Instant start = Clock::now();
            Instant next = start;
            do {
                steps_.send(fmt::format("step({})\n", milliseconds / 1000.0));
                const auto reply = accessors::parse_json_or_throw(steps_.receive_through("\n"), "the step's reply");
                sent_ += reply["INST"]["sent"]["THROUGHPUT_STATUS"].integer();
                sleep_until(next += std::chrono::milliseconds(milliseconds));
            } while (seconds_since(start) < run_.settings.seconds);
        };
        observe(fmt::format("stepping at {} ms", milliseconds), step, [&] {
            wait_until([&] { return rig_.arrived(0) >= sent_ - before; });
            const Faults faults = audit(rig_.redis, rig_.raw_stream(0), rig_.decoded_stream(0), before, sent_);
            rig_.redis.call({"DEL", rig_.raw_stream(0), rig_.decoded_stream(0)});
            return Readings{{"packets", static_cast<double>(sent_ - before)}} + faults.readings();
        });
    }

    void observe(const std::string& state, const std::function<void()>& activity,
                 const std::function<Readings()>& check) {
        run_.announce(state, "measuring");
        rig_.gateway->require_running();
        const pid_t process = rig_.gateway->pid();
        std::map<pid_t, ThreadUsage> before = thread_usage(process);
        const double cpu_before = cpu_seconds(process);
        const Instant start = Clock::now();
        activity();
        std::map<pid_t, ThreadUsage> threads = thread_usage(process);
        ThreadUsage all{.cpu_seconds = cpu_seconds(process) - cpu_before};
        const double elapsed = seconds_since(start);

        const auto readings = [elapsed](const ThreadUsage& used) {
            return Readings{{"cpu_percent", used.cpu_seconds / elapsed * 100},
                            {"wakeups_per_s", used.wakeups / elapsed}};
        };
        for (auto& [thread, used] : threads) {
            used = {used.cpu_seconds - before[thread].cpu_seconds, used.wakeups - before[thread].wakeups};
            all.wakeups += used.wakeups;
        }
        table_.add(state, "all threads",
                   readings(all) + Readings{{"gateway_mb", resident_megabytes(process)}} + check());
        table_.add(state, "event loop", readings(threads[process]));
        threads.erase(process);
        int worker = 0;
        for (const auto& [thread, used] : threads) {
            table_.add(state, fmt::format("worker {}", ++worker), readings(used));
        }
    }

    const Run& run_;
    Table& table_;
    SimulatorProcess simulator_{true};
    Rig rig_;
    Wire steps_;
    std::uint64_t sent_ = 0;
};

}  // namespace

void measure_cpu(const Run& run) {
    Profile(run).take();
}

}  // namespace groundgate::bench
