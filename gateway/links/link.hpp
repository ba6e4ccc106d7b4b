#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "gateway/io/event_loop.hpp"
#include "gateway/io/log.hpp"
#include "gateway/io/rate_meter.hpp"
#include "gateway/links/link_config.hpp"
#include "gateway/links/tcp_client.hpp"
#include "gateway/links/wire_tap.hpp"
#include "gateway/links/write_queue.hpp"
#include "protocols/protocol_stack.hpp"

namespace groundgate::gateway {

enum class LinkState { disconnected, attempting, connected };

std::string_view name_of(LinkState state);

struct LinkCounters {
    struct Drops {
        std::uint64_t times = 0;
        std::uint64_t bytes = 0;
    };

    std::uint64_t bytes_in = 0;
    std::uint64_t bytes_out = 0;
    std::uint64_t packets_in = 0;
    std::uint64_t packets_out = 0;
    std::uint64_t connections = 0;
    std::array<Drops, protocols::drop_reason_names.size()> drops;  ///< By DropReason.
    RateMeter packet_rate;
    RateMeter byte_rate;
};

/// Whoever takes a link's packets.
class PacketReceiver {
public:
    virtual ~PacketReceiver() = default;
    /// `time` is when its last byte was read.
    virtual void receive(accessors::ByteView packet, accessors::Time time) = 0;
    /// While this is false the link does not read, until resume_reading().
    virtual bool has_room() const = 0;
};

/// One interface: keeps it connected, cuts what it reads into packets, and writes frames to it.
class Link final : private protocols::PacketSink {
public:
    /// `on_change` follows each change of state and each read or write.
    Link(EventLoop& loop, Log& log, const LinkConfig& config, PacketReceiver& receiver, WireTap& tap,
         Callback on_change);

    /// Does nothing unless disconnected.
    void connect();
    /// Works in every state. What has already arrived is read first.
    void disconnect(const std::string& reason);
    void resume_reading();

    bool can_write() const { return state_ == LinkState::connected && config_.write_to; }
    /// Fills in what the protocols put inside `packet`, and returns the bytes for the wire. Throws ProtocolError.
    accessors::Bytes frame(accessors::Bytes& packet) const { return stack_.write(packet); }
    /// A frame goes out on this connection within the write timeout of its turn, or never. Its turn, by COMMAND_GAP,
    /// must come within `longest_wait`.
    void write(accessors::ByteView frame, Duration longest_wait, WriteQueue::Done done);
    void keep_gap_of(const Link& earlier) { gap_ends_at_ = earlier.gap_ends_at_; }
    void cancel_waiting_frames(std::string_view reason) { queue_.cancel_waiting(reason); }

    const LinkConfig& config() const { return config_; }
    LinkState state() const { return state_; }
    /// Why it is not connected.
    const std::string& problem() const { return problem_; }
    bool is_paused() const { return paused_; }
    std::size_t queued_frames() const { return queue_.size(); }
    const LinkCounters& counters() const { return counters_; }

private:
    void on_packet(accessors::ByteView packet) override;
    void on_drop(const protocols::Drop& drop) override;

    void on_open();
    void read_what_has_arrived();
    /// Takes what has already arrived, and then fails.
    void fail_after_reading(const std::string& reason);
    void fail(const std::string& reason);
    void close(LinkState next, const std::string& reason);

    void wait_for_input();
    /// Reads once. False if nothing came, or if the link failed.
    bool read();
    void check_read_timeout();
    void flush();

    Log& log_;
    const LinkConfig& config_;
    PacketReceiver& receiver_;
    WireTap& tap_;
    Callback on_change_;
    TcpClient client_;
    protocols::ProtocolStack stack_;
    WriteQueue queue_;
    Timer reconnect_timer_;
    Timer read_timer_;
    Timer write_timer_;
    Deferred flusher_;

    LinkState state_ = LinkState::disconnected;
    std::string problem_;
    bool paused_ = false;
    Instant heard_at_;
    Instant gap_ends_at_;
    accessors::Time read_time_;
    LinkCounters counters_;
    Throttle connection_messages_{10};
    Throttle drop_messages_;
    Throttle pause_messages_{1};
};

}  // namespace groundgate::gateway
