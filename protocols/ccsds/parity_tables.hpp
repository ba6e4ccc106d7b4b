#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace groundgate::protocols::ccsds {

/// Works out the parity of a Reed-Solomon codeword over CCSDS's field, far faster than a decoder finds its syndromes.
///
/// Parity is linear: it is the sum, over the data symbols, of each symbol times the parity that a 1 in its place has.
class ParityTables {
public:
    /// In the conventional basis. A code with 16 symbols of parity leaves the rest 0.
    using Parity = std::array<std::uint8_t, 32>;
    using SymbolMap = std::array<std::uint8_t, 256>;

    enum class Instructions { portable, avx2 };
    /// The best that this processor has.
    static Instructions fastest();

    /// The data symbols of one codeword, among those that it is interleaved with. Any fill before them is left out.
    struct Symbols {
        const char* first;
        std::size_t count;
        std::size_t stride;
        const SymbolMap& to_conventional;
    };

    /// `of_ones` has the parity of a 1 at each place, from the first data symbol to the last.
    explicit ParityTables(std::span<const Parity> of_ones);

    Parity parity_of(const Symbols& symbols, Instructions instructions) const;

private:
    /// A symbol's products with each value of a low half-byte, and then with each value of a high one.
    struct alignas(32) Products {
        std::array<std::uint8_t, 16> low;
        std::array<std::uint8_t, 16> high;
    };

    /// The parity of a 1 at one place, split into half-bytes.
    struct alignas(64) Place {
        Parity low;
        Parity high;
    };

    Parity by_shift_register(const Symbols& symbols) const;
    Parity by_shuffles(const Symbols& symbols) const;

    std::array<std::array<std::uint64_t, 4>, 256> feedback_{};  ///< The parity of each symbol in the last place.
    std::array<Products, 256> products_{};
    std::vector<Place> places_;
};

}  // namespace groundgate::protocols::ccsds
