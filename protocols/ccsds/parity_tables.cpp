#include "protocols/ccsds/parity_tables.hpp"

#include <bit>

#ifdef __x86_64__
#include <immintrin.h>
#endif

namespace groundgate::protocols::ccsds {
namespace {

std::uint8_t multiply(std::size_t left, std::size_t right) {
    constexpr std::size_t field_polynomial = 0x187;
    std::size_t product = 0;
    for (; right != 0; right >>= 1) {
        product ^= (right & 1) * left;
        left = left << 1 ^ (left >> 7) * field_polynomial;
    }
    return static_cast<std::uint8_t>(product);
}

}  // namespace

ParityTables::ParityTables(std::span<const Parity> of_ones) : places_(of_ones.size()) {
    for (std::size_t symbol = 0; symbol < 256; ++symbol) {
        for (std::size_t index = 0; index < sizeof(Parity); ++index) {
            feedback_[symbol][index / 8] |= std::uint64_t{multiply(symbol, of_ones.back()[index])} << (index % 8 * 8);
        }
        for (std::size_t half = 0; half < 16; ++half) {
            products_[symbol].low[half] = multiply(symbol, half);
            products_[symbol].high[half] = multiply(symbol, half << 4);
        }
    }
    for (std::size_t place = 0; place < of_ones.size(); ++place) {
        for (std::size_t index = 0; index < sizeof(Parity); ++index) {
            places_[place].low[index] = of_ones[place][index] & 0x0F;
            places_[place].high[index] = of_ones[place][index] >> 4;
        }
    }
}

/// The usual encoder, with its 32 symbols kept in four words.
ParityTables::Parity ParityTables::by_shift_register(const Symbols& symbols) const {
    std::array<std::uint64_t, 4> state{};
    for (std::size_t index = 0; index < symbols.count; ++index) {
        const std::uint8_t symbol =
            symbols.to_conventional[static_cast<std::uint8_t>(symbols.first[index * symbols.stride])];
        const auto& feedback = feedback_[(symbol ^ state[0]) & 0xFF];
        state = {(state[0] >> 8 | state[1] << 56) ^ feedback[0], (state[1] >> 8 | state[2] << 56) ^ feedback[1],
                 (state[2] >> 8 | state[3] << 56) ^ feedback[2], state[3] >> 8 ^ feedback[3]};
    }
    Parity parity{};
    for (std::size_t index = 0; index < parity.size(); ++index) {
        parity[index] = static_cast<std::uint8_t>(state[index / 8] >> (index % 8 * 8));
    }
    return parity;
}

#ifdef __x86_64__

ParityTables::Instructions ParityTables::fastest() {
    return __builtin_cpu_supports("avx2") ? Instructions::avx2 : Instructions::portable;
}

/// One shuffle looks up 32 half-bytes in a table of 16 products. Unlike in a shift register, no look-up has to wait for
/// the one before it.
[[gnu::target("avx2")]] ParityTables::Parity ParityTables::by_shuffles(const Symbols& symbols) const {
    const Place* place = places_.data() + (places_.size() - symbols.count);
    __m256i low_sum = _mm256_setzero_si256();
    __m256i high_sum = _mm256_setzero_si256();
    for (std::size_t index = 0; index < symbols.count; ++index, ++place) {
        const auto* products = reinterpret_cast<const __m128i*>(
            &products_[symbols.to_conventional[static_cast<std::uint8_t>(symbols.first[index * symbols.stride])]]);
        const auto* halves = reinterpret_cast<const __m256i*>(place);
        low_sum ^= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(products[0]), halves[0]);
        high_sum ^= _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(products[1]), halves[1]);
    }
    return std::bit_cast<Parity>(low_sum ^ high_sum);
}

ParityTables::Parity ParityTables::parity_of(const Symbols& symbols, Instructions instructions) const {
    return instructions == Instructions::avx2 ? by_shuffles(symbols) : by_shift_register(symbols);
}

#else

ParityTables::Instructions ParityTables::fastest() {
    return Instructions::portable;
}

ParityTables::Parity ParityTables::parity_of(const Symbols& symbols, Instructions /*instructions*/) const {
    return by_shift_register(symbols);
}

#endif

}  // namespace groundgate::protocols::ccsds
