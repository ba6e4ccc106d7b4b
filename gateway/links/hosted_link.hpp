#pragma once

#include "gateway/hosts/host_driver.hpp"
#include "gateway/links/hosted_writer.hpp"
#include "gateway/links/link_host.hpp"
#include "gateway/links/link_reader.hpp"

namespace groundgate::gateway {

/// The transport of a link that has code of its own. It is open while both the child and any built-in transport are,
/// and fails when either does, so the link's RECONNECT_DELAY is the pause before a new child.
///
///     closed -> starting the child -> opening the medium -> open
///
/// A child that has not failed is kept from one connection to the next, as the objects of COSMOS are.
class HostedLink final : public Transport, private Sink {
public:
    struct Events {
        Transport::Events transport;
        /// While this is false, no packet is taken from the child, until resume().
        std::function<bool()> has_room;
    };

    /// Neither the reader nor the transmitter is used before open().
    HostedLink(const LinkParts& parts, LinkReader& reader, Transmitter& transmitter, Events events);

    void open() override;
    void close() override;
    Sink* sink() override { return medium_ ? medium_->sink() : this; }
    bool has_peer() override { return !medium_ || medium_->has_peer(); }
    bool awaits_client() const override { return medium_ && medium_->awaits_client(); }
    Counters counters() const override { return medium_ ? medium_->counters() : Counters(); }
    bool drop(Source& source, const std::string& reason) override { return medium_ && medium_->drop(source, reason); }
    bool drop_output() override { return medium_ && medium_->drop_output(); }

    HostedWriter& writer() { return writer_; }
    void read(std::uint64_t stream, accessors::ByteView bytes, const protocols::Label& label, const ReadTime& time);
    void end_stream(std::uint64_t stream);
    bool has_room() const { return !child_ || child_->has_room(); }
    void resume() { update(); }
    /// Waits up to `patience` for the packets of what has been read. It does not wait twice for a child that is stuck.
    void drain(Duration patience);
    /// Drops the frames that have only begun.
    void reset();

private:
    enum class State { closed, starting, opening, open };

    // Commands never come this way: the child writes them.
    void when_writable(Callback /*ready*/) override {}
    Transfer write(accessors::ByteView /*bytes*/) override { return {.failure = "its own code does the writing"}; }

    void start_child();
    void open_medium();
    void connect_child(Callback then);
    void become_open(const std::string& announcement);
    void submit_early_commands();
    bool take_call(const accessors::Value& call);
    void take_packet(accessors::ByteView packet, const protocols::Label& label, const ReadTime& time);
    void release_held();
    void on_child_failure(const std::string& reason);
    /// Fails the link on a later turn of the loop, since the caller may be in the middle of reading the child's
    /// messages.
    void fail_soon(const std::string& reason);
    void update();

    const LinkParts& parts_;
    const LinkCode& code_ = *parts_.config.code;
    LinkReader& reader_;
    Events events_;
    std::shared_ptr<HostStatus> status_;
    std::unique_ptr<Transport> medium_;  ///< Null if the child reaches the instrument by itself.
    HostedWriter writer_;
    std::shared_ptr<LinkHost> child_;
    std::optional<HostDriver> driver_;
    State state_ = State::closed;
    bool has_started_ = false;      ///< The child has loaded its classes.
    bool is_connected_ = false;     ///< The child has been told to connect, and not since to disconnect.
    std::uint64_t connection_ = 0;  ///< Counts connections, so that a late answer about an earlier one is ignored.
    bool is_stuck_ = false;
    bool is_connection_confirmed_ = false;
    /// Commands that the code sent from its `connect`. They are kept until the link is open, since they would be
    /// refused before that.
    std::vector<accessors::Value> early_commands_;
    /// Packets and `closed` calls that came while the child was writing a command. They are kept back so that the
    /// session hears that a query has gone before it gets the reply.
    std::deque<accessors::Value> held_;
    std::string failure_;
    Deferred failing_;
    std::vector<std::uint64_t> closed_streams_;
    Deferred closing_;
    Deferred change_;
};

}  // namespace groundgate::gateway
