#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tools/bench/results.hpp"

namespace groundgate::gateway {
struct CommandOrder;
}

namespace groundgate::bench {

/// Sends commands as `cmd` does. Failures throw std::runtime_error.
class Sender {
public:
    virtual ~Sender() = default;

    virtual void send(const gateway::CommandOrder& order, bool waits) = 0;
    virtual void flush() = 0;
};

struct Settings {
    std::size_t runs;
    double seconds;  ///< Of each timed part.
    double soak_minutes;
    bool is_quick;  ///< Fewer rungs, and no long bursts.
    std::string version;
    std::function<std::unique_ptr<Sender>(const std::string& redis_url)> make_sender;
    std::function<void(const std::string& activity)> on_progress;
};

/// One run of a suite.
struct Run {
    const Settings& settings;
    std::size_t index;
    std::string_view suite;
    Results& results;

    void announce(std::string_view subject, std::string_view condition) const;
    /// Announces a row, and adds what `measure` returns to it.
    Readings record(Table& table, std::string_view subject, std::string_view condition,
                    const std::function<Readings()>& measure) const;
};

struct Suite {
    std::string_view name;
    void (*measure)(const Run&);
    bool is_long = false;  ///< It is called once, and only if it is named.
};
std::span<const Suite> all_suites();

/// Each run goes through all the suites, so that a slow spell of the machine spoils one run of many figures, and not
/// all runs of one. What was measured is in `results` even if this throws std::runtime_error.
void run_suites(const std::vector<Suite>& suites, const Settings& settings, Results& results);

/// Only these of the readings.
Readings only(const Readings& readings, std::initializer_list<std::string_view> wanted);

void measure_telemetry(const Run& run);
void measure_latest(const Run& run);
void measure_packed(const Run& run);
void measure_flood(const Run& run);
void measure_scale(const Run& run);
void measure_links(const Run& run);
void measure_sizes(const Run& run);
void measure_large(const Run& run);
void measure_replay(const Run& run);
void measure_commands(const Run& run);
void measure_operations(const Run& run);
void measure_history(const Run& run);
void measure_source(const Run& run);
void measure_cpu(const Run& run);
void measure_frames(const Run& run);
void measure_soak(const Run& run);

}  // namespace groundgate::bench
