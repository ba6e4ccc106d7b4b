#pragma once

#include <memory>
#include <vector>

#include "protocols/protocol.hpp"

namespace groundgate::protocols {

class FrameLayer;

namespace ccsds {
struct DownlinkStatus;
}  // namespace ccsds

/// Receives what a stack makes of the bytes. A packet is valid only during the call.
class PacketSink {
public:
    virtual ~PacketSink() = default;
    virtual void on_packet(ByteView packet, const Label& label) = 0;
    virtual void on_drop(const Drop& drop) = 0;
    /// Where the layers of a space link count their frames. Null if the sink has no use for the counts.
    virtual ccsds::DownlinkStatus* downlink() { return nullptr; }
};

enum class Direction { read, write, read_write };

/// The protocols of one connection, with their buffers. With none, each read is a packet.
class ProtocolStack {
public:
    /// The first added is nearest the wire.
    void add(std::unique_ptr<Protocol> protocol, Direction direction = Direction::read_write);

    /// Makes this the far end of the link, which reads what this end writes.
    void reverse_directions();

    /// Delivers every packet that `bytes` completes. False if the stream fell out of step: the buffers are then empty,
    /// and the connection has to start again.
    [[nodiscard]] bool read(ByteView bytes, PacketSink& sink);
    /// The same, for bytes of which something is known already.
    [[nodiscard]] bool read(ByteView bytes, PacketSink& sink, const Label& label);
    /// Ends the stream. What is still buffered is reported as orphaned.
    void reset(PacketSink& sink);
    /// The start of a frame that waits for its rest, if one does. Valid until the next read.
    ByteView unfinished() const;

    /// Fills in what lies inside `packet`, and returns the bytes for the wire. Throws ProtocolError.
    Bytes write(Bytes& packet, const Outgoing& outgoing = {});
    // write() in two halves, for a caller that does the work of the layer at `depth` itself, as the COP-1 session does
    // for TC_FRAMES. Each throws ProtocolError.
    /// Fills in the packet, and wraps it in the layers above `depth`. The result is that layer's input.
    Bytes write_above(std::size_t depth, Bytes& packet, const Outgoing& outgoing);
    /// Wraps that layer's output in the layers below it. The result goes on the wire.
    Bytes write_below(std::size_t depth, Bytes frame) { return wrap(0, depth, std::move(frame), {}); }

    /// Null if no layer pairs commands with replies.
    const QueryRules* query_rules() const;

private:
    struct Layer {
        std::unique_ptr<Protocol> protocol;
        Direction direction;
        Bytes pending;
        FrameLayer* frames;  ///< `protocol` if that is a FrameLayer, and otherwise null.
    };
    class Relay;

    bool read_from(std::size_t depth, ByteView bytes, const Label& outer, PacketSink& sink);
    void fill_in(Bytes& packet, const Outgoing& outgoing);
    /// Passes `bytes` through the layers from `end - 1` down to `first`.
    Bytes wrap(std::size_t first, std::size_t end, Bytes bytes, const Outgoing& outgoing);

    std::vector<Layer> layers_;
};

}  // namespace groundgate::protocols
