#pragma once

#include <vector>

#include "protocols/protocol.hpp"

// The transfer frame that a spacecraft receives (CCSDS 232.0).
//
//     version:2=0 bypass:1 control:1 spare:2 SCID:10 | VC:6 length, less one:10 | N(S):8 | data | FECF
//
// On a channel with segments, data starts with a byte of its own: last:1 first:1 MAP:6.

namespace groundgate::protocols::ccsds {

inline constexpr std::size_t tc_header_bytes = 5;
inline constexpr std::uint8_t first_segment_flag = 0x40;
inline constexpr std::uint8_t last_segment_flag = 0x80;

enum class TcType {
    ad = 0,  ///< Data that the spacecraft takes only in sequence.
    bd = 2,  ///< Data that bypasses the sequence.
    bc = 3,  ///< Unlock, or Set V(R).
};

struct TcFormat {
    std::uint64_t scid = 0;
    int vc = 0;
    bool has_fecf = true;
    std::optional<int> map;  ///< Nothing on a channel without segments.
    std::size_t most_bytes = 1024;

    std::size_t fecf_bytes() const { return has_fecf ? 2 : 0; }
    /// How much of a packet one frame holds.
    std::size_t capacity() const { return most_bytes - tc_header_bytes - fecf_bytes() - (map ? 1 : 0); }
};

struct TcFrame {
    TcType type = TcType::bd;
    std::uint8_t number = 0;  ///< N(S), which only an AD frame has.
    ByteView data;
};

inline constexpr ByteView unlock_command{"\0", 1};
inline constexpr ByteView set_vr_prefix{"\x82\0", 2};

/// The data of each frame that the packet takes. Throws ProtocolError if it needs segments, and the channel has none.
std::vector<Bytes> tc_data_for(const TcFormat& format, ByteView packet);
Bytes build_tc_frame(const TcFormat& format, const TcFrame& frame);

/// The length in bytes of the frame whose header is at the start of `bytes`.
std::size_t tc_length_of(ByteView bytes);
/// Whether that header has this spacecraft's ID, and a length that the format allows.
bool starts_tc_frame(const TcFormat& format, ByteView bytes);
int tc_channel_of(ByteView bytes);
/// For bytes that start a frame, and are as long as it. Gives the frame, or what is wrong with it.
std::variant<TcFrame, std::string> parse_tc_frame(const TcFormat& format, ByteView bytes);

}  // namespace groundgate::protocols::ccsds
