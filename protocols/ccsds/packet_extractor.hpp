#pragma once

#include "protocols/frame_layer.hpp"

namespace groundgate::protocols::ccsds {

/// Cuts the data of one channel's frames into space packets (CCSDS 133.0) and encapsulation packets (133.1), and leaves
/// out those that are idle.
class PacketExtractor {
public:
    struct Rules {
        std::size_t most_packet_bytes;
        bool strips_encapsulation;
    };

    /// Where the packets of one frame go.
    struct Output {
        const Rules& rules;
        PacketSink& sink;
        const Label& label;
        std::uint64_t& packets;
    };

    /// For packets that span frames. `first_header` is the frame's first header pointer, if any packet starts in it.
    void take_spanning(ByteView data, std::optional<std::size_t> first_header, const Output& output);
    /// For data that ends with its last packet.
    static void take_whole(ByteView data, const Output& output);
    /// Gives up the packet that has begun.
    void interrupt(PacketSink& sink, std::string_view why);

private:
    void continue_packet(ByteView more, bool must_end, const Output& output);

    Bytes partial_;
};

/// Puts together a unit of data that was cut into segments.
class SegmentJoiner {
public:
    /// Gives the unit once it is whole. It is valid until the next call.
    std::optional<ByteView> take(ByteView segment, bool is_first, bool is_last, std::size_t most_bytes,
                                 PacketSink& sink);
    /// Gives up the unit that has begun.
    void interrupt(PacketSink& sink, std::string_view why);

private:
    Bytes unit_;
    bool has_begun_ = false;
};

}  // namespace groundgate::protocols::ccsds
