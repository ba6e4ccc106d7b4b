#include "gateway/links/link.hpp"

#include <algorithm>
#include <utility>

#include "gateway/links/hosted_link.hpp"
#include "gateway/links/uplink_session.hpp"

namespace groundgate::gateway {

std::string_view name_of(LinkState state) {
    return state == LinkState::connected ? "CONNECTED" : state == LinkState::attempting ? "ATTEMPTING" : "DISCONNECTED";
}

std::string_view name_of(LinkActivity activity) {
    constexpr auto names = std::to_array<std::string_view>({"down", "listening", "silent", "receiving", "write_only"});
    return names[static_cast<std::size_t>(activity)];
}

class Link::ForwardedPacket final : public Transmission {
public:
    explicit ForwardedPacket(Link& link) : link_(link) {}

    void on_transmitted(Now /*now*/) override {}
    void on_not_sent(std::string_view reason, Now /*now*/) override { link_.note_not_forwarded(reason); }
    void on_uncertain(std::string_view reason, Now /*now*/) override { link_.note_not_forwarded(reason); }

private:
    Link& link_;
};

Link::Link(LinkParts parts, PacketReceiver& receiver)
    : parts_(std::move(parts)),
      receiver_(receiver),
      transport_(make_transport()),
      reader_(parts_, counters_, reader_events()),
      session_(config_.make_session(parts_.definitions)),
      deliver_(std::bind_front(&Link::deliver, this)),
      transmitter_(config_, parts_.definitions, *session_,
                   {.wake = [this] { turn_.schedule(); },
                    .on_bytes =
                        [this](accessors::ByteView bytes) {
                            counters_.bytes_out += bytes.size();
                            parts_.tap.record(WireTap::Direction::write, bytes);
                        }}),
      reconnect_timer_(parts_.loop, [this] { transport_->open(); }),
      turn_timer_(parts_.loop, [this] { take_turn(); }),
      turn_(parts_.loop, [this] { take_turn(); }),
      problem_(config_.obstacle) {
    transmitter_.set_framer(hosted_ != nullptr ? &hosted_->writer() : nullptr);
    if (config_.reads_frames) {
        counters_.downlink = std::make_unique<protocols::ccsds::DownlinkStatus>();
        counters_.downlink->on_clcw = [this](const protocols::ccsds::Clcw& clcw) {
            for (Link* uplink : uplinks_) {
                uplink->take_clcw(clcw, Now::read());
            }
        };
    }
}

UplinkSession* Link::uplink_session() {
    return config_.uplink ? static_cast<UplinkSession*>(session_.get()) : nullptr;
}

void Link::send_clcws_to(std::vector<Link*> uplinks) {
    uplinks_ = std::move(uplinks);
    for (Link* uplink : uplinks_) {
        uplink->clcw_link_ = this;
    }
    if (!uplinks_.empty()) {
        resume_reading();
    }
}

void Link::take_clcw(const protocols::ccsds::Clcw& clcw, Now now) {
    // It can be here before its frame is known to have left.
    if (Sink* open = transmitter_.has_untransmitted_commands() ? sink() : nullptr) {
        transmitter_.note_transmitted(*open, now);
    }
    uplink_session()->receive_clcw(clcw, now);
}

void Link::deliver(accessors::ByteView packet, const protocols::Label& label) {
    if (!uplinks_.empty() && !receiver_.is_busy() && receiver_.is_full()) {
        reader_.on_drop({.size = packet.size(),
                         .reason = protocols::DropReason::no_room,
                         .detail = "the journal is full, so packets are lost while the link is read for its CLCWs",
                         .bytes = packet});
    } else if (!packet.empty()) {
        receiver_.receive(packet, reader_.read_time(), label);
    }
}

std::unique_ptr<Transport> Link::make_transport() {
    Transport::Events events{.on_open = [this](const std::string& announcement) { on_open(announcement); },
                             .on_failure = [this](const std::string& reason) { fail_after_reading(reason); },
                             .on_source = [this](Source& source) { reader_.add(source); },
                             .on_source_end = [this](Source& source) { reader_.finish(source); },
                             .on_clients_change = [this] { on_clients_change(); }};
    if (!config_.code) {
        return config_.transport->make(
            {parts_.loop, parts_.log, parts_.client_budget, config_.name(), config_.is_router, std::move(events)});
    }
    auto hosted = std::make_unique<HostedLink>(parts_, reader_, transmitter_,
                                               HostedLink::Events{std::move(events), [this] { return may_read(); }});
    hosted_ = hosted.get();
    return hosted;
}

LinkReader::Events Link::reader_events() {
    LinkReader::Events events{
        .on_packet = [this](accessors::ByteView packet, const protocols::Label& label) { on_packet(packet, label); },
        .on_empty_frame = [this] { on_empty_frame(); },
        .has_room = [this] { return may_read() && !is_busy_with_code(); },
        .is_busy = [this] { return receiver_.is_busy() || is_busy_with_code(); },
        .should_rest = [this] { return receiver_.should_rest(); },
        .on_end =
            [this](Source& source, const std::string& reason) {
                if (!transport_->drop(source, reason)) {
                    fail(reason);
                }
            }};
    if (hosted_ != nullptr) {
        events.on_frame = std::bind_front(&HostedLink::read, hosted_);
        events.on_stream_end = std::bind_front(&HostedLink::end_stream, hosted_);
    }
    return events;
}

bool Link::is_busy_with_code() const {
    return hosted_ != nullptr && !hosted_->has_room();
}

void Link::resume_reading() {
    reader_.resume();
    if (hosted_ != nullptr) {
        hosted_->resume();
    }
}

void Link::connect() {
    if (state_ == LinkState::disconnected && config_.obstacle.empty()) {
        state_ = LinkState::attempting;
        transport_->open();
        announce_change();
    }
}

void Link::disconnect(const std::string& reason) {
    // Telemetry that has arrived must not be lost, but commands must not follow a disconnect.
    if (!config_.is_router) {
        reader_.drain();
    }
    if (hosted_ != nullptr && !config_.is_router) {
        hosted_->drain(std::chrono::seconds(1));
    }
    if (Sink* open = sink()) {
        transmitter_.settle(*open, Now::read());
    }
    is_reopening_ = false;
    if (state_ != LinkState::disconnected) {
        close(LinkState::disconnected, reason);
    }
}

LinkActivity Link::activity(Instant now) const {
    if (!can_receive()) {
        return state_ == LinkState::connected ? LinkActivity::listening : LinkActivity::down;
    }
    if (!config_.transport->read_from) {
        return LinkActivity::write_only;
    }
    const std::optional<Instant> heard_at = counters_.reads.last();
    if (heard_at >= opened_at_ && now - *heard_at <= counters_.reads.patience()) {
        return LinkActivity::receiving;
    }
    return config_.transport->traits.has_connection ? LinkActivity::silent : LinkActivity::listening;
}

void Link::announce_change() {
    transmitter_.set_available(is_reopening_ || (state_ == LinkState::connected && transport_->has_peer()));
    parts_.on_change();
}

void Link::on_open(const std::string& announcement) {
    state_ = LinkState::connected;
    opened_at_ = is_reopening_ ? opened_at_ : Clock::now();
    setups_ += !std::exchange(is_reopening_, false) || session_->repeats_setup() ? 1 : 0;
    problem_.clear();
    ++counters_.connections;
    parts_.tap.start_connection();
    if (connection_messages_.admit()) {
        parts_.log.info("{}: {}{}", config_.name(), announcement, connection_messages_.note());
    }
    session_->on_open(config_.transport->traits.has_fresh_connections, Now::read());
    turn_.schedule();
    announce_change();
}

void Link::on_clients_change() {
    opened_at_ = transport_->awaits_client() ? Clock::now() : opened_at_;
    if (!transport_->has_peer()) {
        lose_output("closed by the other end");
    }
    announce_change();
}

void Link::on_packet(accessors::ByteView packet, const protocols::Label& label) {
    // A quick reply can be here before its command is known to have left.
    if (Sink* open = session_->awaits_transmission() || transmitter_.has_untransmitted_commands() ? sink() : nullptr) {
        transmitter_.note_transmitted(*open, reader_.read_time().now);
        turn_.schedule();
    }
    if (session_->receive(packet, label, deliver_, reader_.read_time().now)) {
        turn_.schedule();
    }
}

/// To a text instrument, an empty line is a line.
void Link::on_empty_frame() {
    if (config_.query_rules && config_.query_rules->uses_templates) {
        on_packet("", {});
    }
}

void Link::forward(const targets::Packet& definition, accessors::Bytes packet,
                   const std::function<protocols::Outgoing(const accessors::Bytes&)>& describe) {
    try {
        accessors::Bytes wire = transmitter_.frame(packet, describe(packet));
        if (transport_->broadcast(wire)) {
            ++broadcasts_;
            counters_.bytes_out += wire.size();
            parts_.tap.record(WireTap::Direction::write, wire);
            turn_.schedule();
            return;
        }
        auto forwarded = std::make_shared<ForwardedPacket>(*this);
        forwarded->frame = std::move(wire);
        transmitter_.address(*forwarded, &definition);
        if (hosted_ != nullptr) {
            hosted_->writer().frame(std::move(forwarded), Now::read());
        } else if (!transmitter_.push(std::move(forwarded), Now::read())) {
            note_not_forwarded("too many are waiting for the link");
        }
    } catch (const protocols::IgnoredPacket&) {
        return;
    } catch (const std::runtime_error& error) {
        note_not_forwarded(error.what());
    }
}

void Link::note_not_forwarded(std::string_view reason) {
    ++counters_.not_forwarded;
    parts_.log.warn(forwarding_messages_, "{}: a packet is not forwarded: {}", config_.name(), reason);
}

void Link::take_turn() {
    const Now start = Now::read();
    meet(transmitter_.prepare(sink(), start));
    if (Sink* open = sink()) {
        const Transmitter::Turn turn = transmitter_.write(*open, Now::read);
        if (!turn.failure.empty()) {
            lose_output(turn.failure);
        } else if (turn.wants_writable) {
            open->when_writable([this] { take_turn(); });
        }
    }
    // A turn that comes too early does no harm, so a steady flow of commands leaves the timer alone.
    if (const auto due = transmitter_.deadline(start); due && (!turn_timer_.is_running() || *due < turn_due_)) {
        turn_timer_.start_at(turn_due_ = *due);
    }
    announce_change();
}

void Link::read_input() {
    reader_.drain();
    if (hosted_ != nullptr) {
        hosted_->drain(std::chrono::milliseconds(50));
    }
}

void Link::meet(Session::Request request) {
    if (request == Session::Request::reopen) {
        reopen();
    } else if (request != Session::Request::none) {
        read_input();
        if (clcw_link_ != this) {
            clcw_link_->read_input();
        }
        transmitter_.note_input_read(Clock::now());
    }
    if (request == Session::Request::discard_input) {
        reader_.reset();
        if (hosted_ != nullptr) {
            hosted_->reset();
        }
    }
}

void Link::lose_output(const std::string& reason) {
    transmitter_.abandon(sink(), reason, Now::read());
    if (transport_->drop_output()) {
        // A server stays open, but frames that were meant for this client must not go to the next.
        if (config_.uplink) {
            session_->on_close(reason, Now::read());
        }
        transmitter_.refuse_waiting(reason, Now::read());
    } else {
        fail_after_reading(reason);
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
    transmitter_.settle(*sink(), Now::read());
    is_reopening_ = true;
    close(LinkState::attempting, reason);
    transport_->open();
}

void Link::close(LinkState next, const std::string& reason) {
    const bool changes = next != state_ || reason != problem_;
    const Now now = Now::read();
    transmitter_.set_available(is_reopening_);
    transmitter_.abandon(sink(), reason, now);
    state_ = next;
    problem_ = reason;
    reader_.clear();
    transport_->close();
    reconnect_timer_.cancel();
    turn_timer_.cancel();
    session_->on_close(problem_, now);
    if (!is_reopening_) {
        transmitter_.refuse_waiting(problem_, now);
    }
    if (changes) {
        announce_change();
    }
}

}  // namespace groundgate::gateway
