#include "protocols/ccsds/cadu_protocol.hpp"

#include <algorithm>
#include <bit>

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>

#include "accessors/bits.hpp"
#include "protocols/big_endian.hpp"
#include "protocols/ccsds/randomizer.hpp"

namespace groundgate::protocols::ccsds {

CaduProtocol::CaduProtocol(NamedArguments& arguments, ParityTables::Instructions instructions)
    : frame_bytes_(arguments.required_integer("frame", 1, 65536)),
      marker_(arguments.bytes("marker", "\x1A\xCF\xFC\x1D", 2, 8)),
      marker_word_(number_at(marker_, 0, marker_.size())) {
    const auto marker_bytes = static_cast<std::int64_t>(marker_.size());
    tolerance_ = static_cast<int>(arguments.integer("tolerance", 0, 2 * marker_bytes).value_or(marker_bytes * 3 / 4));
    const auto randomizer = static_cast<Randomizer>(arguments.choice("randomize", {"TRUE", "FALSE", "LONG"}));
    const std::size_t data_symbols =
        std::array<std::size_t, 3>{223, 239, 0}[arguments.choice("rs", {"223", "239", "nil"})];
    const ReedSolomon::Layout layout{
        .frame_bytes = frame_bytes_,
        .data_symbols = data_symbols,
        .depth = static_cast<std::size_t>(arguments.integer("interleave", 1, 8).value_or(1)),
        .is_dual_basis = arguments.choice("basis", {"dual", "conventional"}) == 0};
    if (data_symbols != 0 && (frame_bytes_ % layout.depth != 0 || frame_bytes_ > data_symbols * layout.depth)) {
        throw ProtocolError(fmt::format(
            "CADU: with rs={} and interleave={}, frame= must be a multiple of {} and at most {}, not {}. It is the "
            "length of the transfer frame, without marker or parity. A longer one needs a greater interleave=",
            data_symbols, layout.depth, layout.depth, data_symbols * layout.depth, frame_bytes_));
    }
    if (data_symbols != 0) {
        code_.emplace(layout, instructions);
    }
    sequence_ = randomizer_sequence(randomizer, frame_bytes_ + (code_ ? code_->parity_bytes() : 0));
}

CaduProtocol::Match CaduProtocol::match(std::uint64_t bits) const {
    const int size = static_cast<int>(marker_bits());
    const int differences = std::popcount((bits ^ marker_word_) << (64 - size));
    return {std::min(differences, size - differences), differences > size / 2};
}

CaduProtocol::Match CaduProtocol::match_at(std::size_t start) const {
    return marker_.empty() ? Match{0, false}
                           : match(accessors::read_bits(buffer_, static_cast<std::int64_t>(start),
                                                        static_cast<std::int64_t>(marker_bits()),
                                                        accessors::ByteOrder::big_endian));
}

void CaduProtocol::read(ByteView bytes, const Label& label, PacketSink& next) {
    const Context context{label, next, status_for(next), false};
    if (!marker_.empty()) {
        context.status.is_locked = due_.has_value();
    } else if (label.is_whole && bytes.size() % sequence_.size() != 0) {
        context.status.reject(next, bytes, FrameFault::length,
                              fmt::format("{} bytes came, and a codeblock has {}", bytes.size(), sequence_.size()));
        return;
    } else {
        due_ = due_.value_or(0);
    }
    buffer_ += bytes;
    while (due_ ? take_due(context) : search(context)) {
    }
    report_skipped(search_from_, next);
    const std::size_t done = std::min(search_from_, accounted_) / 8;
    buffer_.erase(0, done);
    search_from_ -= 8 * done;
    accounted_ -= 8 * done;
    due_ = due_ ? std::optional(*due_ - 8 * done) : std::nullopt;
}

bool CaduProtocol::take_due(const Context& context) {
    if (!has_bits(*due_ + marker_bits())) {
        return false;
    }
    const Match found = match_at(*due_);
    if (found.errors > tolerance_) {
        due_.reset();
        context.status.is_locked = false;
        ++context.status.lock_losses;
        return true;
    }
    return has_bits(*due_ + cadu_bits()) && take_block(*due_, found.is_inverted, false, context);
}

bool CaduProtocol::find_marker() {
    // A marker with bit errors may be noise, and only Reed-Solomon can tell. Without it, the marker must be exact.
    const int allowed = code_ ? tolerance_ : 0;
    std::uint64_t window = 0;
    const std::size_t first_end = search_from_ + marker_bits();
    for (std::size_t bit = search_from_; has_bits(bit + 1); ++bit) {
        window = window << 1 | (accessors::byte_at(buffer_, bit / 8) >> (7 - bit % 8) & 1);
        if (bit + 1 >= first_end) {
            if (match(window).errors <= allowed) {
                return true;
            }
            ++search_from_;
        }
    }
    return false;
}

bool CaduProtocol::search(const Context& context) {
    if (!find_marker()) {
        return false;
    }
    const std::size_t start = search_from_;
    const std::size_t end = start + cadu_bits();
    // A marker inside the last block may be data. Without a code, only the marker after it can show that it is not.
    const bool is_inside_block = start < accounted_;
    const bool needs_next_marker = is_inside_block && !code_;
    const bool is_complete = has_bits(end + (needs_next_marker ? marker_bits() : 0));
    if (!is_complete && (!context.is_ending || !needs_next_marker)) {
        return false;
    }
    const Match found = match_at(start);
    const bool is_confirmed =
        !needs_next_marker || (is_complete ? match_at(end).errors <= tolerance_ : has_bits(end) && !has_bits(end + 8));
    if (!is_confirmed || !take_block(start, found.is_inverted, is_inside_block || found.errors > 0, context)) {
        ++search_from_;
    }
    return true;
}

/// Copies the codeblock at the bit `start` into `block_`, aligned to bytes and derandomised. This reads one byte past
/// the block. At the end of the buffer that is the string's terminator, so it is safe.
void CaduProtocol::unpack(std::size_t start, bool is_inverted) {
    const std::size_t size = sequence_.size();
    block_.resize(size);
    const auto* in = reinterpret_cast<const unsigned char*>(buffer_.data()) + start / 8;
    const auto* sequence = reinterpret_cast<const unsigned char*>(sequence_.data());
    auto* out = reinterpret_cast<unsigned char*>(block_.data());
    const std::size_t shift = start % 8;
    const std::uint64_t polarity = is_inverted ? ~std::uint64_t{0} : 0;
    std::size_t index = 0;
    for (; index + 8 <= size; index += 8) {
        const std::uint64_t bits = boost::endian::load_big_u64(in + index) << shift | in[index + 8] >> (8 - shift);
        boost::endian::store_big_u64(out + index, bits ^ boost::endian::load_big_u64(sequence + index) ^ polarity);
    }
    for (; index < size; ++index) {
        out[index] = static_cast<unsigned char>((in[index] << shift | in[index + 1] >> (8 - shift)) ^ sequence[index] ^
                                                polarity);
    }
}

/// If a CADU breaks off after a few bytes, the block holds the next CADU, shifted by a few symbols. The code is cyclic,
/// so the decoder would treat that CADU's marker as errors, and produce a frame that was never sent. So a block is
/// rejected if a correction near its start falls on an exact marker.
std::optional<std::size_t> CaduProtocol::correct(std::size_t start) {
    received_.assign(block_, 0, code_->parity_bytes() / 2);
    const std::optional<std::size_t> corrected = code_->correct(block_);
    for (std::size_t place = 0; corrected > 0 && !marker_.empty() && place + marker_.size() <= received_.size();
         ++place) {
        if (received_.compare(place, marker_.size(), block_, place, marker_.size()) != 0 &&
            match_at(start + 8 * place).errors == 0) {
            return std::nullopt;
        }
    }
    return corrected;
}

bool CaduProtocol::take_block(std::size_t start, bool is_inverted, bool is_guess, const Context& context) {
    unpack(start + marker_bits(), is_inverted);
    const std::optional<std::size_t> corrected = code_ ? correct(start + marker_bits()) : 0;
    if (!corrected && is_guess) {
        return false;
    }
    report_skipped(start, context.next);
    due_ = accounted_ = start + cadu_bits();
    // Where to search from if lock is lost. After a block that Reed-Solomon accepted, only its end needs searching: had
    // the next CADU begun any earlier, there would have been too many errors to correct.
    search_from_ = marker_.empty()      ? accounted_
                   : code_ && corrected ? accounted_ - 8 * code_->parity_bytes()
                                        : start + 1;
    DownlinkStatus& status = context.status;
    status.is_locked = marker_.empty() ? status.is_locked : true;
    status.is_inverted = is_inverted;
    if (!corrected) {
        status.reject(context.next, ByteView(buffer_).substr(start / 8, cadu_bits() / 8), FrameFault::uncorrectable,
                      status.codeblocks > 0 ? "a codeword has more errors than Reed-Solomon can correct"
                                            : "Reed-Solomon has yet to accept a codeblock; if the signal is good, see "
                                              "frame=, randomize=, rs=, interleave= and basis=");
        return true;
    }
    ++status.codeblocks;
    status.corrected_symbols += *corrected;
    Label label = context.label;
    label.is_whole = true;
    context.next.on_packet(ByteView(block_).substr(0, frame_bytes_), label);
    return true;
}

void CaduProtocol::report_skipped(std::size_t end, PacketSink& next) {
    const std::size_t skipped = (end - std::min(end, accounted_)) / 8;
    report_drop(next, ByteView(buffer_).substr(accounted_ / 8, skipped), DropReason::no_sync);
    accounted_ += 8 * skipped;
}

ByteView CaduProtocol::unfinished() const {
    return ByteView(buffer_).substr((accounted_ + 7) / 8);
}

void CaduProtocol::finish(PacketSink& next) {
    const Label label;
    const Context context{label, next, status_for(next), true};
    while (!marker_.empty() && (due_ ? take_due(context) : search(context))) {
    }
    report_skipped(search_from_, next);
    report_drop(next, unfinished(), DropReason::orphaned);
    buffer_.clear();
    due_.reset();
    search_from_ = accounted_ = 0;
}

void CaduProtocol::write(ByteView packet, std::vector<Bytes>& frames) {
    if (packet.size() != frame_bytes_) {
        throw ProtocolError(fmt::format("CADU takes frames of {} bytes, not {}", frame_bytes_, packet.size()));
    }
    Bytes block(packet);
    if (code_) {
        code_->append_parity(block);
    }
    std::ranges::transform(block, sequence_, block.begin(), std::bit_xor<>());
    frames.push_back(marker_ + block);
}

}  // namespace groundgate::protocols::ccsds
