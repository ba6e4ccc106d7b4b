#pragma once

#include <random>

#include "protocols/ccsds/farm1.hpp"
#include "protocols/ccsds/frame_packer.hpp"
#include "tools/simulator/session.hpp"

namespace groundgate::simulator {

/// INST on a spacecraft, behind a radio that loses frames: bytes and times in, bytes out. It takes CLTUs through its
/// own FARM-1, and sends TM frames in CADUs, with packets on channel 0 and idle frames on channel 7.
class Spacecraft final : private protocols::PacketSink {
public:
    struct Radio {
        double loss = 0.1;  ///< The share of frames that is lost, each way.
        std::uint64_t seed = 1;
    };

    Spacecraft(accessors::Time epoch, std::uint32_t reports_per_second, const Radio& radio);
    Spacecraft(const Spacecraft&) = delete;
    Spacecraft& operator=(const Spacecraft&) = delete;
    ~Spacecraft() override = default;

    /// The uplink starts afresh. The FARM keeps its state.
    void lose_carrier();
    void receive(accessors::ByteView bytes, SimTime now);
    /// The CADUs for all that is due, or an idle one, as they reach the ground.
    accessors::Bytes transmit(SimTime now);

private:
    void on_packet(accessors::ByteView command, const protocols::Label& label) override;
    void on_drop(const protocols::Drop& /*drop*/) override {}

    bool is_lost();
    void pack_telemetry(SimTime now);
    void add_noise(accessors::Bytes& cadu);

    std::unique_ptr<Instrument> instrument_ = make_camera();
    Session session_;
    SimTime now_{};
    double loss_;
    std::mt19937_64 random_;
    protocols::ccsds::Farm1 farm_;
    protocols::ProtocolStack uplink_;
    protocols::ccsds::FramePacker packets_;
    protocols::ccsds::FramePacker idle_;
    protocols::ProtocolStack downlink_;
};

}  // namespace groundgate::simulator
