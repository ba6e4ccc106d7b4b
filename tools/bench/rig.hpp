#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gateway/cosmos/keys.hpp"
#include "gateway/redis/blocking_client.hpp"
#include "gateway/redis/private_server.hpp"
#include "tools/bench/child.hpp"
#include "tools/bench/instrument.hpp"
#include "tools/bench/results.hpp"

namespace groundgate::bench {

struct RigOptions {
    /// Each has a target of its own, T0, T1..., and an interface, T0_INT...
    std::size_t links = 1;
    targets::Publish publish = targets::Publish::all;
    /// As a gateway usually does. Otherwise every entry stays until it has been checked.
    bool trims = false;
    /// If set, there are no instruments, and the link waits to be connected to this port.
    std::uint16_t simulator_port = 0;
    std::string operations;  ///< What `operations.txt` holds.
    bool serves_http = false;
};

/// As in `--publish all`.
inline std::string flag_of(targets::Publish publish) {
    return fmt::format("--publish {}", name_of(publish));
}

/// A Redis, a gateway and its instruments, all new, on loopback. Failures throw std::runtime_error.
class Rig {
public:
    /// Returns once each instrument has had one packet through to Redis.
    explicit Rig(Workload traffic, RigOptions choices = {});

    static std::string target(std::size_t link);
    std::string raw_stream(std::size_t link) const;
    std::string decoded_stream(std::size_t link) const;
    /// The PACKED stream if that is what it publishes, or else the DECOM one.
    std::string values_stream(std::size_t link) const;
    std::string data_directory() const { return scratch.path() / "data"; }
    /// A field of Redis's INFO, or nothing.
    std::string redis_info(std::string_view name);
    pid_t redis_pid() const { return redis_pid_; }
    /// If it serves HTTP.
    std::uint16_t http_port() const;

    /// How many of a link's packets Redis has taken since the start. It costs Redis the same however many they are.
    std::uint64_t arrived(std::size_t link);
    /// Waits until all that was sent has arrived, or the rest seems lost. Returns when the last did.
    Instant drain();
    /// Empties the streams, and has Redis give back their memory, so that each trial starts alike.
    void clear();

    const Workload workload;
    const RigOptions options;
    const gateway::Keys keys{"DEFAULT"};
    const Scratch scratch;
    const gateway::PrivateServer server;
    const gateway::RedisUrl url;
    gateway::BlockingClient redis;  ///< For one thread at a time.
    std::optional<Child> gateway;
    std::vector<Instrument> instruments;

private:
    void start_gateway(const std::vector<std::uint16_t>& ports);
    void await(std::string_view event, const std::function<bool()>& done);
    std::vector<std::uint64_t> arrived_on(std::span<const std::size_t> links);
    /// Until all its packets have arrived. False if they stopped short.
    bool follow(std::size_t link);

    pid_t redis_pid_ = 0;
    std::vector<std::uint64_t> cleared_;  ///< For each link, the packets that had been sent by the last clear().
};

/// Counts CPU from when it is made.
class CpuMeter {
public:
    explicit CpuMeter(const Rig& rig);

    /// As shares of a core, and for each of these packets.
    Readings read(std::uint64_t packets) const;

private:
    const Rig& rig_;
    double gateway_;
    double redis_;
    double bench_;
    Instant start_ = Clock::now();
};

}  // namespace groundgate::bench
