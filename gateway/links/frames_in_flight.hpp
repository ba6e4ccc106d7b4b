#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "gateway/io/channel.hpp"
#include "gateway/links/session.hpp"

namespace groundgate::gateway {

/// Follows each frame from its release until the peer has it, and tells it what became of it. It does no I/O but
/// through the Sink that it is handed.
///
/// The system takes bytes long before the peer has them, and would go on retransmitting them for minutes. So a command
/// stays here until it is acknowledged, and one that could now only arrive late is a reason to end the connection.
class FramesInFlight {
public:
    /// How long a peer may take to acknowledge a command that left just before its deadline. TCP lets it wait so long.
    static constexpr Duration acknowledgement_time = std::chrono::milliseconds(500);
    /// A long command that began to arrive in time may go on past its deadline, but not pause for longer than this.
    static constexpr Duration longest_pause = std::chrono::seconds(1);

    /// With no `needs_acknowledgements`, a frame is forgotten once it is transmitted.
    FramesInFlight(Session& session, Duration write_timeout, bool needs_acknowledgements)
        : session_(session), write_timeout_(write_timeout), needs_acknowledgements_(needs_acknowledgements) {}

    void add(SharedTransmission transmission, Now now);
    /// Gives up the frames of which the system has nothing, if they are late or no longer allowed.
    void withdraw_barred(Now now);
    /// Gives up all those of which the system has nothing.
    void withdraw_all(std::string_view reason, Now now);

    /// Offers the rest of one frame, and any after it that fit in `batch_bytes`, unless the system still has some.
    Transfer write(Sink& sink, std::size_t batch_bytes, Now now);
    void note_transmitted(Sink& sink, Now now);
    /// Why the connection has to be ended, or nothing.
    std::string find_failure(Sink& sink, Now now);
    /// Before a connection is closed on purpose: gives the peer a moment to acknowledge what it has.
    void settle(Sink& sink, Now now);
    /// The connection will take no more. Nothing is kept for a later one.
    void abandon(Sink* sink, std::string_view reason, Now now);

    /// Those that are not wholly transmitted.
    std::size_t unsent() const { return unsent_.size(); }
    std::size_t unsent_bytes() const { return unsent_bytes_; }
    std::size_t unacknowledged() const { return unacknowledged_.size(); }
    /// When find_failure() has to be called.
    std::optional<Instant> deadline() const;
    /// When a frame last ended, or may have.
    Instant last_end() const { return last_end_; }
    std::uint64_t frames_transmitted() const { return frames_transmitted_; }

private:
    struct Frame {
        SharedTransmission transmission;
        std::size_t size;
        Instant added_at;
        std::size_t taken = 0;    ///< By the system.
        std::uint64_t start = 0;  ///< Among all that it has taken, once it has taken any.
        Instant transmitted_at;
    };

    template <typename Reason>
    void withdraw_if(const Reason& reason_against, Now now);
    void note_acknowledged(Sink& sink, Now now);
    void finish_transmitted(Now now);
    /// When the frame's first byte must be known to have arrived.
    Instant due(const Frame& frame) const;
    bool may_finish_late(const Frame& frame) const;
    void limit_delivery(Sink& sink, const Frame& frame, Now now);
    std::string check_deadlines(Sink& sink, Now now);

    Session& session_;
    Duration write_timeout_;
    bool needs_acknowledgements_;
    std::deque<Frame> unsent_;
    std::deque<Frame> unacknowledged_;
    std::size_t unsent_bytes_ = 0;
    accessors::Bytes batch_;

    // Bytes, of which each count is at most the one before.
    std::uint64_t taken_ = 0;
    std::uint64_t transmitted_ = 0;
    std::uint64_t arrived_ = 0;  ///< Acknowledged, or on a medium without acknowledgements transmitted.

    bool has_acknowledgements_ = true;
    std::optional<Duration> delivery_limit_;  ///< As the sink has it.
    std::optional<Instant> next_check_;
    Instant last_progress_;
    Instant last_end_ = Instant::min();
    std::uint64_t frames_transmitted_ = 0;
};

}  // namespace groundgate::gateway
