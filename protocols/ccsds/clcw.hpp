#pragma once

#include <cstdint>
#include <optional>

namespace groundgate::protocols::ccsds {

/// What the spacecraft reports of one uplink channel, in the operational control field of a downlink frame.
///
///     type:1=0 version:2=0 status:3 COP:2=1 VC:6 spare:2
///     no RF:1 no lock:1 lockout:1 wait:1 retransmit:1 FARM-B count:2 spare:1 N(R):8
struct Clcw {
    int vc = 0;  ///< Of the uplink.
    bool no_rf = false;
    bool no_bit_lock = false;
    bool lockout = false;
    bool wait = false;
    bool retransmit = false;
    int farm_b_count = 0;
    std::uint8_t next_expected = 0;  ///< N(R).

    bool has_flags() const { return lockout || wait || retransmit; }

    /// Nothing for a field that holds anything else than a report of COP-1.
    static std::optional<Clcw> from_word(std::uint32_t word) {
        if ((word & 0xE300'0000) != 0x0100'0000) {
            return std::nullopt;
        }
        const auto bit = [word](int place) { return (word >> place & 1) != 0; };
        return Clcw{static_cast<int>(word >> 18 & 63),
                    bit(15),
                    bit(14),
                    bit(13),
                    bit(12),
                    bit(11),
                    static_cast<int>(word >> 9 & 3),
                    static_cast<std::uint8_t>(word)};
    }

    std::uint32_t word() const {
        const auto bit = [](bool is_set, int place) { return is_set ? 1 << place : 0; };
        return 0x0100'0000 | vc << 18 | bit(no_rf, 15) | bit(no_bit_lock, 14) | bit(lockout, 13) | bit(wait, 12) |
               bit(retransmit, 11) | farm_b_count << 9 | next_expected;
    }
};

}  // namespace groundgate::protocols::ccsds
