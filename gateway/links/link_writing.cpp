#include <algorithm>
#include <utility>

#include "gateway/links/link.hpp"

// The members of Link that write.

namespace groundgate::gateway {

accessors::Bytes Link::frame(accessors::Bytes& packet, const protocols::Outgoing& outgoing) {
    constexpr std::size_t largest_datagram = 65'507;
    accessors::Bytes wire = write_stack_.write(packet, outgoing);
    if (config_.medium == Medium::udp && wire.size() > largest_datagram) {
        throw protocols::ProtocolError(fmt::format("a datagram has at most {} bytes", largest_datagram));
    }
    return wire;
}

void Link::write(Transmission transmission) {
    if (gate_ && can_write()) {
        gate_->push(std::move(transmission));
    } else {
        enqueue(std::move(transmission));
    }
}

void Link::enqueue(Transmission transmission) {
    const Instant now = Clock::now();
    const Instant turn = std::max(now, gap_ends_at_) + config_.command_gap * static_cast<int>(queue_.size());
    if (!can_write() || !queue_.has_room(transmission.frame.size())) {
        transmission.done(Written::none,
                          can_write() ? "too many commands are waiting for the link" : "it is not connected");
        return;
    }
    if (turn > std::max(now, transmission.latest_start)) {
        transmission.done(Written::none, "its turn, by COMMAND_GAP, would come after --max-command-age");
        return;
    }
    queue_.push(transmission.frame, turn + config_.write_timeout,
                [this, done = std::move(transmission.done)](Written written, std::string_view reason) {
                    counters_.packets_out += written == Written::all ? 1 : 0;
                    if (written != Written::none) {
                        gap_ends_at_ = Clock::now() + config_.command_gap;
                    }
                    done(written, reason);
                });
    flusher_.schedule();
}

void Link::forward(accessors::Bytes packet,
                   const std::function<protocols::Outgoing(const accessors::Bytes&)>& describe) {
    const auto note = [this](Written written, std::string_view reason) {
        if (written != Written::all) {
            ++counters_.not_forwarded;
            parts_.log.warn(forwarding_messages_, "{}: a packet is not forwarded: {}", config_.name(), reason);
        }
    };
    try {
        accessors::Bytes wire = frame(packet, describe(packet));
        if (!transport_->broadcast(wire)) {
            enqueue({.frame = std::move(wire), .latest_start = Instant::max(), .done = note});
            return;
        }
        ++counters_.packets_out;
        counters_.bytes_out += wire.size();
        parts_.tap.record(WireTap::Direction::write, wire);
        flusher_.schedule();
    } catch (const protocols::IgnoredPacket&) {
        return;
    } catch (const std::runtime_error& error) {
        note(Written::none, error.what());
    }
}

void Link::cancel_waiting_frames(std::string_view reason) {
    queue_.cancel_waiting(reason);
    if (gate_) {
        gate_->cancel_waiting(reason);
    }
}

void Link::note_progress() {
    if (const Sink* sink = queue_.has_bytes_in_system() ? transport_->sink() : nullptr;
        sink != nullptr && !sink->peer_has_closed()) {
        queue_.note_untransmitted(sink->untransmitted());
    }
}

void Link::flush() {
    // Each command's outcome goes to the journal, so they take turns with other work. Telemetry need not.
    constexpr int writes_per_turn = 8192;
    note_progress();
    if (gate_ && gate_->is_sending() && !queue_.is_mid_frame()) {
        reader_.drain();
        if (gate_->takes_anything()) {
            reader_.reset();
        }
    }
    for (int writes = 1; write_next() && config_.is_router && writes < writes_per_turn;) {
        ++writes;
    }
    parts_.on_change();
}

bool Link::write_next() {
    constexpr std::size_t commands_at_once = 1024;
    constexpr std::size_t telemetry_at_once = std::size_t{64} << 10;
    const auto deadline = queue_.next_deadline();
    if (!deadline) {
        return false;
    }
    Sink* sink = transport_->sink();
    // The system would take a write to a peer that has just closed, and it would be reported as written.
    if (const bool is_late = Clock::now() >= *deadline; is_late || sink == nullptr || sink->peer_has_closed()) {
        lose_output(is_late ? fmt::format("a write took over {} s", to_seconds(config_.write_timeout))
                            : "closed by the other end");
        return false;
    }
    const bool is_paced = config_.command_gap > Duration::zero();
    if (is_paced && !queue_.is_mid_frame() && Clock::now() < gap_ends_at_) {
        write_timer_.start_at(gap_ends_at_);
        return false;
    }
    const accessors::ByteView bytes = queue_.next_bytes(is_paced || config_.medium == Medium::udp ? 0
                                                        : config_.is_router                       ? telemetry_at_once
                                                                                                  : commands_at_once);
    const Transfer transfer = bytes.empty() ? Transfer{} : sink->write(bytes);
    parts_.tap.record(WireTap::Direction::write, transfer.bytes);
    if (!transfer.failure.empty()) {
        lose_output(transfer.failure);
        return false;
    }
    counters_.bytes_out += transfer.bytes.size();
    queue_.hand_over(transfer.bytes.size());
    queue_.note_untransmitted(sink->untransmitted());
    if (const auto next = queue_.next_deadline()) {
        sink->when_writable([this] { flush(); });
        write_timer_.start_at(*next);
    }
    return !transfer.bytes.empty();
}

void Link::lose_output(const std::string& reason) {
    if (config_.medium != Medium::tcp_server) {
        fail_after_reading(reason);
        return;
    }
    if (Sink* sink = transport_->sink()) {
        sink->abort();
    }
    queue_.abandon(reason);
}

}  // namespace groundgate::gateway
