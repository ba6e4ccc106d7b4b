#pragma once

#include "gateway/journal/command_note.hpp"
#include "gateway/telemetry/received_packet.hpp"

namespace groundgate::gateway {

/// Reserves each telemetry counter that verifiers read, such as a count of accepted commands, for one command at a
/// time.
///
/// A counter does not say whose command moved it. If a command's verification ends before its step was seen, as when
/// telemetry drops out, the step may still show in the next packet. So the claim stays, without an owner, until that
/// packet has come. Meanwhile the counter's last value is no baseline for another command.
class CounterClaims {
public:
    struct Claim {
        CommandId owner = 0;                      ///< 0 once the command has ended, but its step may still come.
        Instant wait_until = Instant::min();      ///< Other commands wait for the next packet, but no longer than this.
        Instant may_move_until = Instant::min();  ///< Only a packet from this time on ends the claim.
    };

    /// Null for a counter that is free, and whose value can be trusted.
    const Claim* find(const targets::ItemName& counter) const;
    /// Any earlier claim's times are kept.
    Claim& claim(const targets::ItemName& counter);
    void erase(const targets::ItemName& counter);
    /// Ends the claims without an owner that were waiting for this live packet. True if there were any.
    bool observe(const ReceivedPacket& received);

private:
    ByPacketType<std::map<std::string, Claim>> claims_;  ///< By item.
    std::size_t count_ = 0;
};

}  // namespace groundgate::gateway
