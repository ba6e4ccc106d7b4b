#pragma once

#include "gateway/telemetry/alarms.hpp"
#include "gateway/telemetry/received_packet.hpp"
#include "targets/operations/rules.hpp"

namespace groundgate::gateway {

/// Raises an alarm for a packet that stops coming, or never starts. A packet costs only a note of when it came.
class SilenceWatch {
public:
    SilenceWatch(Alarms& alarms, WakeBy wake_by) : alarms_(alarms), wake_by_(std::move(wake_by)) {}

    void use(std::span<const targets::SilenceRule> rules, Now now);
    void observe(const ReceivedPacket& received);
    void advance(Now now);
    void stop() { watched_.clear(); }

private:
    struct Expectation {
        AlarmName name;
        std::optional<Duration> patience;  ///< Nothing for a packet that is not watched.
        Instant heard_at;
        bool is_silent = false;
    };

    Alarms& alarms_;
    WakeBy wake_by_;
    ByPacketType<Expectation> packets_;
    std::vector<Expectation*> watched_;
};

}  // namespace groundgate::gateway
