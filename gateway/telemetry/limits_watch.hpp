#pragma once

#include "gateway/telemetry/alarms.hpp"
#include "gateway/telemetry/received_packet.hpp"

namespace groundgate::gateway {

/// Raises an alarm for each item that is yellow or red, and tells it when the item is back to normal.
///
/// It goes by the states, and not by their changes. Stored telemetry can move a state under STORED_LIMITS_MODE PROCESS,
/// and the change that counts would then be missed.
class LimitsWatch {
public:
    explicit LimitsWatch(Alarms& alarms);

    /// An item that is no longer defined cannot come back to normal by itself.
    void use(const targets::Catalog& catalog, Now now);

    void observe(const ReceivedPacket& received) {
        if (count_ > 0 || (received.limits != nullptr && !received.limits->alarms().empty())) {
            compare(received);
        }
    }

private:
    using Names = std::map<std::string, AlarmName, std::less<>>;  ///< By item.

    void compare(const ReceivedPacket& received);

    Alarms& alarms_;
    ByPacketType<Names> out_of_limits_;
    std::size_t count_ = 0;  ///< Of all those.
};

}  // namespace groundgate::gateway
