#pragma once

#include "gateway/journal/command_note.hpp"
#include "gateway/telemetry/received_packet.hpp"

namespace groundgate::gateway {

/// Which command each counter is kept for.
///
/// A counter does not say whose command moved it, so only one command at a time may have it. If that command ends
/// without its step having been seen, as when telemetry drops out, the step may be in the next packet. So the counter
/// stays in doubt until that packet has come, and the value that it had is no starting point for another command.
class CounterClaims {
public:
    struct Claim {
        CommandId owner = 0;                      ///< 0 once it is only in doubt.
        Instant wait_until = Instant::min();      ///< Other commands wait for the next packet, but no longer than this.
        Instant may_move_until = Instant::min();  ///< Packets before this do not end the doubt.
    };

    /// Null for a counter that is free, and whose value can be trusted.
    const Claim* find(const targets::ItemName& counter) const;
    /// Any earlier claim's times are kept.
    Claim& claim(const targets::ItemName& counter);
    void erase(const targets::ItemName& counter);
    /// Ends the doubts that this live packet settles. True if there were any.
    bool observe(const ReceivedPacket& received);

private:
    ByPacketType<std::map<std::string, Claim>> claims_;  ///< By item.
    std::size_t count_ = 0;
};

}  // namespace groundgate::gateway
