#pragma once

#include "protocols/frame_layer.hpp"
#include "protocols/named_arguments.hpp"

namespace groundgate::protocols::ccsds {

/// What a TC frame is sent in (CCSDS 231.0): a start sequence, BCH codeblocks, and a tail. A codeblock has 7 bytes of
/// data, 7 bits of parity that are inverted, and a 0.
class CltuProtocol final : public FrameLayer {
public:
    static constexpr std::size_t most_data_bytes = 65536;

    /// randomize=FALSE start=0xEB90 tail=0xC5C5C5C5C5C5C579
    explicit CltuProtocol(NamedArguments& arguments);

    /// No bit errors are corrected. A CLTU ends at the first codeblock that fails its BCH check, as the tail sequence
    /// is designed to do.
    void read(ByteView bytes, const Label& label, PacketSink& next) override;
    void finish(PacketSink& next) override;
    ByteView unfinished() const override { return data_.empty() ? pending_ : data_; }
    void write(ByteView packet, std::vector<Bytes>& frames) override;

private:
    void randomize(Bytes& data) const;
    void deliver(Label label, PacketSink& next);

    Bytes sequence_;  ///< One period of the randomiser.
    Bytes start_;
    Bytes tail_;
    Bytes pending_;
    bool has_started_ = false;
    Bytes data_;
};

}  // namespace groundgate::protocols::ccsds
