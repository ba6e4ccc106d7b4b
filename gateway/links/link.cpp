#include "gateway/links/link.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {

std::string_view name_of(LinkState state) {
    return state == LinkState::connected ? "CONNECTED" : state == LinkState::attempting ? "ATTEMPTING" : "DISCONNECTED";
}

Link::Link(LinkParts parts, PacketReceiver& receiver)
    : parts_(std::move(parts)),
      receiver_(receiver),
      transport_(make_transport({parts_.loop,
                                 parts_.log,
                                 config_.name(),
                                 config_,
                                 {.on_open = [this](const std::string& announcement) { on_open(announcement); },
                                  .on_failure = [this](const std::string& reason) { fail_after_reading(reason); },
                                  .on_source = [this](Source& source) { reader_.add(source); },
                                  .on_source_end = [this](Source& source) { reader_.finish(source); },
                                  .on_clients_change = [this] { parts_.on_change(); }}})),
      reader_(
          parts_, counters_,
          {.on_packet = [this](accessors::ByteView packet, const protocols::Label& label) { on_packet(packet, label); },
           .on_empty_frame =
               [this] {
                   if (gate_ && config_.query_rules->uses_templates) {
                       gate_->take("", {});
                   }
               },
           .has_room = [this] { return receiver_.has_room(); },
           .on_end =
               [this](Source& source, const std::string& reason) {
                   if (!transport_->drop(source, reason)) {
                       fail(reason);
                   }
               }}),
      write_stack_(config_.obstacle.empty() ? config_.make_stack(parts_.definitions) : protocols::ProtocolStack()),
      gate_(config_.query_rules ? make_gate() : nullptr),
      reconnect_timer_(parts_.loop, [this] { transport_->open(); }),
      write_timer_(parts_.loop, [this] { flush(); }),
      flusher_(parts_.loop, [this] { flush(); }),
      problem_(config_.obstacle) {}

std::unique_ptr<QueryGate> Link::make_gate() {
    return std::make_unique<QueryGate>(
        parts_.loop, *config_.query_rules,
        QueryGate::Actions{
            .write = [this](Transmission transmission) { enqueue(std::move(transmission)); },
            .deliver = [this](accessors::ByteView packet,
                              const protocols::Label& label) { receiver_.receive(packet, reader_.read_time(), label); },
            .reopen = [this] { reopen(); },
            .discard_input =
                [this] {
                    reader_.drain();
                    reader_.reset();
                }});
}

void Link::connect() {
    if (state_ == LinkState::disconnected && config_.obstacle.empty()) {
        state_ = LinkState::attempting;
        transport_->open();
        parts_.on_change();
    }
}

void Link::disconnect(const std::string& reason) {
    // Telemetry that has arrived must not be lost, but commands must not follow a disconnect.
    if (!config_.is_router) {
        reader_.drain();
    }
    is_reopening_ = false;
    if (state_ != LinkState::disconnected) {
        close(LinkState::disconnected, reason);
    }
}

void Link::on_open(const std::string& announcement) {
    state_ = LinkState::connected;
    // An unanswered CONNECT_CMD must not be sent round and round.
    sessions_ += std::exchange(is_reopening_, false) && gate_->last_query_went_first() ? 0 : 1;
    problem_.clear();
    ++counters_.connections;
    parts_.tap.start_connection();
    if (connection_messages_.admit()) {
        parts_.log.info("{}: {}{}", config_.name(), announcement, connection_messages_.note());
    }
    if (gate_) {
        gate_->on_open(config_.medium == Medium::tcp_client || config_.medium == Medium::tcp_server);
    }
    parts_.on_change();
}

void Link::on_packet(accessors::ByteView packet, const protocols::Label& label) {
    // A quick reply can be here before its query is known to have left.
    if (gate_ && gate_->is_sending()) {
        note_progress();
    }
    if (!gate_ || !gate_->take(packet, label)) {
        receiver_.receive(packet, reader_.read_time(), label);
    }
}

void Link::fail_after_reading(const std::string& reason) {
    const LinkState before = state_;
    reader_.drain();
    if (state_ == before) {
        fail(reason);
    }
}

void Link::fail(const std::string& reason) {
    constexpr double shortest_delay = 0.05;
    const bool retries = config_.interface->auto_reconnect;
    const double delay = std::max(config_.interface->reconnect_delay, shortest_delay);
    if (state_ == LinkState::connected || reason != problem_) {
        parts_.log.warn(connection_messages_, "{}: {}{}; {}", config_.name(),
                        state_ == LinkState::connected ? "link lost: " : "", reason,
                        retries ? fmt::format("trying every {} s", delay) : "not trying again (DONT_RECONNECT)");
    }
    is_reopening_ = false;
    close(retries ? LinkState::attempting : LinkState::disconnected, reason);
    if (retries) {
        reconnect_timer_.start(from_seconds(delay));
    }
}

void Link::reopen() {
    const std::string reason = "opening afresh before the next query, since the last is still unanswered";
    parts_.log.warn(connection_messages_, "{}: {}", config_.name(), reason);
    is_reopening_ = true;
    close(LinkState::attempting, reason);
    transport_->open();
}

void Link::close(LinkState next, const std::string& reason) {
    const bool changes = next != state_ || reason != problem_;
    if (Sink* sink = queue_.has_bytes_in_system() ? transport_->sink() : nullptr) {
        sink->abort();
    }
    state_ = next;
    problem_ = reason;
    reader_.clear();
    transport_->close();
    reconnect_timer_.cancel();
    write_timer_.cancel();
    queue_.abandon(problem_);
    if (gate_) {
        gate_->on_close(problem_);
    }
    if (gate_ && !is_reopening_) {
        gate_->cancel_waiting(problem_);
    }
    if (changes) {
        parts_.on_change();
    }
}

}  // namespace groundgate::gateway
