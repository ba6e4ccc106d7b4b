#include "gateway/links/transmitter.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace groundgate::gateway {

Transmitter::Transmitter(const LinkConfig& config, const protocols::Definitions& definitions, Session& session,
                         Events events)
    : config_(config),
      session_(session),
      events_(std::move(events)),
      stack_(config.obstacle.empty() ? config.make_writing_stack(definitions) : protocols::ProtocolStack()),
      in_flight_(session, config.transport->write_timeout, !config.is_router) {
    session_.set_wake(events_.wake);
}

Instant Transmitter::gap_end() const {
    return std::max(earlier_gap_end_, in_flight_.last_end() + config_.command_gap);
}

Instant Transmitter::turn_after(std::size_t waiting, Instant now) const {
    return std::max(now, gap_end()) + config_.command_gap * static_cast<int>(waiting + in_flight_.unsent());
}

void Transmitter::check_frame_size(accessors::ByteView wire) const {
    if (const TransportTraits& traits = config_.transport->traits; wire.size() > traits.largest_frame) {
        throw protocols::ProtocolError(
            fmt::format("a {} has at most {} bytes", traits.frame_name, traits.largest_frame));
    }
}

accessors::Bytes Transmitter::frame(accessors::Bytes& packet, const protocols::Outgoing& outgoing) {
    if (config_.uplink) {
        return stack_.write_above(config_.uplink->depth, packet, outgoing);
    }
    accessors::Bytes wire = stack_.write(packet, outgoing);
    check_frame_size(wire);
    if (wire.empty()) {
        throw protocols::ProtocolError("it would have no bytes");
    }
    return wire;
}

void Transmitter::address(Transmission& transmission, const targets::Packet* packet) const {
    if (framer_ != nullptr && packet != nullptr) {
        transmission.name = {packet->target_name, packet->name};
    }
    if (config_.transport->traits.has_topics) {
        transmission.topic = packet != nullptr ? packet->topic() : "";
        if (transmission.topic.empty() || transmission.topic.find_first_of("+#") != std::string::npos) {
            throw protocols::ProtocolError("it needs a META TOPIC, without wildcards");
        }
    }
}

void Transmitter::note_written_elsewhere(const Transmission& transmission, accessors::ByteView bytes, Now now) {
    ++written_elsewhere_;
    earlier_gap_end_ = now.steady + config_.command_gap;
    events_.on_bytes(bytes);
    session_.on_transmitted(transmission, now);
}

void Transmitter::note_abandoned(const Transmission& transmission, bool may_have_begun, Now now) {
    earlier_gap_end_ = may_have_begun ? now.steady + config_.command_gap : earlier_gap_end_;
    session_.on_abandoned(transmission, may_have_begun);
}

void Transmitter::note_safeguards_changed() {
    have_safeguards_changed_ = true;
    wake();
}

bool Transmitter::push(SharedTransmission transmission, Now now) {
    if (in_flight_.unsent() >= most_frames || in_flight_.unsent_bytes() + transmission->frame.size() > most_bytes) {
        return false;
    }
    in_flight_.add(std::move(transmission), now);
    wake();
    return true;
}

Session::Output Transmitter::output(Instant now) const {
    return in_flight_.unsent() + being_framed() > 0 || in_flight_.unacknowledged() >= most_frames
               ? Session::Output::busy
           : now < gap_end() ? Session::Output::paused
                             : Session::Output::clear;
}

/// What the system holds when a link fails is uncertain, so for commands it is given little.
std::size_t Transmitter::batch_bytes() const {
    constexpr std::size_t commands_at_once = 1024;
    constexpr std::size_t telemetry_at_once = std::size_t{32} << 10;
    return config_.command_gap > Duration::zero() || !config_.transport->traits.takes_batches ? 0
           : config_.is_router                                                                ? telemetry_at_once
                                                                                              : commands_at_once;
}

void Transmitter::note_transmitted(Sink& sink, Now now) {
    // A device that has gone has nothing left to transmit either.
    if (in_flight_.unsent() > 0 && !sink.peer_has_closed()) {
        finish_transmitted(sink, now);
    }
}

void Transmitter::finish_transmitted(Sink& sink, Now now) {
    if (source_ != nullptr && in_flight_.unsent() > 1) {
        source_->conclude_together([&] { in_flight_.note_transmitted(sink, now); });
    } else {
        in_flight_.note_transmitted(sink, now);
    }
}

Session::Request Transmitter::prepare(Sink* sink, Now now) {
    if (std::exchange(have_safeguards_changed_, false) && sink != nullptr) {
        sink->drop_lagging_peers();
        if (framer_ != nullptr) {
            framer_->review(now);
        }
    }
    if (sink != nullptr) {
        note_transmitted(*sink, now);
    }
    const Transmission* waiting = source_ != nullptr ? source_->peek(now) : nullptr;
    const Session::Output state = output(now.steady);
    const bool needs_input = waiting != nullptr && waiting->rests_on_telemetry && state == Session::Output::clear;
    const Session::Request request = session_.advance(waiting, state, now);
    return request == Session::Request::none && needs_input ? Session::Request::read_input : request;
}

void Transmitter::note_input_read(Instant now) const {
    if (source_ != nullptr) {
        source_->note_input_read(now);
    }
}

bool Transmitter::release(Now now) {
    do {
        SharedTransmission next = session_.next(*source_, now);
        if (!next) {
            break;
        }
        in_flight_.add(std::move(next), now);
    } while (in_flight_.unsent_bytes() < batch_bytes());
    if (in_flight_.unsent() == 0) {
        return false;
    }
    if (const std::string problem = source_->commit(); !problem.empty()) {
        in_flight_.withdraw_all(problem, now);
    }
    return true;
}

void Transmitter::release_to_framer(Now now) {
    SharedTransmission next = session_.next(*source_, now);
    if (!next) {
        return;
    }
    if (const std::string problem = source_->commit(); !problem.empty()) {
        session_.on_abandoned(*next, false);
        next->on_not_sent(problem, now);
        wake();
    } else {
        framer_->frame(std::move(next), now);
    }
}

Transmitter::Turn Transmitter::write(Sink& sink, const ReadClock& read_clock) {
    Now now = read_clock();
    const std::size_t waiting = queued();
    if (std::string failure = in_flight_.find_failure(sink, now); !failure.empty()) {
        return {.failure = std::move(failure)};
    }
    const bool may_release = source_ != nullptr && (source_->size() > 0 || session_.has_frames()) &&
                             output(now.steady) == Session::Output::clear;
    if (!may_release && in_flight_.unsent() == 0) {
        return {};
    }
    // The system would take a write to a peer that has just closed, and it would be reported as written.
    if (sink.peer_has_closed()) {
        return {.failure = "closed by the other end"};
    }
    if (may_release && framer_ != nullptr) {
        release_to_framer(now);
        now = read_clock();
    } else if (may_release && release(now)) {
        now = read_clock();
    }
    if (!config_.is_router) {
        in_flight_.withdraw_barred(now);
    }
    // Each command's outcome goes to the journal, so they take turns with other work. Telemetry need not.
    for (bool goes_on = true; goes_on && now.steady >= gap_end();) {
        // The last command of a batch runs over its size.
        const Transfer transfer = in_flight_.write(sink, 2 * batch_bytes(), now);
        events_.on_bytes(transfer.bytes);
        if (!transfer.failure.empty()) {
            return {.failure = transfer.failure};
        }
        if (!transfer.bytes.empty()) {
            finish_transmitted(sink, now = read_clock());
        }
        goes_on = config_.is_router && !transfer.bytes.empty();
    }
    const bool has_more = in_flight_.unsent() > 0 || (queued() > 0 && queued() < waiting);
    return {.wants_writable = has_more && now.steady >= gap_end()};
}

std::optional<Instant> Transmitter::deadline(Now now) const {
    constexpr std::chrono::milliseconds acknowledgement_poll(5);
    Instant first =
        std::min(in_flight_.deadline().value_or(Instant::max()), session_.deadline().value_or(Instant::max()));
    if (const Transmission* waiting = source_ != nullptr ? source_->peek(now) : nullptr) {
        first = std::min(first, waiting->deadline + Duration(1));
    }
    if (queued() > 0 && gap_end() > now.steady) {
        first = std::min(first, gap_end());
    }
    if (in_flight_.unacknowledged() >= most_frames) {
        first = std::min(first, now.steady + acknowledgement_poll);
    }
    return first != Instant::max() ? std::optional(first) : std::nullopt;
}

void Transmitter::refuse_waiting(std::string_view reason, Now now) {
    if (source_ != nullptr) {
        source_->refuse_all(reason, now);
    }
}

}  // namespace groundgate::gateway
