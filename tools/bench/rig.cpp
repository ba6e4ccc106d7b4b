#include "tools/bench/rig.hpp"

#include <unistd.h>

#include <algorithm>

#include "gateway/io/random_token.hpp"
#include "tools/bench/system.hpp"

namespace groundgate::bench {
namespace {

constexpr auto telemetry = targets::PacketKind::telemetry;
constexpr std::size_t password_bytes = 16;

}  // namespace

Rig::Rig(Workload traffic, RigOptions choices)
    : workload(std::move(traffic)),
      options(std::move(choices)),
      server(scratch.path(), gateway::random_token(password_bytes)),
      url(gateway::RedisUrl::parse(server.url())),
      redis(url),
      cleared_(options.links) {
    redis_pid_ = std::stoi(redis_info("process_id"));
    if (options.simulator_port != 0) {
        start_gateway({options.simulator_port});
        return;
    }
    std::vector<Wire> listeners;
    std::vector<std::uint16_t> ports;
    while (ports.size() < options.links) {
        ports.push_back(listeners.emplace_back(Wire::listen()).port());
    }
    start_gateway(ports);
    for (const Wire& listener : listeners) {
        await("connect", [&] { return listener.is_readable(); });
        instruments.emplace_back(listener.accept(), workload).send(1);
    }
    for (std::size_t link = 0; link < options.links; ++link) {
        await("publish a packet", [&] { return arrived(link) > 0; });
    }
}

void Rig::start_gateway(const std::vector<std::uint16_t>& ports) {
    std::string plugin;
    for (std::size_t link = 0; link < ports.size(); ++link) {
        plugin += fmt::format(
            "TARGET BENCH {0}\nINTERFACE {0}_INT tcpip_client_interface.rb 127.0.0.1 {1} {1} 10.0 nil {2}\n"
            "MAP_TARGET {0}\n{3}",
            target(link), ports[link], workload.protocol, options.simulator_port != 0 ? "DONT_CONNECT\n" : "");
    }
    scratch.write("plugin/targets/BENCH/cmd_tlm/bench.txt", workload.definitions);
    scratch.write("plugin/operations.txt", options.operations);
    std::vector<std::string> arguments{"run",          scratch.write("plugin/plugin.txt", plugin).parent_path(),
                                       "--data-dir",   data_directory(),
                                       "--http",       options.serves_http ? "127.0.0.1:0" : "off",
                                       "--journal-mb", "1000"};
    if (!options.trims) {
        arguments.insert(arguments.end(), {"--retention-mb", "10000000", "--retention", "100000000"});
    }
    if (options.publish != targets::Publish::all) {
        arguments.insert(arguments.end(), {"--publish", std::string(name_of(options.publish))});
    }
    gateway.emplace(scratch, arguments, server.url());
    await("start", [this] { return gateway->output().find("ready: ") != std::string::npos; });
}

void Rig::await(std::string_view event, const std::function<bool()>& done) {
    const bool in_time = wait_until([&] {
        gateway->require_running();
        return done();
    });
    if (!in_time) {
        throw std::runtime_error(
            fmt::format("the gateway did not {} in {} s. It said: {}", event, patience.count(), gateway->output()));
    }
}

std::uint16_t Rig::http_port() const {
    constexpr std::string_view opening = "serving http://127.0.0.1:";
    const std::string said = gateway->output();
    return static_cast<std::uint16_t>(std::stoi(said.substr(said.find(opening) + opening.size())));
}

std::string Rig::target(std::size_t link) {
    return fmt::format("T{}", link);
}

std::string Rig::raw_stream(std::size_t link) const {
    return keys.raw_stream(telemetry, target(link), "TIMED");
}

std::string Rig::decoded_stream(std::size_t link) const {
    return keys.decoded_stream(telemetry, target(link), "TIMED");
}

std::string Rig::values_stream(std::size_t link) const {
    return options.publish == targets::Publish::packed ? keys.packed_stream(target(link), "TIMED")
                                                       : decoded_stream(link);
}

std::string Rig::redis_info(std::string_view name) {
    const std::string info(redis.call({"INFO"}).text());
    const std::size_t line = info.find(fmt::format("\n{}:", name));
    const std::size_t start = line + name.size() + 2;
    return line == std::string::npos ? "" : info.substr(start, info.find('\r', start) - start);
}

std::uint64_t Rig::arrived(std::size_t link) {
    return arrived_on(std::span(&link, 1)).front();
}

std::vector<std::uint64_t> Rig::arrived_on(std::span<const std::size_t> links) {
    // The count of the newest entry's last packet. A script spares sending the whole entry.
    constexpr std::string_view last_count = R"(
        local entry = redis.call('XREVRANGE', KEYS[1], '+', '-', 'COUNT', 1)[1]
        if not entry then return 0 end
        local fields = {}
        for index = 1, #entry[2], 2 do fields[entry[2][index]] = entry[2][index + 1] end
        return fields.received_count + (fields.count or 1) - 1)";
    const bool is_latest = options.publish == targets::Publish::latest;
    const bool has_all_entries = options.publish == targets::Publish::all && !options.trims;
    std::string requests;
    for (const std::size_t link : links) {
        requests += is_latest         ? gateway::request({"HGET", keys.counts(telemetry, target(link)), "TIMED"})
                    : has_all_entries ? gateway::request({"XLEN", values_stream(link)})
                                      : gateway::request({"EVAL", last_count, "1", values_stream(link)});
    }
    std::vector<std::uint64_t> counts;
    for (const accessors::Value& reply : redis.pipeline(requests, links.size())) {
        const std::uint64_t cleared = cleared_[links[counts.size()]];
        counts.push_back(is_latest         ? std::stoull("0" + std::string(reply.text()))
                         : has_all_entries ? cleared + reply.integer()
                                           : std::max<std::uint64_t>(cleared, reply.integer()));
    }
    return counts;
}

Instant Rig::drain() {
    std::vector<std::size_t> waiting;
    for (std::size_t link = 0; link < instruments.size(); ++link) {
        if (instruments[link].sent() > cleared_[link]) {
            waiting.push_back(link);
        }
    }
    // Asking after every link each millisecond would slow Redis, so one is followed, and then all are asked again.
    while (!waiting.empty() && follow(waiting.back())) {
        waiting.pop_back();
        const std::vector<std::uint64_t> counts = waiting.empty() ? std::vector<std::uint64_t>() : arrived_on(waiting);
        std::vector<std::size_t> behind;
        for (std::size_t index = 0; index < waiting.size(); ++index) {
            if (counts[index] < instruments[waiting[index]].sent()) {
                behind.push_back(waiting[index]);
            }
        }
        waiting = std::move(behind);
    }
    return Clock::now() - (waiting.empty() ? Duration() : patience);
}

bool Rig::follow(std::size_t link) {
    for (std::uint64_t count = arrived(link); count < instruments[link].sent();) {
        const bool has_moved = wait_until([&] {
            gateway->require_running();
            sleep_for(0.0005);
            const std::uint64_t before = std::exchange(count, arrived(link));
            return count > before;
        });
        if (!has_moved) {
            return false;
        }
    }
    return true;
}

void Rig::clear() {
    for (std::size_t link = 0; link < instruments.size(); ++link) {
        if (std::exchange(cleared_[link], instruments[link].sent()) < instruments[link].sent()) {
            redis.call({"DEL", raw_stream(link), values_stream(link)});
        }
    }
    redis.call({"MEMORY", "PURGE"});
}

CpuMeter::CpuMeter(const Rig& rig)
    : rig_(rig),
      gateway_(cpu_seconds(rig.gateway->pid())),
      redis_(cpu_seconds(rig.redis_pid())),
      bench_(cpu_seconds(::getpid())) {}

Readings CpuMeter::read(std::uint64_t packets) const {
    const double gateway = cpu_seconds(rig_.gateway->pid()) - gateway_;
    const double redis = cpu_seconds(rig_.redis_pid()) - redis_;
    const double bench = cpu_seconds(::getpid()) - bench_;
    const double percent = 100 / seconds_since(start_);
    const double microseconds = 1e6 / static_cast<double>(packets);
    return {{"gateway_percent", gateway * percent},
            {"redis_percent", redis * percent},
            {"bench_percent", bench * percent},
            {"gateway_us", gateway * microseconds},
            {"redis_us", redis * microseconds}};
}

}  // namespace groundgate::bench
