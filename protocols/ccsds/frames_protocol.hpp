#pragma once

#include "protocols/ccsds/downlink_layer.hpp"
#include "protocols/ccsds/frame_packer.hpp"
#include "protocols/ccsds/packet_extractor.hpp"

namespace groundgate::protocols::ccsds {

/// TM_FRAMES, AOS_FRAMES and USLP_FRAMES: checks each transfer frame, follows the count of each virtual channel, and
/// puts each channel's packets together apart from the others'.
class FramesProtocol final : public DownlinkLayer {
public:
    /// The format's own arguments, and stored=nil max_packet=65542 strip=FALSE vc=0
    FramesProtocol(FrameKind kind, NamedArguments& arguments);

    void read(ByteView bytes, const Label& label, PacketSink& next) override;
    void finish(PacketSink& next) override;
    ByteView unfinished() const override { return pending_; }
    void write(ByteView packet, std::vector<Bytes>& frames) override;

    const FrameFormat& format() const { return format_; }
    bool can_carry_clcws() const { return format_.kind != FrameKind::aos || format_.channels_with_ocf.any(); }

private:
    struct Map {
        PacketExtractor packets;
        SegmentJoiner segments;
    };

    /// One virtual channel: its frame count, and the packets that are being reassembled from its frames.
    struct Channel {
        std::optional<std::uint64_t> last_count;
        Bytes last_frame;
        std::uint64_t faults_at_last_frame = 0;
        std::map<int, Map> maps;  ///< TM and AOS have only one.

        void interrupt(PacketSink& sink, std::string_view why);
    };

    /// What one call of read() works with.
    struct Context {
        const Label& label;
        PacketSink& next;
        DownlinkStatus& status;
    };

    // Each takes the whole frames in `bytes`, and returns the incomplete one that is left over.
    ByteView take_fixed(ByteView bytes, const Context& context);
    ByteView take_uslp(ByteView bytes, const Context& context);

    void take_frame(ByteView bytes, const Context& context);
    void take_clcw(const TransferFrame& frame, const Context& context) const;
    /// Without a frame count, a channel cannot see its own gaps. So any frame that the link has lost since the
    /// channel's last one is assumed to have been this channel's.
    void follow_faults(Channel& channel, const Context& context) const;
    /// False if the frame is a repeat.
    static bool follow_count(const TransferFrame& frame, ByteView bytes, Channel& channel,
                             DownlinkStatus::Channel& counts, PacketSink& next);
    void take_data(const TransferFrame& frame, Map& map, DownlinkStatus::Channel& counts, const Context& context);

    FrameFormat format_;
    NamedArguments::Channels stored_;
    PacketExtractor::Rules rules_;
    FramePacker packer_;

    Bytes pending_;
    std::map<std::pair<int, bool>, Channel> channels_;  ///< By number, and by whether the frames are expedited.
    const Channel* last_channel_ = nullptr;             ///< That of the last good frame that was no repeat.
    std::uint64_t skipped_bytes_ = 0;
    std::string members_;
    std::string extra_;
};

}  // namespace groundgate::protocols::ccsds
