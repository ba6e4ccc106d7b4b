#include "tools/cli/influx_options.hpp"

#include "tools/cli/selection_options.hpp"
#include "tools/cli/terminal.hpp"

namespace groundgate::tools {

std::optional<gateway::InfluxOptions> influx_options_of(const RunOptions& options) {
    if (options.influx.empty()) {
        return std::nullopt;
    }
    const auto url = gateway::HttpUrl::parse(options.influx);
    if (!url || url->target == "/") {
        throw UsageError(
            "--influx takes the URL that writes go to, as in http://127.0.0.1:8086/write?db=telemetry. A token or "
            "USER:PASSWORD goes in GROUNDGATE_INFLUX_TOKEN");
    }
    if (const std::size_t given = url->target.find("precision="); given != std::string::npos) {
        const std::string unit = url->target.substr(given, url->target.find('&', given) - given);
        if (unit != "precision=ns" && unit != "precision=n") {
            throw UsageError("--influx: times are written in nanoseconds, so leave out " + unit);
        }
    }
    gateway::InfluxOptions influx{.url = *url,
                                  .token = std::string(accessors::trim(from_environment("GROUNDGATE_INFLUX_TOKEN"))),
                                  .by = axis_option(options.influx_by)};
    for (const std::string& choice : options.influx_packets) {
        const std::vector<std::string> words = accessors::split_words(accessors::to_upper(choice));
        if (words.empty() || words.size() > 2) {
            throw UsageError(fmt::format("--influx-packet takes TARGET or \"TARGET PACKET\", not '{}'", choice));
        }
        influx.packets.push_back({words.front(), words.size() == 2 ? words.back() : ""});
    }
    if (!options.influx_from.empty()) {
        influx.from = time_option(options.influx_from);
    }
    return influx;
}

}  // namespace groundgate::tools
