#include "protocols/ccsds/tc_frame.hpp"

#include <fmt/core.h>

#include "protocols/big_endian.hpp"
#include "protocols/ccsds/fecf.hpp"

namespace groundgate::protocols::ccsds {

std::vector<Bytes> tc_data_for(const TcFormat& format, ByteView packet) {
    const std::size_t capacity = format.capacity();
    if (packet.empty() || (packet.size() > capacity && !format.map)) {
        throw ProtocolError(
            fmt::format("a TC frame holds 1 to {} bytes, not {}; a longer packet needs segments, and map=", capacity,
                        packet.size()));
    }
    std::vector<Bytes> all;
    for (std::size_t start = 0; start < packet.size(); start += capacity) {
        const int flags =
            (start == 0 ? first_segment_flag : 0) | (start + capacity >= packet.size() ? last_segment_flag : 0);
        all.emplace_back(format.map ? 1 : 0, static_cast<char>(flags | format.map.value_or(0))) +=
            packet.substr(start, capacity);
    }
    return all;
}

Bytes build_tc_frame(const TcFormat& format, const TcFrame& frame) {
    Bytes out;
    append_number(out, static_cast<std::uint64_t>(frame.type) << 12 | format.scid, 2);
    append_number(out, format.vc << 10 | (tc_header_bytes + frame.data.size() + format.fecf_bytes() - 1), 2);
    append_number(out, frame.number, 1);
    append_fecf(out += frame.data, format.fecf_bytes());
    return out;
}

std::size_t tc_length_of(ByteView bytes) {
    return (number_at(bytes, 2, 2) & 0x3FF) + 1;
}

int tc_channel_of(ByteView bytes) {
    return accessors::byte_at(bytes, 2) >> 2;
}

bool starts_tc_frame(const TcFormat& format, ByteView bytes) {
    constexpr std::uint64_t version_and_scid = 0xC3FF;
    return (number_at(bytes, 0, 2) & version_and_scid) == format.scid &&
           tc_length_of(bytes) > tc_header_bytes + format.fecf_bytes() && tc_length_of(bytes) <= format.most_bytes;
}

std::variant<TcFrame, std::string> parse_tc_frame(const TcFormat& format, ByteView bytes) {
    if (std::string mismatch = fecf_mismatch(bytes, format.fecf_bytes()); !mismatch.empty()) {
        return mismatch;
    }
    const int type = accessors::byte_at(bytes, 0) >> 4 & 3;
    if (type == 1) {
        return "a TC frame has the control flag without the bypass flag";
    }
    return TcFrame{static_cast<TcType>(type), accessors::byte_at(bytes, 4),
                   bytes.substr(tc_header_bytes, bytes.size() - tc_header_bytes - format.fecf_bytes())};
}

}  // namespace groundgate::protocols::ccsds
