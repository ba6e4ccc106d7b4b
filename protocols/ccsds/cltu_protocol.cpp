#include "protocols/ccsds/cltu_protocol.hpp"

#include <algorithm>
#include <utility>

#include <boost/crc.hpp>
#include <fmt/core.h>

#include "protocols/ccsds/randomizer.hpp"
#include "protocols/ccsds/tc_frame.hpp"

namespace groundgate::protocols::ccsds {
namespace {

constexpr std::size_t codeblock_data_bytes = 7;
constexpr std::size_t codeblock_bytes = 8;
constexpr char cltu_padding = '\x55';

/// The polynomial is x^7 + x^6 + x^2 + 1.
char bch_byte_of(ByteView data) {
    return static_cast<char>(boost::crc<7, 0x45, 0, 0x7F, false, false>(data.data(), data.size()) << 1);
}

/// The bytes of the TC frames at the start of `data`, by their length fields.
std::size_t size_of_frames(ByteView data) {
    std::size_t size = 0;
    while (data.size() - size >= tc_header_bytes && tc_length_of(data.substr(size)) <= data.size() - size) {
        size += tc_length_of(data.substr(size));
        if (data.size() - size < codeblock_data_bytes) {
            break;
        }
    }
    return size;
}

}  // namespace

CltuProtocol::CltuProtocol(NamedArguments& arguments)
    : sequence_(randomizer_sequence(arguments.boolean("randomize", false) ? Randomizer::tc : Randomizer::none, 255)),
      start_(arguments.bytes("start", "\xEB\x90", 2, 256)),
      tail_(arguments.bytes("tail", "\xC5\xC5\xC5\xC5\xC5\xC5\xC5\x79", 1, 256)) {
    if (start_.empty()) {
        arguments.refuse("start", "2 to 256 bytes in hexadecimal");
    }
}

void CltuProtocol::randomize(Bytes& data) const {
    for (std::size_t index = 0; index < data.size(); ++index) {
        data[index] = static_cast<char>(data[index] ^ sequence_[index % sequence_.size()]);
    }
}

void CltuProtocol::read(ByteView bytes, const Label& label, PacketSink& next) {
    ByteView rest = pending_ += bytes;
    while (true) {
        if (!has_started_) {
            const std::size_t start = rest.find(start_);
            has_started_ = start != ByteView::npos;
            const std::size_t skipped = has_started_ ? start : rest.size() - std::min(rest.size(), start_.size() - 1);
            report_drop(next, rest.substr(0, skipped), DropReason::no_sync);
            rest.remove_prefix(skipped + (has_started_ ? start_.size() : 0));
        }
        if (!has_started_ || rest.size() < codeblock_bytes) {
            break;
        }
        const ByteView data = rest.substr(0, codeblock_data_bytes);
        if (rest[codeblock_data_bytes] == bch_byte_of(data) && data_.size() < most_data_bytes) {
            data_ += data;
            rest.remove_prefix(codeblock_bytes);
            continue;
        }
        if (rest.size() < tail_.size() && tail_.starts_with(rest)) {
            break;
        }
        rest.remove_prefix(rest.starts_with(tail_) ? tail_.size() : 0);
        deliver(label, next);
    }
    pending_.erase(0, pending_.size() - rest.size());
    if (label.is_whole) {
        finish(next);
    }
}

void CltuProtocol::deliver(Label label, PacketSink& next) {
    has_started_ = false;
    const Bytes as_sent = std::exchange(data_, {});
    Bytes data = as_sent;
    randomize(data);
    // A CLTU does not say how much of its last codeblock is fill, so that is worked out from the frames' length fields.
    if (const std::size_t size = size_of_frames(data);
        data.size() - size < codeblock_data_bytes && as_sent.find_first_not_of(cltu_padding, size) == Bytes::npos) {
        data.resize(size);
    }
    if (!data.empty()) {
        label.is_whole = true;
        next.on_packet(data, label);
    }
}

void CltuProtocol::finish(PacketSink& next) {
    deliver({}, next);
    const Bytes rest = std::exchange(pending_, {});
    report_drop(next, rest == tail_ ? "" : ByteView(rest), DropReason::orphaned);
}

void CltuProtocol::write(ByteView packet, std::vector<Bytes>& frames) {
    if (packet.size() > most_data_bytes) {
        throw ProtocolError(fmt::format("a CLTU holds at most {} bytes", most_data_bytes));
    }
    Bytes data(packet);
    randomize(data);
    data.append((codeblock_data_bytes - data.size() % codeblock_data_bytes) % codeblock_data_bytes, cltu_padding);
    Bytes& cltu = frames.emplace_back(start_);
    for (ByteView rest = data; !rest.empty(); rest.remove_prefix(codeblock_data_bytes)) {
        (cltu += rest.substr(0, codeblock_data_bytes)) += bch_byte_of(rest.substr(0, codeblock_data_bytes));
    }
    cltu += tail_;
}

}  // namespace groundgate::protocols::ccsds
