#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "gateway/links/link_reader.hpp"
#include "gateway/links/query_gate.hpp"

namespace groundgate::gateway {

enum class LinkState { disconnected, attempting, connected };

std::string_view name_of(LinkState state);

/// Whoever takes a link's packets.
class PacketReceiver {
public:
    virtual ~PacketReceiver() = default;
    /// `time` is when its last byte was read.
    virtual void receive(accessors::ByteView packet, accessors::Time time, const protocols::Label& label) = 0;
    /// While this is false the link does not read, until resume_reading().
    virtual bool has_room() const = 0;
};

/// One interface or router, on any medium: keeps it connected, cuts what it reads into packets, and writes frames.
class Link {
public:
    Link(LinkParts parts, PacketReceiver& receiver);

    /// Does nothing unless disconnected.
    void connect();
    /// Works in every state. What has already arrived is read first.
    void disconnect(const std::string& reason);
    void resume_reading() { reader_.resume(); }

    /// Also during the moment in which it is opened afresh for a query.
    bool can_write() const {
        return is_reopening_ || (state_ == LinkState::connected && transport_->sink() != nullptr);
    }
    /// Fills in what the protocols put inside `packet`, and returns the bytes for the wire. Throws std::runtime_error.
    accessors::Bytes frame(accessors::Bytes& packet, const protocols::Outgoing& outgoing);
    /// A frame goes out on this connection within the write timeout of its turn, or never. Its turn, by COMMAND_GAP
    /// and by the replies that are awaited, must come by `latest_start`.
    void write(Transmission transmission);
    /// For a router's telemetry, which has no outcome. It needs can_write().
    void forward(accessors::Bytes packet, const std::function<protocols::Outgoing(const accessors::Bytes&)>& describe);
    void keep_gap_of(const Link& earlier) { gap_ends_at_ = earlier.gap_ends_at_; }
    void cancel_waiting_frames(std::string_view reason);

    const LinkConfig& config() const { return parts_.config; }
    LinkState state() const { return state_; }
    /// Counts the connections that the instrument has to be set up for.
    std::uint64_t sessions() const { return sessions_; }
    /// Why it is not connected.
    const std::string& problem() const { return problem_; }
    bool is_paused() const { return reader_.is_paused(); }
    std::size_t queued_frames() const { return queue_.size() + (gate_ ? gate_->size() : 0); }
    const LinkCounters& counters() const { return counters_; }
    Transport::Counters transport_counters() const { return transport_->counters(); }
    QueryGate::Counters query_counters() const { return gate_ ? gate_->counters() : QueryGate::Counters{}; }

private:
    std::unique_ptr<QueryGate> make_gate();
    void on_open(const std::string& announcement);
    void on_packet(accessors::ByteView packet, const protocols::Label& label);
    /// Takes what has already arrived, and then fails.
    void fail_after_reading(const std::string& reason);
    void fail(const std::string& reason);
    void reopen();
    void close(LinkState next, const std::string& reason);

    void enqueue(Transmission transmission);
    void flush();
    /// False if it has to wait.
    bool write_next();
    void note_progress();
    void lose_output(const std::string& reason);

    LinkParts parts_;
    const LinkConfig& config_ = parts_.config;
    PacketReceiver& receiver_;
    LinkCounters counters_;
    std::unique_ptr<Transport> transport_;
    LinkReader reader_;
    protocols::ProtocolStack write_stack_;
    WriteQueue queue_;
    std::unique_ptr<QueryGate> gate_;
    Timer reconnect_timer_;
    Timer write_timer_;
    Deferred flusher_;
    LinkState state_ = LinkState::disconnected;
    bool is_reopening_ = false;
    std::uint64_t sessions_ = 0;
    std::string problem_;
    Instant gap_ends_at_;
    Throttle connection_messages_{10};
    Throttle forwarding_messages_;
};

}  // namespace groundgate::gateway
