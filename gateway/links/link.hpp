#pragma once

#include <memory>
#include <string>

#include "gateway/links/link_reader.hpp"
#include "gateway/links/transmitter.hpp"

namespace groundgate::gateway {

class HostedLink;
class UplinkSession;

enum class LinkState { disconnected, attempting, connected };

std::string_view name_of(LinkState state);

/// What is known of the other end. A link can be CONNECTED with nobody there.
enum class LinkActivity {
    down,
    listening,  ///< A server has no client, or no datagram has come lately.
    silent,     ///< There is a connection, but nothing has come on it, or nothing for longer than is usual.
    receiving,
    write_only,
};

std::string_view name_of(LinkActivity activity);

/// Whoever takes a link's packets.
class PacketReceiver {
public:
    virtual ~PacketReceiver() = default;

    virtual void receive(accessors::ByteView packet, const ReadTime& time, const protocols::Label& label) = 0;
    /// While this is false the link does not read, until resume_reading().
    virtual bool has_room() const = 0;
    /// Its packets come faster than Redis takes them, so reading them sooner would only hold up other links.
    virtual bool should_rest() const { return false; }
    /// For a link that has to be read whether or not there is room: it can keep no more packets.
    virtual bool is_full() const { return !has_room(); }
    /// It will have room as soon as it has done with what it has, whatever Redis does.
    virtual bool is_busy() const = 0;
};

/// Keeps a transport connected, and drives its session: it reads packets for it, writes what it releases, and keeps its
/// timers. docs/architecture.md draws the states.
class Link {
public:
    Link(LinkParts parts, PacketReceiver& receiver);

    /// Does nothing unless disconnected.
    void connect();
    /// Works in every state. What has already arrived is read first.
    void disconnect(const std::string& reason);
    void resume_reading();

    bool can_write() const { return transmitter_.is_available(); }
    Transmitter& transmitter() { return transmitter_; }
    /// Null unless it sends TC frames through one.
    UplinkSession* uplink_session();
    /// Those whose COP-1 gets the CLCWs that this link reads. This is called again for every link before any is
    /// destroyed.
    void send_clcws_to(std::vector<Link*> uplinks);
    /// For a router's telemetry, which has no outcome. It needs can_write().
    void forward(const targets::Packet& definition, accessors::Bytes packet,
                 const std::function<protocols::Outgoing(const accessors::Bytes&)>& describe);

    const LinkConfig& config() const { return parts_.config; }
    LinkState state() const { return state_; }
    LinkActivity activity(Instant now) const;
    /// Whether anything could arrive just now.
    bool can_receive() const { return state_ == LinkState::connected && !transport_->awaits_client(); }
    /// What was read before this came from an earlier connection, or from clients that have all gone.
    Instant opened_at() const { return opened_at_; }
    accessors::ByteView unfinished_frame() const { return reader_.unfinished(); }
    /// Counts the connections that the instrument has to be set up for.
    std::uint64_t setups() const { return setups_; }
    /// Why it is not connected.
    const std::string& problem() const { return problem_; }
    bool is_paused() const {
        return reader_.is_paused() && !is_busy_with_code() && (config_.is_router || !receiver_.is_busy());
    }
    std::size_t queued_frames() const { return transmitter_.queued(); }
    const LinkCounters& counters() const { return counters_; }
    std::uint64_t packets_out() const { return broadcasts_ + transmitter_.frames_transmitted(); }
    Transport::Counters transport_counters() const { return transport_->counters(); }
    Session::Counters session_counters() const { return session_->counters(); }

private:
    class ForwardedPacket;

    std::unique_ptr<Transport> make_transport();
    LinkReader::Events reader_events();
    bool is_busy_with_code() const;
    /// COP-1 must get its CLCWs even while the packets that come with them cannot be kept.
    bool may_read() const { return receiver_.has_room() || (!uplinks_.empty() && !receiver_.is_busy()); }
    void deliver(accessors::ByteView packet, const protocols::Label& label);
    void take_clcw(const protocols::ccsds::Clcw& clcw, Now now);
    /// Null unless connected.
    Sink* sink() { return state_ == LinkState::connected ? transport_->sink() : nullptr; }
    void on_open(const std::string& announcement);
    void on_clients_change();
    void on_packet(accessors::ByteView packet, const protocols::Label& label);
    void on_empty_frame();
    void note_not_forwarded(std::string_view reason);

    void take_turn();
    void read_input();
    void meet(Session::Request request);
    void lose_output(const std::string& reason);

    /// Takes what has already arrived, and then fails.
    void fail_after_reading(const std::string& reason);
    void fail(const std::string& reason);
    void reopen();
    void close(LinkState next, const std::string& reason);
    void announce_change();

    LinkParts parts_;
    const LinkConfig& config_ = parts_.config;
    PacketReceiver& receiver_;
    LinkCounters counters_;
    HostedLink* hosted_ = nullptr;  ///< The transport, if the link has code of its own.
    std::unique_ptr<Transport> transport_;
    LinkReader reader_;
    std::unique_ptr<Session> session_;
    Session::Deliver deliver_;
    Transmitter transmitter_;
    std::vector<Link*> uplinks_;
    Link* clcw_link_ = this;  ///< The one that reads the CLCWs for this one.
    Timer reconnect_timer_;
    Timer turn_timer_;
    Instant turn_due_;
    Deferred turn_;
    LinkState state_ = LinkState::disconnected;
    Instant opened_at_;
    bool is_reopening_ = false;
    std::uint64_t setups_ = 0;
    std::uint64_t broadcasts_ = 0;
    std::string problem_;
    Throttle connection_messages_{10};
    Throttle forwarding_messages_;
};

}  // namespace groundgate::gateway
