#pragma once

#include <optional>

#include "protocols/frame_layer.hpp"
#include "protocols/named_arguments.hpp"

namespace groundgate::protocols {

/// The framing between a computer and a packet radio's modem, such as Dire Wolf.
///
///     C0 | port:4 command:4 | data | C0      with C0 sent as DB DC, and DB as DB DD
class KissProtocol final : public FrameLayer {
public:
    /// The most that may lie between two delimiters, counted with its escapes.
    static constexpr std::size_t most_frame_bytes = std::size_t{256} << 10;

    /// port=nil timestamps=FALSE
    explicit KissProtocol(NamedArguments& arguments);

    void read(ByteView bytes, const Label& label, PacketSink& next) override;
    void finish(PacketSink& next) override;
    ByteView unfinished() const override { return escaped_; }
    void write(ByteView packet, std::vector<Bytes>& frames) override;

private:
    void take_frame(const Label& label, PacketSink& next);

    std::optional<std::int64_t> port_;
    bool takes_timestamps_;
    bool has_seen_start_ = false;
    Bytes escaped_;
    Bytes frame_;
    std::optional<accessors::Time> time_;  ///< Of the data frame that comes next.
    std::string extra_;
};

}  // namespace groundgate::protocols
