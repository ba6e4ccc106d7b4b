#include "tools/bench/suites.hpp"

#include <sys/resource.h>

#include <array>

#include "tools/bench/rig.hpp"
#include "tools/bench/system.hpp"

namespace groundgate::bench {
namespace {

constexpr std::array suite_list{
    Suite{"telemetry", measure_telemetry},   Suite{"latest", measure_latest}, Suite{"packed", measure_packed},
    Suite{"flood", measure_flood},           Suite{"scale", measure_scale},   Suite{"commands", measure_commands},
    Suite{"links", measure_links},           Suite{"sizes", measure_sizes},   Suite{"large", measure_large},
    Suite{"replay", measure_replay},         Suite{"source", measure_source}, Suite{"cpu", measure_cpu},
    Suite{"operations", measure_operations}, Suite{"frames", measure_frames}, Suite{"history", measure_history, true},
    Suite{"soak", measure_soak, true},
};

accessors::Value describe_setup(const std::string& version) {
    Rig rig(ccsds_workload());
    accessors::Value machine = describe_machine(rig.scratch.path());
    machine.member("groundgate") = version;
    const std::string valkey = rig.redis_info("valkey_version");
    machine.member("redis") = valkey.empty() ? rig.redis_info("redis_version") : "Valkey " + valkey;
    return machine;
}

}  // namespace

void Run::announce(std::string_view subject, std::string_view condition) const {
    settings.on_progress(fmt::format("run {} of {}: {}: {}, {}", index + 1, settings.runs, suite, subject, condition));
}

Readings Run::record(Table& table, std::string_view subject, std::string_view condition,
                     const std::function<Readings()>& measure) const {
    announce(subject, condition);
    Readings readings = measure();
    table.add(subject, condition, readings);
    return readings;
}

std::span<const Suite> all_suites() {
    return suite_list;
}

void run_suites(const std::vector<Suite>& suites, const Settings& settings, Results& results) {
    catch_interrupts();
    // A thousand links take more descriptors than the usual soft limit.
    if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        ::setrlimit(RLIMIT_NOFILE, &limit);
    }
    results.machine = describe_setup(settings.version);
    results.settings =
        accessors::Object{{"runs", settings.runs}, {"seconds", settings.seconds}, {"quick", settings.is_quick}};
    for (std::size_t index = 0; index < settings.runs; ++index) {
        for (const Suite& suite : suites) {
            try {
                if (!suite.is_long || index + 1 == settings.runs) {
                    suite.measure({.settings = settings, .index = index, .suite = suite.name, .results = results});
                }
            } catch (const std::runtime_error& error) {
                throw std::runtime_error(fmt::format("{}: {}", suite.name, error.what()));
            }
        }
    }
}

Readings only(const Readings& readings, std::initializer_list<std::string_view> wanted) {
    Readings chosen;
    for (const std::string_view metric : wanted) {
        chosen.push_back({metric, value_of(readings, metric)});
    }
    return chosen;
}

}  // namespace groundgate::bench
