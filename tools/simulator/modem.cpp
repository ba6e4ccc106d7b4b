#include "tools/simulator/modem.hpp"

namespace groundgate::simulator {

Modem::Modem(gateway::EventLoop& loop, const gateway::Endpoint& local, std::uint32_t reports_per_second,
             const Spacecraft::Radio& radio)
    : spacecraft_(gateway::wall_time(), reports_per_second, radio),
      timer_(loop, [this] { send_downlink(); }),
      listener_(loop, local, std::bind_front(&Modem::take_client, this)) {}

void Modem::take_client(std::unique_ptr<gateway::Socket> socket) {
    socket_ = std::move(socket);
    unsent_.clear();
    spacecraft_.lose_carrier();
    wait_for_uplink();
    send_downlink();
}

void Modem::wait_for_uplink() {
    socket_->when_readable([this] {
        const gateway::Transfer transfer = socket_->read();
        spacecraft_.receive(transfer.bytes, now());
        transfer.failure.empty() ? wait_for_uplink() : close();
    });
}

void Modem::send_downlink() {
    constexpr std::chrono::milliseconds frame_period(20);
    constexpr std::size_t most_unsent_bytes = std::size_t{4} << 20;
    // A radio does not wait for its listener.
    if (const accessors::Bytes signal = spacecraft_.transmit(now()); unsent_.size() < most_unsent_bytes) {
        unsent_ += signal;
    }
    const gateway::Transfer transfer = socket_->write(unsent_);
    unsent_.erase(0, transfer.bytes.size());
    transfer.failure.empty() ? timer_.start(frame_period) : close();
}

void Modem::close() {
    socket_->close();
    timer_.cancel();
}

}  // namespace groundgate::simulator
