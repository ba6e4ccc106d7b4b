#pragma once

#include "protocols/ccsds/downlink_status.hpp"
#include "protocols/frame_layer.hpp"

namespace groundgate::protocols::ccsds {

/// A layer that counts what it sees in a DownlinkStatus.
class DownlinkLayer : public FrameLayer {
protected:
    /// The sink's status, or the layer's own if the sink keeps none. The counts cannot just be skipped, since a layer
    /// reads them back: to tell whether a frame was lost, for example.
    DownlinkStatus& status_for(PacketSink& sink) {
        DownlinkStatus* status = sink.downlink();
        return status != nullptr ? *status : own_status_;
    }

private:
    DownlinkStatus own_status_;
};

}  // namespace groundgate::protocols::ccsds
