#pragma once

#include <optional>

#include "protocols/ccsds/parity_tables.hpp"
#include "protocols/protocol.hpp"

namespace groundgate::protocols::ccsds {

/// The Reed-Solomon codeblock of CCSDS 131.0: a frame, and then its parity. Byte k belongs to codeword k mod depth.
///
/// Most codewords arrive clean, so each is first checked against its parity. libfec corrects only those that fail.
class ReedSolomon {
public:
    static constexpr std::size_t codeword_symbols = 255;

    struct Layout {
        std::size_t frame_bytes;  ///< A multiple of the depth. What a full codeblock has beyond it is virtual fill.
        std::size_t data_symbols = 223;  ///< Or 239.
        std::size_t depth = 1;
        bool is_dual_basis = true;
    };

    explicit ReedSolomon(const Layout& layout, ParityTables::Instructions instructions = ParityTables::fastest());

    std::size_t parity_bytes() const { return parity_symbols_ * layout_.depth; }
    void append_parity(Bytes& frame) const;
    /// Gives how many symbols it corrected, or nothing if a codeword has too many errors.
    std::optional<std::size_t> correct(Bytes& block) const;

private:
    struct Code;
    using Parity = ParityTables::Parity;

    static const Code& code_with(std::size_t parity_symbols);
    Parity parity_of(const Bytes& block, std::size_t codeword) const;
    /// All 0 for a clean codeword.
    Parity remainder_of(const Bytes& block, std::size_t codeword) const;
    std::size_t mend(Bytes& block, std::size_t codeword, const Parity& remainder) const;

    Layout layout_;
    ParityTables::Instructions instructions_;
    std::size_t parity_symbols_;
    const Code& code_;
    ParityTables::SymbolMap to_conventional_{};
    ParityTables::SymbolMap to_wire_{};
};

}  // namespace groundgate::protocols::ccsds
