#pragma once

#include "protocols/ccsds/downlink_status.hpp"
#include "protocols/named_arguments.hpp"

// The three kinds of transfer frame that a spacecraft sends: TM (CCSDS 132.0), AOS (732.0) and USLP (732.1).

namespace groundgate::protocols::ccsds {

enum class FrameKind { tm, aos, uslp };

/// The managed parameters: what a mission has fixed, and the frames themselves do not say.
struct FrameFormat {
    FrameKind kind;
    std::size_t length;  ///< For USLP, the greatest.
    std::uint64_t scid;
    std::size_t fecf_bytes = 0;
    std::size_t insert_bytes = 0;
    /// These may hold anything, such as a bitstream, so their pointers are not read.
    NamedArguments::Channels ignored_channels;
    // Only for AOS.
    NamedArguments::Channels channels_with_ocf;
    bool has_header_check = false;
    bool is_issue_5 = false;  ///< The spacecraft ID has 10 bits, and the pointer 16.
    /// Only for USLP: the length of a truncated frame, or 0 if there are none.
    std::size_t truncated_length = 0;

    /// Throws ProtocolError.
    static FrameFormat read(FrameKind kind, NamedArguments& arguments);
    int highest_channel() const { return kind == FrameKind::tm ? 7 : 63; }
};

/// In AOS and USLP, a frame of this channel is idle whatever it holds.
inline constexpr int idle_channel = 63;

/// How a frame's data is arranged. These are USLP's construction rules, of which TM and AOS have the first and
/// `stream`.
enum class DataRule {
    spanning_packets,
    unit_start,
    unit_rest,
    stream,
    first_segment,
    middle_segment,
    last_segment,
    whole
};

/// What USLP's protocol identifier says that the data is.
enum class DataProtocol : std::uint8_t { packets = 0, cop_1 = 1, cop_p = 2, security = 3, idle = 31 };

struct TransferFrame {
    int vc = 0;
    int map = 0;
    std::uint64_t count = 0;
    int count_bits = 0;         ///< 0 if the frame has no count.
    bool is_expedited = false;  ///< USLP counts such frames apart.
    bool is_replay = false;     ///< AOS: the frame was made earlier, and recorded.
    DataRule rule = DataRule::spanning_packets;
    DataProtocol protocol = DataProtocol::packets;
    /// The offset in `data` of the first packet header, or for USLP's units of the unit's last byte. Nothing if this
    /// frame has none.
    std::optional<std::size_t> pointer;
    ByteView insert;  ///< Or TM's secondary header.
    ByteView data;
    std::optional<std::uint32_t> ocf;
};

struct BadFrame {
    FrameFault fault;
    std::string detail;
};

/// `bytes` must be as long as the format says, or for USLP as uslp_length_of() does. The result points into them.
std::variant<TransferFrame, BadFrame> parse_frame(const FrameFormat& format, ByteView bytes);
/// Only for USLP may the frame come out shorter than the format's length.
Bytes build_frame(const FrameFormat& format, const TransferFrame& frame);

inline constexpr std::size_t uslp_length_bytes = 6;
/// The length that a USLP frame states in those first bytes, or why they start no frame of this format.
std::variant<std::size_t, FrameFault> uslp_length_of(const FrameFormat& format, ByteView start);

}  // namespace groundgate::protocols::ccsds
