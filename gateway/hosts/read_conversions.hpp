#pragma once

#include "gateway/hosts/class_hosts.hpp"
#include "targets/packets/processors.hpp"

namespace groundgate::gateway {

/// Runs the plugin's own processors and read conversions on packets, one at a time, and waits for them.
class ReadConversions {
public:
    static constexpr Duration time_limit = std::chrono::seconds(2);

    /// `read_telemetry` gives the value for a call of `tlm`.
    ReadConversions(std::shared_ptr<HostContext> context, ClassHosts::Serve read_telemetry)
        : hosts_(std::move(context), "conversions", {host_load_time, time_limit}),
          read_telemetry_(std::move(read_telemetry)) {}

    /// Gives what the packet's Receipt needs as `processed`. The built-in processors run here too, since each kind may
    /// read the other's results. Stored telemetry has objects and processors of its own.
    accessors::Value run(const targets::Catalog& catalog, const targets::Packet& packet, accessors::ByteView bytes,
                         targets::Receipt receipt, bool is_stored);
    /// Before the definitions change. The built-in processors carry on.
    void end_children() { hosts_.clear(); }

    /// What run() would give if every class failed.
    static accessors::Value no_results(const targets::Packet& packet);

private:
    class Run;

    ClassHosts hosts_;
    ClassHosts::Serve read_telemetry_;
    std::map<std::pair<std::string, bool>, targets::ProcessorMemory> memories_;
    std::uint64_t packets_ = 0;
};

}  // namespace groundgate::gateway
