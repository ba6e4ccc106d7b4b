#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <system_error>

#include "accessors/text.hpp"
#include "tools/bench/plot.hpp"
#include "tools/bench/report.hpp"
#include "tools/bench/suites.hpp"
#include "tools/cli/command_sender.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {
namespace {

constexpr std::size_t most_result_bytes = std::size_t{16} << 20;

class ToolSender final : public bench::Sender {
public:
    explicit ToolSender(const std::string& url) : place_(RedisOptions{.url = url}) {}

    void send(const gateway::CommandOrder& order, bool waits) override {
        if (waits) {
            sender_.send_and_wait(order, 1);
        } else {
            sender_.send(order, 1);
        }
    }
    void flush() override { sender_.flush(); }

private:
    RedisPlace place_;
    CommandSender sender_{place_, gateway::from_seconds(CmdOptions{}.timeout)};
};

std::vector<bench::Suite> chosen_suites(const std::vector<std::string>& names) {
    std::vector<std::string> known;
    std::vector<bench::Suite> chosen;
    for (const bench::Suite& suite : bench::all_suites()) {
        known.emplace_back(suite.name);
        if (names.empty() ? !suite.is_long : std::ranges::count(names, suite.name) > 0) {
            chosen.push_back(suite);
        }
    }
    for (const std::string& name : names) {
        if (std::ranges::count(known, name) == 0) {
            throw UsageError(fmt::format("there is no suite '{}'; there are {}", name, accessors::join(known, ", ")));
        }
    }
    return chosen;
}

/// A terminal has one line, redrawn. Anything else gets a line each time.
void show_progress(const std::string& activity) {
    if (::isatty(STDERR_FILENO) != 0) {
        std::fputs(fmt::format("\r{}\x1B[K", activity).c_str(), stderr);
    } else if (!activity.empty()) {
        complain(activity);
    }
}

bench::Settings settings_of(const BenchOptions& options, const std::vector<bench::Suite>& suites) {
    const bool runs_once = options.quick || (suites.size() == 1 && suites.front().name == "soak");
    return {.runs = options.runs > 0 ? options.runs : (runs_once ? 1 : 5),
            .seconds = options.seconds > 0 ? options.seconds : (options.quick ? 0.5 : 1),
            .soak_minutes = options.soak_minutes,
            .is_quick = options.quick,
            .version = GROUNDGATE_VERSION,
            .make_sender = [](const std::string& url) { return std::make_unique<ToolSender>(url); },
            .on_progress = show_progress};
}

bench::Results read_results(const std::string& path) {
    Input input(path);
    return bench::Results::from_json(input.read_all(most_result_bytes), input.name());
}

void print_sheets(const std::vector<bench::Sheet>& sheets) {
    for (const bench::Sheet& sheet : sheets) {
        print(fmt::format("{}{}\n{}", &sheet == sheets.data() ? "" : "\n", accessors::printable(sheet.title, 400),
                          format_table(sheet.cells, "  ")));
    }
}

/// Finds out before the work, and not after it, that a file cannot be written. What it holds is left alone.
void require_writable(const std::string& path) {
    if (!path.empty() && !(std::ofstream(path, std::ios::app))) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
}

void write_file(const std::string& path, const std::string& content) {
    if (!(std::ofstream(path) << content << std::flush)) {
        throw std::system_error(errno, std::generic_category(), "cannot write " + path);
    }
}

void deliver(const bench::Results& results, const BenchOptions& options) {
    options.json ? print(results.to_json() + "\n") : print_sheets(report(results));
    if (!options.output.empty()) {
        write_file(options.output, results.to_json() + "\n");
    }
}

/// What was measured before a failure is still delivered.
bench::Results measure(const BenchOptions& options) {
    const std::vector<bench::Suite> suites = chosen_suites(options.suites);
    if (!options.plot.empty() && std::ranges::count(suites, "telemetry", &bench::Suite::name) == 0) {
        throw UsageError("--plot needs the telemetry suite");
    }
    require_writable(options.output);
    require_writable(options.plot);
    bench::Results results;
    try {
        run_suites(suites, settings_of(options, suites), results);
    } catch (const std::exception&) {
        show_progress("");
        std::erase_if(results.tables, [](const bench::Table& table) { return table.rows.empty(); });
        if (!results.tables.empty()) {
            results.settings.member("unfinished") = true;
            deliver(results, options);
        }
        throw;
    }
    show_progress("");
    return results;
}

}  // namespace

int benchmark(const BenchOptions& options) {
    if (!options.compare.empty()) {
        print_sheets(compare(read_results(options.compare.at(0)), read_results(options.compare.at(1))));
        return 0;
    }
    const bench::Results results = options.show.empty() ? measure(options) : read_results(options.show);
    deliver(results, options);
    if (!options.plot.empty()) {
        write_file(options.plot, plot_ladder(results));
    }
    if (results.has_faults()) {
        complain("something was lost or repeated");
    }
    return results.has_faults() ? 1 : 0;
}

}  // namespace groundgate::tools
