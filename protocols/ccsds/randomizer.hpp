#pragma once

#include "protocols/protocol.hpp"

namespace groundgate::protocols::ccsds {

/// The pseudo-random sequences that give a receiver enough bit transitions. Each starts again in every frame.
enum class Randomizer {
    tm,  ///< CCSDS 131.0, of 255 bits.
    none,
    tm_long,  ///< CCSDS 131.0 issue 5, of 131,071 bits.
    tc,       ///< CCSDS 231.0.
};

/// The first `size` bytes. Randomising and derandomising are both an XOR with these.
Bytes randomizer_sequence(Randomizer randomizer, std::size_t size);

}  // namespace groundgate::protocols::ccsds
