#pragma once

#include "protocols/ccsds/downlink_layer.hpp"
#include "protocols/ccsds/reed_solomon.hpp"
#include "protocols/named_arguments.hpp"

namespace groundgate::protocols::ccsds {

/// Finds transfer frames in the bits from a demodulator (CCSDS 131.0). A CADU is a marker, and then a randomised
/// codeblock. It may start at any bit, and all its bits may be inverted.
///
/// The marker can occur in data, so once a frame is found, the next is looked for only where it is due. If it is not
/// there, the search starts again. It starts inside the last block, which may have been cut short.
///
/// A block whose marker is missing is never taken on trust. The code is cyclic, so a block that has slipped by a few
/// bytes would be "corrected" into a frame that was never sent.
class CaduProtocol final : public DownlinkLayer {
public:
    /// frame= marker=0x1ACFFC1D tolerance=3 randomize=TRUE rs=223 interleave=1 basis=dual
    explicit CaduProtocol(NamedArguments& arguments, ParityTables::Instructions instructions = ParityTables::fastest());

    void read(ByteView bytes, const Label& label, PacketSink& next) override;
    void finish(PacketSink& next) override;
    ByteView unfinished() const override;
    void write(ByteView packet, std::vector<Bytes>& frames) override;

    std::size_t frame_bytes() const { return frame_bytes_; }

private:
    struct Match {
        int errors;
        bool is_inverted;
    };

    /// What one call of read() or finish() works with.
    struct Context {
        const Label& label;
        PacketSink& next;
        DownlinkStatus& status;
        bool is_ending;
    };

    std::size_t marker_bits() const { return 8 * marker_.size(); }
    std::size_t cadu_bits() const { return marker_bits() + 8 * sequence_.size(); }
    bool has_bits(std::size_t end) const { return end <= 8 * buffer_.size(); }
    Match match(std::uint64_t bits) const;
    Match match_at(std::size_t start) const;

    // One step each: with lock, at the place where the next marker is due; and without. False if more bits are needed.
    bool take_due(const Context& context);
    bool search(const Context& context);
    /// Moves `search_from_` to the next marker, or as far as the bits go.
    bool find_marker();
    /// Decodes and delivers the CADU at `start`. If its marker is doubtful (`is_guess`) and Reed-Solomon rejects the
    /// block, it was probably no CADU: then nothing is reported, and the result is false.
    bool take_block(std::size_t start, bool is_inverted, bool is_guess, const Context& context);
    void unpack(std::size_t start, bool is_inverted);
    /// Corrects `block_`, which was unpacked from the bit `start`. Gives the number of symbols corrected, or nothing if
    /// the block is rejected.
    std::optional<std::size_t> correct(std::size_t start);
    void report_skipped(std::size_t end, PacketSink& next);

    std::size_t frame_bytes_;
    Bytes marker_;
    std::uint64_t marker_word_;
    int tolerance_;
    std::optional<ReedSolomon> code_;
    Bytes sequence_;  ///< The randomiser's sequence, as long as one codeblock.

    Bytes buffer_;
    // The next three are positions in `buffer_`, in bits.
    std::optional<std::size_t> due_;  ///< Where the next marker should be. Nothing while there is no lock.
    std::size_t search_from_ = 0;
    std::size_t accounted_ = 0;  ///< All before this was in a block, or has been reported.
    Bytes block_;
    Bytes received_;  ///< The first bytes of `block_`, before they were corrected.
};

}  // namespace groundgate::protocols::ccsds
