#include "tools/simulator/spacecraft.hpp"

#include "accessors/text.hpp"
#include "protocols/big_endian.hpp"
#include "protocols/ccsds/tc_frames_protocol.hpp"
#include "protocols/registry.hpp"

namespace groundgate::simulator {
namespace {

namespace ccsds = protocols::ccsds;

// tools/demo/radio/plugin.txt is the ground's side of these.
constexpr int uplink_channel = 0;
constexpr int farm_window = 20;
constexpr ccsds::FrameFormat downlink_format{.kind = ccsds::FrameKind::tm, .length = 1115, .scid = 42, .fecf_bytes = 2};

std::unique_ptr<protocols::Protocol> protocol_of(std::string_view words) {
    return protocols::make_protocol(accessors::split_words(words));
}

}  // namespace

Spacecraft::Spacecraft(accessors::Time epoch, std::uint32_t reports_per_second, const Radio& radio)
    : session_(*instrument_, epoch, {}, reports_per_second),
      loss_(radio.loss),
      random_(radio.seed),
      farm_(uplink_channel, farm_window),
      packets_(downlink_format, 0),
      idle_(downlink_format, 7) {
    auto frames = protocol_of("TC_FRAMES scid=42 map=0");
    dynamic_cast<ccsds::TcFramesProtocol&>(*frames).set_filter(
        [this](const ccsds::TcFrame& frame) { return !is_lost() && farm_.accept(frame); });
    uplink_.add(protocol_of("CLTU"));
    uplink_.add(std::move(frames));
    downlink_.add(protocol_of("CADU frame=1115 interleave=5"));
}

bool Spacecraft::is_lost() {
    return std::bernoulli_distribution(loss_)(random_);
}

void Spacecraft::lose_carrier() {
    uplink_.reset(*this);
}

void Spacecraft::receive(accessors::ByteView bytes, SimTime now) {
    now_ = now;
    static_cast<void>(uplink_.read(bytes, *this));
}

void Spacecraft::on_packet(accessors::ByteView command, const protocols::Label& /*label*/) {
    // The session reads a stream, which one packet of the wrong length would put out of step.
    if (command.size() > 6 && protocols::number_at(command, 4, 2) + 7 == command.size()) {
        session_.receive(command, now_);
    }
}

void Spacecraft::pack_telemetry(SimTime now) {
    constexpr std::size_t most_bytes = std::size_t{128} << 10;
    session_.skip_to(now - std::chrono::seconds(1));
    session_.produce(now, most_bytes);
    const accessors::Bytes packets = std::exchange(session_.output(), {});
    for (accessors::ByteView rest = packets; !rest.empty();) {
        const std::size_t size = protocols::number_at(rest, 4, 2) + 7;
        packets_.add(rest.substr(0, size));
        rest.remove_prefix(size);
    }
}

/// A frame that is lost has more errors than the code corrects. Any other may have a few.
void Spacecraft::add_noise(accessors::Bytes& cadu) {
    constexpr std::size_t marker_bytes = 4;
    for (std::uint64_t errors = is_lost() ? 300 : loss_ > 0 ? random_() % 4 : 0; errors > 0; --errors) {
        char& symbol = cadu[marker_bytes + random_() % (cadu.size() - marker_bytes)];
        symbol = static_cast<char>(symbol ^ static_cast<char>(1 + random_() % 255));
    }
}

accessors::Bytes Spacecraft::transmit(SimTime now) {
    pack_telemetry(now);
    accessors::Bytes signal;
    do {
        accessors::Bytes frame = (packets_.waiting() > 0 ? packets_ : idle_).next_frame(farm_.report().word());
        accessors::Bytes cadu = downlink_.write(frame);
        add_noise(cadu);
        signal += cadu;
    } while (packets_.waiting() > 0);
    return signal;
}

}  // namespace groundgate::simulator
