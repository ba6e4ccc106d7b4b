#pragma once

#include <functional>
#include <optional>
#include <string>

#include "gateway/links/frames_in_flight.hpp"
#include "gateway/links/link_config.hpp"

namespace groundgate::gateway {

/// Frames commands elsewhere, which takes time. It hands each back with Transmitter::push(), or says what became of it.
class Framer {
public:
    virtual ~Framer() = default;

    /// Its release is in the journal.
    virtual void frame(SharedTransmission transmission, Now now) = 0;
    /// How many it has.
    virtual std::size_t size() const = 0;
    /// What it has may no longer be allowed.
    virtual void review(Now now) = 0;
};

/// The writing half of a link. It takes a command from its source only when that could leave at once, so whatever
/// waits is still a command, and can be checked again. It does no I/O but through the Sink that it is handed, and is
/// told the time.
class Transmitter {
public:
    static constexpr std::size_t most_frames = 8192;
    static constexpr std::size_t most_bytes = 2 * accessors::max_packet_bytes;

    using ReadClock = std::function<Now()>;

    struct Events {
        std::function<void()> wake;  ///< It needs a turn soon.
        std::function<void(accessors::ByteView)> on_bytes;
    };

    /// What a turn leaves for the link to do.
    struct Turn {
        std::string failure;          ///< The connection has to be ended, and abandon() called.
        bool wants_writable = false;  ///< It needs another once the sink is writable.
    };

    Transmitter(const LinkConfig& config, const protocols::Definitions& definitions, Session& session, Events events);

    // For the source.
    void set_source(CommandSource* source) { source_ = source; }
    /// Whether a command that waits has a chance. It is so during the moment in which the link is reopened, too.
    bool is_available() const { return is_available_; }
    /// The earliest that a command could go, by COMMAND_GAP, behind so many others.
    Instant turn_after(std::size_t waiting, Instant now) const;
    /// Fills in what the protocols put inside `packet`, and returns the bytes for the wire, or for the session to put
    /// in TC frames. Throws std::runtime_error.
    accessors::Bytes frame(accessors::Bytes& packet, const protocols::Outgoing& outgoing);
    /// Throws std::runtime_error if the transport cannot carry these bytes as one frame.
    void check_frame_size(accessors::ByteView wire) const;
    /// Gives it the name and the topic that it needs on this link. `packet` is null for a raw write. Throws
    /// std::runtime_error.
    void address(Transmission& transmission, const targets::Packet* packet) const;
    Session& session() const { return session_; }
    /// Something waits.
    void wake() const { events_.wake(); }
    /// What is in flight may no longer be allowed.
    void note_safeguards_changed();

    // For the link.
    void set_available(bool is_available) { is_available_ = is_available; }
    void set_framer(Framer* framer) { framer_ = framer; }
    /// For a router's telemetry, which has no source, and for a framer. False if too much is waiting.
    bool push(SharedTransmission transmission, Now now);
    /// The first half of a turn. `sink` is null while there is none.
    Session::Request prepare(Sink* sink, Now now);
    /// For a request to read that has been met.
    void note_input_read(Instant now) const;
    /// The second, once the session's request is met. Journaling a release takes time, so this reads the clock again
    /// before it writes.
    Turn write(Sink& sink, const ReadClock& read_clock);
    /// When it needs a turn, even if nothing else happens.
    std::optional<Instant> deadline(Now now) const;
    void note_transmitted(Sink& sink, Now now);
    void settle(Sink& sink, Now now) { in_flight_.settle(sink, now); }
    /// Gives up what is in flight. The commands that wait stay.
    void abandon(Sink* sink, std::string_view reason, Now now) { in_flight_.abandon(sink, reason, now); }
    void refuse_waiting(std::string_view reason, Now now);

    // For a framer. It must tell the transmission itself too.
    /// It has been written by other means than the link's sink.
    void note_written_elsewhere(const Transmission& transmission, accessors::ByteView bytes, Now now);
    void note_abandoned(const Transmission& transmission, bool may_have_begun, Now now);

    std::size_t queued() const {
        return in_flight_.unsent() + being_framed() + (source_ != nullptr ? source_->size() : 0) +
               (session_.has_frames() ? 1 : 0);
    }
    bool has_untransmitted_commands() const { return source_ != nullptr && in_flight_.unsent() > 0; }
    std::size_t bytes_in_flight() const { return in_flight_.unsent_bytes(); }
    std::uint64_t frames_transmitted() const { return in_flight_.frames_transmitted() + written_elsewhere_; }
    void keep_gap_of(const Transmitter& earlier) { earlier_gap_end_ = earlier.gap_end(); }

private:
    Instant gap_end() const;
    std::size_t being_framed() const { return framer_ != nullptr ? framer_->size() : 0; }
    Session::Output output(Instant now) const;
    std::size_t batch_bytes() const;
    void finish_transmitted(Sink& sink, Now now);
    /// False if the session had nothing for it.
    bool release(Now now);
    void release_to_framer(Now now);

    const LinkConfig& config_;
    Session& session_;
    Events events_;
    protocols::ProtocolStack stack_;
    CommandSource* source_ = nullptr;
    Framer* framer_ = nullptr;
    std::uint64_t written_elsewhere_ = 0;
    FramesInFlight in_flight_;
    Instant earlier_gap_end_ = Instant::min();
    bool is_available_ = false;
    bool have_safeguards_changed_ = false;
};

}  // namespace groundgate::gateway
