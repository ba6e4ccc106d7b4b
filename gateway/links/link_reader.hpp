#pragma once

#include <limits>
#include <map>

#include "gateway/hosts/host_context.hpp"
#include "gateway/links/link_config.hpp"
#include "gateway/links/link_counters.hpp"
#include "gateway/links/read_time.hpp"
#include "gateway/links/wire_tap.hpp"

namespace groundgate::gateway {

/// What the two halves of a link share.
struct LinkParts {
    EventLoop& loop;
    Log& log;
    ClientBudget& client_budget;
    const LinkConfig& config;
    WireTap& tap;
    protocols::Definitions definitions;
    Callback on_change;  ///< Follows each change of state and each read or write.
    /// For a link that reads commands: how often to look whether any are waiting, which bounds the error in their age.
    std::optional<Duration> arrival_interval;
    HostContext& hosts;
};

/// Reads a link's connections, each through a protocol stack of its own.
class LinkReader final : private protocols::PacketSink {
public:
    struct Events {
        std::function<void(accessors::ByteView, const protocols::Label&)> on_packet;
        Callback on_empty_frame;
        /// While this is false nothing is read, until resume().
        std::function<bool()> has_room;
        std::function<bool()> is_busy;      ///< See PacketReceiver.
        std::function<bool()> should_rest;  ///< The same.
        /// The source has already been removed.
        std::function<void(Source&, const std::string& reason)> on_end;
        /// For a link with code of its own, which gives the packets back to deliver(). Otherwise these are empty. Each
        /// source is a stream, with a number that no other has had.
        std::function<void(std::uint64_t stream, accessors::ByteView, const protocols::Label&, const ReadTime&)>
            on_frame;
        std::function<void(std::uint64_t stream)> on_stream_end;
    };

    LinkReader(const LinkParts& parts, LinkCounters& counters, Events events);

    void add(Source& source);
    /// Takes what has already arrived, and forgets the source if it still has it.
    void finish(Source& source);
    void clear();
    /// Takes what has already arrived.
    void drain();
    /// Drops the frames that have only begun.
    void reset();
    void resume();

    // For a link with code of its own.
    /// Counts bytes that the code has read by itself.
    void note_read(accessors::ByteView bytes, Instant now);
    void deliver(accessors::ByteView packet, const protocols::Label& label, const ReadTime& time);
    void on_drop(const protocols::Drop& drop) override;
    protocols::ccsds::DownlinkStatus* downlink() override { return counters_.downlink.get(); }
    /// Does nothing if it has already ended.
    void end_stream(std::uint64_t stream, const std::string& reason);

    bool is_paused() const { return paused_; }
    /// The longest start of a frame that waits for its rest. Valid until the next read.
    accessors::ByteView unfinished() const;
    /// Of the packet that is being delivered.
    const ReadTime& read_time() const { return read_time_; }

private:
    struct Input {
        protocols::ProtocolStack stack;
        Instant heard_at;
        std::uint64_t stream;
    };

    void on_packet(accessors::ByteView packet, const protocols::Label& label) override;
    void take_packet(accessors::ByteView packet, const protocols::Label& label);

    std::vector<Source*> sources() const;
    void wait_for(Source& source);
    void take_turn(Source& source);
    /// Reads up to `most` times, or until it has `enough` bytes. False if nothing came, or if the source has ended.
    bool read(Source& source, int most, std::uint64_t enough = std::numeric_limits<std::uint64_t>::max());
    bool read_once(Source& source, Input& input);
    /// False if the stream has to start again.
    bool read_frames(Input& input, const Transfer& transfer);
    void remove(Source& source);
    void end(Source& source, const std::string& reason);
    void check_timeouts();
    void watch_arrivals();

    const LinkParts& parts_;
    const TransportConfig& transport_ = *parts_.config.transport;
    LinkCounters& counters_;
    Events events_;
    std::map<Source*, Input> inputs_;
    Timer timer_;
    Timer arrival_timer_;
    Timer rest_timer_;
    bool paused_ = false;
    ReadTime read_time_;
    std::uint64_t streams_ = 0;
    std::uint64_t stream_ = 0;  ///< That is being read.
    std::string last_problem_;
    Throttle drop_messages_;
    Throttle crc_messages_;
    Throttle pause_messages_{1};
};

}  // namespace groundgate::gateway
