#pragma once

#include "gateway/hosts/action_hosts.hpp"
#include "gateway/telemetry/alarms.hpp"
#include "gateway/telemetry/received_packet.hpp"

namespace groundgate::gateway {

/// Calls an item's LIMITS_RESPONSE when a live packet changes its limits state. A target's are called in order, and
/// each at most once. One that fails, or is not called, raises an alarm, as an interlock does.
class LimitsResponses {
public:
    static constexpr Duration time_limit = std::chrono::seconds(60);

    /// A response that cannot begin within `max_age` of its packet is not called.
    LimitsResponses(EventLoop& loop, HostContext& context, Alarms& alarms, Log& log, Duration max_age)
        : hosts_(loop, context, "limits responses", true), alarms_(alarms), log_(log), max_age_(max_age) {}

    void use(const targets::PluginCode* code) { hosts_.use(code); }
    void observe(const ReceivedPacket& received);

private:
    void respond(const ReceivedPacket& received, const targets::LimitsChange& change);
    void raise(const targets::ItemName& item, const std::string& name, const std::string& problem);

    ActionHosts hosts_;
    Alarms& alarms_;
    Log& log_;
    Duration max_age_;
    Throttle messages_;
};

}  // namespace groundgate::gateway
