#pragma once

#include <deque>

#include "gateway/links/link_config.hpp"

namespace groundgate::gateway {

/// Sends commands in TC frames, under COP-1 if the link has it. Fop1 says which frame is due. This keeps the frames,
/// and tells each command what has become of it.
///
/// The transmitter gets one frame at a time. So a frame uses up its number only once it has left, and every frame, a
/// retransmission too, passes its command's safeguards and deadline at the last moment.
class UplinkSession final : public Session {
public:
    using Fop1 = protocols::ccsds::Fop1;

    /// For whoever keeps COP-1's state and tells the operators.
    class Supervisor {
    public:
        virtual ~Supervisor() = default;

        /// It is called before the commands of those frames become uncertain. `why` is for operators.
        virtual void on_alert(Fop1::Alert alert, const std::string& why, std::size_t frames, Now now) = 0;
        virtual void on_suspended(Now now) = 0;
        virtual void on_active(Now now) = 0;
        /// Why it takes no commands, while it is in its initial state.
        virtual std::string why_stopped() const = 0;
        virtual bool allows_control_commands() const = 0;
    };

    UplinkSession(const LinkConfig& config, const protocols::Definitions& definitions);

    // These are only for a link that has COP-1. It needs a supervisor before anything else.
    void set_supervisor(Supervisor* supervisor) { supervisor_ = supervisor; }
    /// `directive` may change the FOP, or throw.
    void direct(const std::function<void(Fop1&, Fop1::Time)>& directive, Now now);
    /// It may be of any channel.
    void receive_clcw(const protocols::ccsds::Clcw& clcw, Now now);
    const Fop1& fop() const { return *fop_; }
    accessors::Value describe(Now now) const;

    void check_size(const Transmission& command) override;
    std::string obstacle_to(const Transmission& command) const override;
    std::string delay_at(Now now) const override;
    bool has_frames() const override;

    void on_close(const std::string& reason, Now now) override;
    Request advance(const Transmission* waiting, Output output, Now now) override;
    std::optional<Instant> deadline() const override;
    SharedTransmission next(CommandSource& source, Now now) override;

private:
    class FrameTransmission;

    /// A command, from its release until its last frame is gone from here.
    struct Sending {
        SharedTransmission command;
        std::vector<accessors::Bytes> data;  ///< Of each of its frames.
        std::size_t sent = 0;
        bool is_settled = false;  ///< It is acknowledged, or uncertain, or not sent.
    };
    using SharedSending = std::shared_ptr<Sending>;

    struct Outstanding {
        SharedSending sending;
        std::size_t index;  ///< In its data.
    };

    bool is_sequenced(const Transmission& command) const { return fop_ && command.service == Service::sequenced; }
    SharedSending release(CommandSource& source, bool in_sequence, Now now);
    SharedTransmission next_in_sequence(CommandSource& source, Now now);
    SharedTransmission hand_over(const SharedSending& sending, std::optional<Fop1::Due> due, std::size_t index,
                                 Now now);
    bool is_between_segments() const;

    // What the transmitter says of a frame.
    bool is_allowed(const FrameTransmission& frame, Now now) const;
    void note_sent(const FrameTransmission& frame, Now now);
    void note_not_sent(const FrameTransmission& frame, std::string_view reason, Now now);
    void note_uncertain(const FrameTransmission& frame, std::string_view reason, Now now);

    /// Abandons the command's remaining frames, and tells it that it is not sent, or else uncertain.
    void give_up(const SharedSending& sending, std::string_view reason, bool may_have_begun, Now now);
    void acknowledge(std::size_t frames);
    void purge(Fop1::Alert alert, std::size_t frames);

    const Uplink& uplink_;
    std::size_t largest_frame_;
    protocols::ProtocolStack stack_;
    std::optional<Fop1> fop_;
    Supervisor* supervisor_ = nullptr;
    Now now_;                   ///< Of the call that is going on, for the FOP's events.
    std::string link_problem_;  ///< For the alert that it is about to cause.
    std::uint64_t alerts_ = 0;  ///< A frame that was made before the latest alert is void.

    // The commands that still have frames to send for the first time: one in AD frames, and one that bypasses the FOP.
    SharedSending sequenced_;
    SharedSending expedited_;
    std::deque<Outstanding> outstanding_;
    const FrameTransmission* handed_over_ = nullptr;
    bool has_read_before_timeout_ = false;

    std::optional<protocols::ccsds::Clcw> last_clcw_;
    Instant last_clcw_at_;
    std::optional<int> other_channel_;  ///< The virtual channel of the last CLCW that was not for ours.
    std::uint64_t frames_sent_ = 0;
    std::uint64_t retransmissions_ = 0;
};

}  // namespace groundgate::gateway
