#include "protocols/ccsds/randomizer.hpp"

#include <bit>

namespace groundgate::protocols::ccsds {

Bytes randomizer_sequence(Randomizer randomizer, std::size_t size) {
    /// A shift register, whose lowest bit leaves next. `taps` are the polynomial's terms below the highest.
    struct Generator {
        int degree;
        std::uint32_t taps;
        std::uint32_t state;
    };
    constexpr auto generators = std::to_array<Generator>({{8, 0b1010'1001, 0xFF},
                                                          {8, 0, 0},
                                                          {17, 0b100'0000'0000'0001, 0b1'1000'1110'0011'1000},
                                                          {8, 0b0101'1111, 0xFF}});
    auto [degree, taps, state] = generators[static_cast<std::size_t>(randomizer)];
    Bytes sequence(size, '\0');
    for (char& byte : sequence) {
        for (int bit = 0; bit < 8; ++bit) {
            byte = static_cast<char>(static_cast<std::uint8_t>(byte) << 1 | (state & 1));
            state = state >> 1 | (std::popcount(state & taps) & 1U) << (degree - 1);
        }
    }
    return sequence;
}

}  // namespace groundgate::protocols::ccsds
