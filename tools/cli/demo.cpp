#include <unistd.h>

#include <optional>

#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/http/console_files.hpp"
#include "gateway/io/log.hpp"
#include "gateway/redis/slot_connection.hpp"
#include "tools/cli/redis_options.hpp"
#include "tools/cli/run.hpp"
#include "tools/demo/plugin_files.hpp"
#include "tools/importing/plain_plugin.hpp"
#include "tools/simulator/modem.hpp"
#include "tools/simulator/simulator.hpp"

namespace groundgate::tools {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void write_plugin(const fs::path& folder, const std::vector<PluginFile>& files) {
    for (const PluginFile& file : files) {
        importing::write_file(folder / file.path, file.content);
    }
}

std::string suggestions(const RunOptions& options, const std::string& url) {
    const fs::path own = fs::read_symlink("/proc/self/exe");
    const std::string from_here = own.lexically_relative(fs::current_path()).string();
    const std::string program = from_here.starts_with("..") ? own.string() : "./" + from_here;
    std::string place = options.redis.data_directory.empty() ? "" : " --data-dir " + options.redis.data_directory;
    if (!options.redis.url.empty() && parse_url(options.redis.url).has_password()) {
        place = " --redis URL";
    }
    const std::string_view page =
        gateway::console_file("index.html").empty() ? "This build has no console, but its API is" : "Open the console";
    const std::string radio = fmt::format(
        "\nINST is behind a radio that loses a tenth of the frames each way, so COP-1 sends commands again:\n\n"
        "  {0} cmd{1} --until acknowledged \"INST NOOP\"\n"
        "  {0} link{1} cop1 RADIO\n"
        "  {0} link{1} cop1 RADIO terminate    # commands are refused now\n"
        "  {0} cmd{1} --bypass \"INST NOOP\"\n"
        "  {0} link{1} cop1 RADIO unlock\n",
        program, place);
    return fmt::format(
        "\nTwo simulated instruments are running.{3}\n\nIn another terminal, try:\n\n"
        "  {0} cmd{1} --until completed \"INST SET_HEATER with SETPOINT 40\"\n"
        "  {0} cmd{1} --until accepted \"INST STOP_TASK with NAME X\"    # it fails on board, and says why\n"
        "  {0} cmd{1} \"INST SET_HEATER with SETPOINT 60\"    # an interlock turns it down again\n"
        "  {0} alarms{1}\n"
        "  {0} queue{1} add \"INST SET_MODE with MODE SCIENCE\"\n"
        "  {0} queue{1} release\n"
        "  {0} cmd{1} \"INST OPEN_COVER\"    # hazardous: it needs --confirm\n"
        "  {0} cmd{1} \"INST2 POINT with AZIMUTH 90, ELEVATION 30\"\n"
        "  {0} cmd{1} \"INST START_STREAM with RATE 50000\"\n"
        "  {0} tlm{1} INST HEALTH_STATUS --follow\n"
        "  {0} status{1}\n{4}\n"
        "Their definitions are in {2}. Ctrl-C stops the demo.\n\n",
        program, place, options.plugin.folder, url.empty() ? "" : fmt::format(" {} at {}/", page, url),
        options.radio ? radio : "");
}

/// Prints a few current values each second, read back from Redis as any other program would.
class Ticker {
public:
    Ticker(gateway::EventLoop& loop, const gateway::RedisUrl& redis, gateway::Keys keys)
        : keys_(std::move(keys)),
          topology_(loop, redis, [](const auto&) {}),
          connection_(topology_, keys_.current_values("INST"),
                      {.url = redis, .on_ready = [this] { timer_.start(1s); }, .on_fault = [](const auto&) {}}),
          timer_(loop, [this] { ask(); }) {
        connection_.open();
    }

private:
    void ask() {
        line_.clear();
        connection_.send(
            gateway::request({"HGET", keys_.current_values("INST"), "HEALTH_STATUS"}), 1,
            [this](gateway::Reply json) { add(json, "INST", {"MODE", "COVER", "DETECTOR_TEMP", "RADIATOR_TEMP"}); });
        connection_.send(gateway::request({"HGET", keys_.current_values("INST2"), "POINTING"}), 1,
                         [this](gateway::Reply json) {
                             add(json, "  |  INST2", {"AZIMUTH"});
                             gateway::write_unless_stalled(STDOUT_FILENO, accessors::printable(line_) + "\n");
                             timer_.start(1s);
                         });
    }

    void add(gateway::Reply json, std::string_view title, std::initializer_list<std::string> items) {
        const accessors::Value values = accessors::parse_json(json.text()).value_or(accessors::Value());
        line_ += title;
        for (const std::string& item : items) {
            const accessors::Value& formatted = values[item + "__F"];
            const std::string_view limits = values[item + "__L"].text();
            line_ += fmt::format("  {} {}{}", item, plain_text(formatted.is_null() ? values[item + "__C"] : formatted),
                                 limits.empty() || limits == "GREEN" ? "" : fmt::format(" [{}]", limits));
        }
    }

    gateway::Keys keys_;
    gateway::Topology topology_;
    gateway::SlotConnection connection_;
    gateway::Timer timer_;
    std::string line_;
};

}  // namespace

int demo(RunOptions options) {
    gateway::EventLoop loop;
    const gateway::DataDirectory directory(data_directory_of(options.redis));
    const simulator::Simulator instruments(loop, {.inst_port = 0, .inst2_port = 0});
    options.plugin = {.folder = directory.path() / "demo-plugin",
                      .variables = {fmt::format("inst_port={}", instruments.inst_port()),
                                    fmt::format("inst2_port={}", instruments.inst2_port())}};
    write_plugin(options.plugin.folder, demo_plugin_files());
    std::optional<simulator::Modem> modem;
    if (options.radio) {
        modem.emplace(loop, gateway::Endpoint{"127.0.0.1", 0}, simulator::SimulatorOptions().reports_per_second,
                      simulator::Spacecraft::Radio());
        options.plugin.variables.front() = fmt::format("radio_port={}", modem->port());
        write_plugin(options.plugin.folder, radio_plugin_files());
    }
    std::optional<Ticker> ticker;
    return serve(loop, directory, options, [&](const gateway::RedisUrl& redis, const std::string& url) {
        gateway::write_unless_stalled(STDERR_FILENO, suggestions(options, url));
        ticker.emplace(loop, redis, gateway::Keys(parse_scope(options.redis.scope)));
    });
}

}  // namespace groundgate::tools
