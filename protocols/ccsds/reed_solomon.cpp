#include "protocols/ccsds/reed_solomon.hpp"

#include <algorithm>

#include "protocols/ccsds/libfec.hpp"

namespace groundgate::protocols::ccsds {

struct ReedSolomon::Code {
    explicit Code(int parity_symbols)
        : libfec({.symbol_bits = 8,
                  .field_polynomial = 0x187,
                  .first_root = 128 - parity_symbols / 2,
                  .root_step = 11,
                  .parity_symbols = parity_symbols}),
          tables(parity_of_ones(codeword_symbols - parity_symbols)) {}

    std::vector<Parity> parity_of_ones(std::size_t data_symbols) const {
        std::vector<Parity> all(data_symbols);
        for (std::size_t place = 0; place < data_symbols; ++place) {
            std::array<std::uint8_t, codeword_symbols> data{};
            data[place] = 1;
            libfec.encode(data.data(), all[place].data());
        }
        return all;
    }

    LibfecCode libfec;
    ParityTables tables;
};

/// Each is made when it is first needed.
const ReedSolomon::Code& ReedSolomon::code_with(std::size_t parity_symbols) {
    if (parity_symbols == 16) {
        static const auto weaker = std::make_unique<const Code>(16);
        return *weaker;
    }
    static const auto stronger = std::make_unique<const Code>(32);
    return *stronger;
}

ReedSolomon::ReedSolomon(const Layout& layout, ParityTables::Instructions instructions)
    : layout_(layout),
      instructions_(instructions),
      parity_symbols_(codeword_symbols - layout.data_symbols),
      code_(code_with(parity_symbols_)) {
    for (std::size_t symbol = 0; symbol < to_wire_.size(); ++symbol) {
        to_wire_[symbol] = layout.is_dual_basis ? Taltab[symbol] : static_cast<std::uint8_t>(symbol);
        to_conventional_[to_wire_[symbol]] = static_cast<std::uint8_t>(symbol);
    }
}

ReedSolomon::Parity ReedSolomon::parity_of(const Bytes& block, std::size_t codeword) const {
    return code_.tables.parity_of(
        {&block[codeword], layout_.frame_bytes / layout_.depth, layout_.depth, to_conventional_}, instructions_);
}

void ReedSolomon::append_parity(Bytes& frame) const {
    frame.resize(layout_.frame_bytes + parity_bytes());
    for (std::size_t codeword = 0; codeword < layout_.depth; ++codeword) {
        const Parity parity = parity_of(frame, codeword);
        for (std::size_t index = 0; index < parity_symbols_; ++index) {
            frame[layout_.frame_bytes + index * layout_.depth + codeword] = static_cast<char>(to_wire_[parity[index]]);
        }
    }
}

ReedSolomon::Parity ReedSolomon::remainder_of(const Bytes& block, std::size_t codeword) const {
    Parity remainder = parity_of(block, codeword);
    const ByteView received = ByteView(block).substr(layout_.frame_bytes + codeword);
    for (std::size_t index = 0; index < parity_symbols_; ++index) {
        remainder[index] ^= to_conventional_[accessors::byte_at(received, index * layout_.depth)];
    }
    return remainder;
}

/// A word of zeros that ends in the remainder has the same syndromes as the codeword, and so the same errors. libfec
/// spends most of its time on syndromes, and passes over leading zeros quickly, so it is given that word.
std::size_t ReedSolomon::mend(Bytes& block, std::size_t codeword, const Parity& remainder) const {
    std::array<std::uint8_t, codeword_symbols> errors{};
    const std::span parity = std::span(errors).last(parity_symbols_);
    std::copy_n(remainder.begin(), parity.size(), parity.begin());
    // libfec has a faster decoder for this one code.
    if ((parity_symbols_ == 32 ? decode_rs_8(errors.data(), nullptr, 0, 0) : code_.libfec.decode(errors.data())) < 0) {
        return 0;
    }
    std::ranges::transform(parity, remainder, parity.begin(), std::bit_xor<>());
    const std::size_t fill = layout_.data_symbols - layout_.frame_bytes / layout_.depth;
    std::size_t count = 0;
    for (std::size_t place = fill; place < errors.size(); ++place) {
        if (errors[place] != 0) {
            char& symbol = block[(place - fill) * layout_.depth + codeword];
            symbol = static_cast<char>(symbol ^ to_wire_[errors[place]]);
            ++count;
        }
    }
    return count;
}

std::optional<std::size_t> ReedSolomon::correct(Bytes& block) const {
    std::size_t corrected = 0;
    for (std::size_t codeword = 0; codeword < layout_.depth; ++codeword) {
        if (const Parity remainder = remainder_of(block, codeword); remainder != Parity{}) {
            const std::size_t count = mend(block, codeword, remainder);
            // mend() skips a correction in the virtual fill, where no error can be. That leaves a remainder, so it
            // fails here.
            if (count > parity_symbols_ / 2 || remainder_of(block, codeword) != Parity{}) {
                return std::nullopt;
            }
            corrected += count;
        }
    }
    return corrected;
}

}  // namespace groundgate::protocols::ccsds
