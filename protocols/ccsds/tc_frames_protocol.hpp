#pragma once

#include <functional>
#include <map>

#include "protocols/ccsds/fop1.hpp"
#include "protocols/ccsds/packet_extractor.hpp"
#include "protocols/ccsds/tc_frame.hpp"
#include "protocols/named_arguments.hpp"

namespace groundgate::protocols::ccsds {

/// The COP-1 arguments of TC_FRAMES. COP-1 needs a clock and the downlink, so the gateway's session runs it.
struct Cop1Rules {
    Fop1::Parameters parameters;
    bool starts_by_itself = true;
    std::string clcw_link;  ///< Empty for the same link.
};

/// Packets in TC frames. By itself it only numbers the frames, and reads all that it finds, retransmissions too.
class TcFramesProtocol final : public FrameLayer {
public:
    /// Whether a frame is accepted.
    using Filter = std::function<bool(const TcFrame&)>;

    /// scid= vc=0 fecf=TRUE map=nil length=1024 cop1=FALSE, and with that window=10 t1=3 limit=3 timeout=alert
    /// start=clcw clcw=nil number=nil
    explicit TcFramesProtocol(NamedArguments& arguments);

    void read(ByteView bytes, const Label& label, PacketSink& next) override;
    void finish(PacketSink& next) override;
    ByteView unfinished() const override { return pending_; }
    void write(ByteView packet, std::vector<Bytes>& frames) override;

    const TcFormat& format() const { return format_; }
    const std::optional<Cop1Rules>& cop1() const { return cop1_; }
    /// Whether the arguments say what number the first frame has.
    bool is_numbered() const { return next_number_.has_value(); }
    /// For the receiving end, which passes each frame to its FARM this way.
    void set_filter(Filter filter) { filter_ = std::move(filter); }

private:
    void read_cop1(NamedArguments& arguments);
    void take_frame(ByteView bytes, const Label& label, PacketSink& next);

    TcFormat format_;
    std::optional<Cop1Rules> cop1_;
    std::optional<std::uint8_t> next_number_;
    Filter filter_;
    Bytes pending_;
    std::map<int, SegmentJoiner> maps_;
    std::string extra_;
};

}  // namespace groundgate::protocols::ccsds
