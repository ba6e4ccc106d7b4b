#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "gateway/links/transmission.hpp"
#include "protocols/protocol.hpp"

namespace groundgate::gateway {

/// The conversation with an instrument: which command may go when, and which packets are replies. It belongs to the
/// interface, so it outlasts connections. It does no I/O and reads no clock, so a test can run it at any speed.
///
/// By itself, a session lets everything through in both directions.
class Session {
public:
    /// What it needs the link to do.
    enum class Request {
        none,
        read_input,     ///< Deliver all that has already arrived.
        discard_input,  ///< The same, and then drop any frame that has only begun.
        reopen,         ///< Make a new connection, and keep the waiting commands.
    };

    /// How far the transmitter is with what it was given.
    enum class Output { busy, paused, clear };

    struct Counters {
        std::uint64_t unanswered = 0;
        std::uint64_t late_replies = 0;
    };

    using Deliver = std::function<void(accessors::ByteView, const protocols::Label&)>;

    virtual ~Session() = default;

    /// It is called when the session needs a turn that the link would not know of.
    void set_wake(std::function<void()> wake) { wake_ = std::move(wake); }

    // For a session that makes frames of its own.
    /// Throws std::runtime_error if it could not send the command, which has its bytes.
    virtual void check_size(const Transmission& /*command*/) {}
    /// Why it would refuse the command, or nothing.
    virtual std::string obstacle_to(const Transmission& /*command*/) const { return ""; }
    /// Why commands have to wait, in the past tense, or nothing.
    virtual std::string delay_at(Now /*now*/) const { return ""; }
    /// Whether next() may have something, even if no command waits.
    virtual bool has_frames() const { return false; }

    /// With `is_fresh`, nothing of an earlier connection can arrive on this one.
    virtual void on_open(bool /*is_fresh*/, Now /*now*/) {}
    /// After the transmitter has given up what it had.
    virtual void on_close(const std::string& /*reason*/, Now /*now*/) {}
    /// For each turn, before next(). `waiting` is the command that would go next, or null.
    virtual Request advance(const Transmission* /*waiting*/, Output /*output*/, Now /*now*/) { return Request::none; }
    /// When advance() has to be called, even if nothing else happens.
    virtual std::optional<Instant> deadline() const { return std::nullopt; }

    /// What to write next, or null.
    virtual SharedTransmission next(CommandSource& source, Now now);
    virtual void on_transmitted(const Transmission& /*transmission*/, Now /*now*/) {}
    /// It will not be transmitted, though a part may have been.
    virtual void on_abandoned(const Transmission& /*transmission*/, bool /*may_have_begun*/) {}

    /// Passes on whatever the packet makes ready. True if that calls for another turn.
    virtual bool receive(accessors::ByteView packet, const protocols::Label& label, const Deliver& deliver,
                         Now /*now*/) {
        deliver(packet, label);
        return false;
    }

    /// What it makes of the next packet depends on whether its last command has been transmitted.
    virtual bool awaits_transmission() const { return false; }
    /// For the connection that follows Request::reopen: whether to send the CONNECT_CMDs again.
    virtual bool repeats_setup() const { return true; }
    virtual Counters counters() const { return {}; }

protected:
    /// The first command that is not refused at its release, unless `may_go` holds one back before that.
    static SharedTransmission release_next(CommandSource& source, Now now,
                                           const std::function<bool(const Transmission&)>& may_go);
    void wake() const { wake_(); }

private:
    std::function<void()> wake_ = [] {};
};

}  // namespace groundgate::gateway
