#pragma once

#include <array>
#include <chrono>
#include <functional>

#include "protocols/ccsds/clcw.hpp"
#include "protocols/ccsds/tc_frame.hpp"

namespace groundgate::protocols::ccsds {

/// The ground's half of COP-1 (CCSDS 232.1), for one virtual channel. It keeps only the frames' numbers: it says which
/// frame is due, and is told when that has left. It is told the time too.
///
/// A CLCW names a number, not a frame. So a frame or a CLCW from before the service was initiated, if still on its way,
/// could get a command acknowledged that never arrived. Two rules beyond the standard prevent that:
///
/// - After it is initiated, it is **settling** until its last frame has had time to reach the modem (T1, or at least
/// 0.5 s), and T1 for the round trip. Meanwhile it sends nothing, and believes no CLCW.
/// - It never assumes V(S). At the start, after an alert, and after Set V(R), it takes that from the spacecraft, once
/// CLCWs that are T1 apart, and all between them, have the same N(R).
class Fop1 {
public:
    /// Measured from any fixed origin.
    using Time = std::chrono::nanoseconds;

    /// S1 to S6.
    enum class State {
        active,
        retransmit_without_wait,
        retransmit_with_wait,
        initialising_without_bc,
        initialising_with_bc,
        initial,
    };

    /// The standard's alerts, and then two of our own, for a frame whose deadline or a safeguard forbids sending it.
    enum class Alert { lockout, nnr, clcw, synch, limit, t1, llif, term, expired, barred };

    struct Parameters {
        static constexpr auto names = std::to_array<std::string_view>({"window", "t1", "limit", "timeout"});

        int window = 10;  ///< The standard's K: how many frames may be unacknowledged.
        Time t1 = std::chrono::seconds(3);
        int limit = 3;          ///< How often a frame may be sent, counting the first time.
        bool suspends = false;  ///< At that limit, suspend rather than raise an alert.

        /// Sets the parameter, which is one of `names`. Returns an empty string, or for a bad value what was expected.
        std::string set(std::string_view name, std::string_view value);
    };

    struct Events {
        /// The spacecraft has accepted this many of the oldest outstanding frames.
        std::function<void(std::size_t frames)> on_acknowledged;
        /// The FOP is now in S6, and has abandoned this many frames. The spacecraft may have accepted any of them.
        std::function<void(Alert, std::size_t frames)> on_alert;
        std::function<void()> on_suspended;
        /// It has been initiated or resumed.
        std::function<void()> on_active;
    };

    /// What may be sent now.
    struct Due {
        enum class Kind { nothing, control_command, retransmission, new_frame };

        Kind kind = Kind::nothing;
        std::uint8_t number = 0;
        std::size_t index = 0;  ///< Of a retransmission, among the frames that are outstanding.
    };

    /// It starts in S6.
    Fop1(const Parameters& parameters, Events events) : parameters_(parameters), events_(std::move(events)) {}

    // Directives. Each throws ProtocolError if the state does not allow it.
    void initiate_with_clcw_check(Time now);
    void initiate_without_clcw_check();
    void initiate_with_unlock();
    void initiate_with_set_vr(std::uint8_t number);
    void set_vs(std::uint8_t number);
    void resume(Time now);
    void set_parameters(const Parameters& parameters) { parameters_ = parameters; }
    /// With Alert::term, this is the directive to terminate.
    void alert(Alert reason);
    /// Says that frames unknown to this FOP, such as those of an earlier run, may have been sent as late as `now`. V(S)
    /// becomes unknown, and outside S6 this raises an alert.
    void note_earlier_frames(Time now);

    Due due(Time now) const;
    /// The data of the control command that is due.
    ByteView control_command() const { return control_command_; }
    /// Call this once the frame that due() named has been sent, unless there has been an alert in between.
    void note_sent(const Due& sent, Time now);
    /// For a CLCW of this channel.
    void receive(const Clcw& clcw, Time now);
    /// Handles the expiry of T1, if it has expired by `now`.
    void advance(Time now);
    /// When advance() has something to do.
    std::optional<Time> timer() const { return timer_; }
    /// Nothing unless it is settling.
    std::optional<Time> settled_at(Time now) const;

    State state() const { return state_; }
    bool is_running() const { return state_ <= State::retransmit_with_wait; }
    bool is_suspended() const { return suspended_in_.has_value(); }
    /// Whether it has a frame of its own to send, now or once it may.
    bool has_frames_to_send() const;
    const Parameters& parameters() const { return parameters_; }
    /// Nothing while it is unknown.
    std::optional<std::uint8_t> vs() const { return knows_vs_ ? std::optional(vs_) : std::nullopt; }
    std::size_t outstanding() const { return distance(nnr_, vs_); }

private:
    static std::size_t distance(std::uint8_t from, std::uint8_t to) { return static_cast<std::uint8_t>(to - from); }

    void initialise(State state);
    void require_initial() const;
    void assume(std::uint8_t vs);
    void activate();
    void receive_in_sequence(const Clcw& clcw, Time now);
    void receive_request_to_retransmit(const Clcw& clcw, bool has_news, Time now);
    void await_steady_number(const Clcw& clcw, Time now);
    void acknowledge_up_to(std::uint8_t number);
    void retransmit(Time now);

    Parameters parameters_;
    Events events_;
    State state_ = State::initial;
    std::optional<State> suspended_in_;
    bool knows_vs_ = false;
    std::uint8_t nnr_ = 0;   ///< The oldest frame that is not acknowledged.
    std::uint8_t next_ = 0;  ///< The frame to send next. Before V(S), it is a retransmission.
    std::uint8_t vs_ = 0;    ///< The first that has never been sent.
    int transmission_count_ = 1;
    std::optional<Time> timer_;
    Bytes control_command_;
    bool is_control_command_due_ = false;
    bool has_sent_control_command_ = false;
    std::optional<Time> steady_since_;  ///< While V(S) is unknown: since when N(R) has been the same.
    std::optional<Time> last_sent_at_;
    Time settled_at_ = Time::min();
};

std::string_view name_of(Fop1::State state);
/// As the standard writes it, such as `NN(R)`.
std::string_view name_of(Fop1::Alert alert);
/// For operators.
std::string_view meaning_of(Fop1::Alert alert);

}  // namespace groundgate::protocols::ccsds
