#pragma once

#include <deque>

#include "gateway/hosts/host.hpp"
#include "gateway/links/lent_protocols.hpp"
#include "gateway/links/link_config.hpp"
#include "gateway/links/read_time.hpp"

namespace groundgate::gateway {

/// The child of one link, as a reader: bytes go in, and packets come back with the time at which those were read. It
/// needs no event loop, so `decode` uses it too.
class LinkHost final : private protocols::PacketSink {
public:
    /// The longest that a child with bytes to read may go without giving a packet or an answer.
    static constexpr Duration read_limit = std::chrono::seconds(5);

    struct Parts {
        const LinkConfig& config;
        protocols::Definitions definitions;
        HostContext& context;
        std::shared_ptr<HostStatus> status;
    };

    struct Events {
        std::function<void(accessors::ByteView, const protocols::Label&, const ReadTime&)> on_packet;
        LentProtocols::DropHandler on_drop;
        /// Gets each call first, and gives true if it takes it.
        std::function<bool(const accessors::Value& call)> on_call;
        std::function<void()> on_read_done;
        protocols::ccsds::DownlinkStatus* downlink = nullptr;  ///< For the built-in protocols beyond the child.
    };

    /// `purpose` is `run` or `decode`. If the child cannot load its classes, the host fails.
    LinkHost(Parts parts, Events events, std::string_view purpose, std::function<void()> on_started);

    void read(std::uint64_t stream, accessors::ByteView bytes, const protocols::Label& label, const ReadTime& time);
    /// For a call that `on_call` has kept back.
    void serve(const accessors::Value& call);
    bool has_room() const;
    bool has_unread() const { return !reads_.empty(); }
    /// Drops the frames that have only begun, in the built-in protocols.
    void reset();
    /// Once the host has failed: counts what it had as lost.
    void abandon_reads();

    Host& host() { return host_; }

private:
    struct Read {
        std::size_t size;
        ReadTime time;
        protocols::Label label;  ///< Without its string views, whose texts the next two members own.
        targets::PacketName name;
        std::string extra;
    };

    void on_packet(accessors::ByteView packet, const protocols::Label& label) override {
        events_.on_packet(packet, label, time_);
    }
    void on_drop(const protocols::Drop& drop) override { events_.on_drop(drop); }
    protocols::ccsds::DownlinkStatus* downlink() override { return events_.downlink; }
    void take_packet(const accessors::Value& message);
    void pass_on(accessors::ByteView packet, const protocols::Label& label, const ReadTime& time);
    void finish_read(const accessors::Value& answer);

    Parts parts_;
    Events events_;
    LentProtocols lent_;
    protocols::ProtocolStack inner_;
    std::deque<Read> reads_;
    std::size_t unread_bytes_ = 0;
    ReadTime time_;  ///< Of the packet that is being passed on.
    Host host_;
};

}  // namespace groundgate::gateway
