#include "protocols/ccsds/fop1.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::protocols::ccsds {

std::string_view name_of(Fop1::State state) {
    constexpr auto names =
        std::to_array<std::string_view>({"active", "retransmit_without_wait", "retransmit_with_wait",
                                         "initialising_without_bc", "initialising_with_bc", "initial"});
    return names[static_cast<std::size_t>(state)];
}

std::string_view name_of(Fop1::Alert alert) {
    constexpr auto names = std::to_array<std::string_view>(
        {"LOCKOUT", "NN(R)", "CLCW", "SYNCH", "LIMIT", "T1", "LLIF", "TERM", "EXPIRED", "BARRED"});
    return names[static_cast<std::size_t>(alert)];
}

std::string_view meaning_of(Fop1::Alert alert) {
    constexpr auto meanings = std::to_array<std::string_view>({
        "the spacecraft is in lockout",
        "the spacecraft expects a frame that does not follow from those that were sent",
        "a CLCW has the wait flag without the retransmit flag",
        "the spacecraft's retransmit flag does not fit the frames that were sent",
        "the spacecraft asks for a frame again, and the limit is one transmission",
        "no acknowledgement came within the limit of transmissions",
        "the link could not take a frame, or was lost",
        "it was terminated",
        "a frame would have to be sent again after its command's deadline",
        "a frame would have to be sent, and a safeguard no longer allows that",
    });
    return meanings[static_cast<std::size_t>(alert)];
}

std::string Fop1::Parameters::set(std::string_view name, std::string_view value) {
    if (name == "timeout") {
        const bool is_suspend = accessors::equal_ignoring_case(value, "suspend");
        if (!is_suspend && !accessors::equal_ignoring_case(value, "alert")) {
            return "alert or suspend";
        }
        suspends = is_suspend;
    } else if (name == "t1") {
        const double seconds = accessors::parse_number(value).to_double().value_or(0);
        if (const bool fits = seconds >= 0.01 && seconds <= 86400; !fits) {
            return "0.01 to 86400 seconds";
        }
        t1 = std::chrono::round<Time>(std::chrono::duration<double>(seconds));
    } else {
        // No FARM's window is wider than 254, and the sender's may be half of that.
        const int highest = name == "window" ? 127 : 1000;
        const auto number = accessors::parse_integer(value);
        if (!number || *number < 1 || *number > highest) {
            return fmt::format("an integer from 1 to {}", highest);
        }
        (name == "window" ? window : limit) = static_cast<int>(*number);
    }
    return "";
}

void Fop1::require_initial() const {
    if (state_ != State::initial || is_suspended()) {
        throw ProtocolError(is_suspended() ? "COP-1 is suspended; resume it, or terminate it first"
                                           : fmt::format("COP-1 is {}; terminate it first", name_of(state_)));
    }
}

void Fop1::initialise(State state) {
    require_initial();
    state_ = state;
    transmission_count_ = 1;
    const Time to_the_modem = std::max<Time>(parameters_.t1, std::chrono::milliseconds(500));
    settled_at_ = last_sent_at_ ? *last_sent_at_ + to_the_modem + parameters_.t1 : Time::min();
    is_control_command_due_ = state == State::initialising_with_bc;
    has_sent_control_command_ = false;
    steady_since_.reset();
}

void Fop1::assume(std::uint8_t vs) {
    nnr_ = next_ = vs_ = vs;
    knows_vs_ = true;
}

void Fop1::activate() {
    state_ = State::active;
    timer_.reset();
    is_control_command_due_ = false;
    events_.on_active();
}

void Fop1::initiate_with_clcw_check(Time now) {
    initialise(State::initialising_without_bc);
    // While V(S) is unknown there is no timeout, since the spacecraft may take any time to come into view.
    if (knows_vs_) {
        timer_ = std::max(now, settled_at_) + parameters_.t1;
    }
}

void Fop1::initiate_without_clcw_check() {
    require_initial();
    if (!knows_vs_) {
        throw ProtocolError("V(S) is not known; set it first");
    }
    initialise(State::active);
    activate();
}

void Fop1::initiate_with_unlock() {
    initialise(State::initialising_with_bc);
    control_command_ = unlock_command;
}

void Fop1::initiate_with_set_vr(std::uint8_t number) {
    initialise(State::initialising_with_bc);
    (control_command_ = set_vr_prefix) += static_cast<char>(number);
    assume(number);
}

void Fop1::set_vs(std::uint8_t number) {
    require_initial();
    assume(number);
}

void Fop1::resume(Time now) {
    if (!is_suspended()) {
        throw ProtocolError("COP-1 is not suspended");
    }
    state_ = *std::exchange(suspended_in_, std::nullopt);
    timer_ = now + parameters_.t1;
    if (is_running()) {
        events_.on_active();
    }
}

void Fop1::alert(Alert reason) {
    const std::size_t frames = outstanding();
    // V(S) is forgotten even after a normal termination, since another station may command the spacecraft before we do
    // again.
    knows_vs_ = false;
    nnr_ = next_ = vs_;
    state_ = State::initial;
    suspended_in_.reset();
    timer_.reset();
    is_control_command_due_ = false;
    events_.on_alert(reason, frames);
}

void Fop1::note_earlier_frames(Time now) {
    last_sent_at_ = now;
    knows_vs_ = false;
    if (state_ != State::initial) {
        alert(Alert::llif);
    }
}

std::optional<Fop1::Time> Fop1::settled_at(Time now) const {
    return state_ != State::initial && now < settled_at_ ? std::optional(settled_at_) : std::nullopt;
}

bool Fop1::has_frames_to_send() const {
    return is_control_command_due_ || (is_running() && next_ != vs_);
}

Fop1::Due Fop1::due(Time now) const {
    using enum Due::Kind;
    if (now < settled_at_ || is_control_command_due_) {
        return {.kind = now < settled_at_ ? nothing : control_command};
    }
    if (state_ != State::active && state_ != State::retransmit_without_wait) {
        return {};
    }
    if (next_ != vs_) {
        return {retransmission, next_, distance(nnr_, next_)};
    }
    return {outstanding() < static_cast<std::size_t>(parameters_.window) ? new_frame : nothing, vs_};
}

void Fop1::note_sent(const Due& sent, Time now) {
    last_sent_at_ = now;
    if (sent.kind == Due::Kind::control_command) {
        is_control_command_due_ = false;
        has_sent_control_command_ = true;
        steady_since_.reset();
        timer_ = state_ == State::initialising_with_bc ? now + parameters_.t1 : timer_;
        return;
    }
    // A CLCW may have moved `next_` between due() and now.
    if (sent.number == next_) {
        ++next_;
    }
    if (sent.kind == Due::Kind::new_frame) {
        transmission_count_ = outstanding() == 0 ? 1 : transmission_count_;
        ++vs_;
    }
    if (outstanding() > 0 && is_running()) {
        timer_ = now + parameters_.t1;
    }
}

void Fop1::receive(const Clcw& clcw, Time now) {
    if (state_ == State::initial || now < settled_at_) {
        return;
    }
    if (state_ == State::initialising_with_bc) {
        // Until the control command has had its effect, the CLCWs may say anything.
        if (!has_sent_control_command_ || clcw.has_flags() || (knows_vs_ && clcw.next_expected != vs_)) {
            return;
        }
        if (knows_vs_ && control_command_ == unlock_command) {
            activate();
            return;
        }
        // A retransmitted Set V(R) may still be on its way. If it arrived after a new frame, it would set V(R) back,
        // and that frame could be accepted twice. So we wait for N(R) to be steady before sending any.
        knows_vs_ = false;
        state_ = State::initialising_without_bc;
        is_control_command_due_ = false;
        timer_.reset();
    }
    if (clcw.lockout) {
        alert(Alert::lockout);
    } else if (knows_vs_ && distance(nnr_, clcw.next_expected) > outstanding()) {
        alert(Alert::nnr);
    } else if (clcw.wait && !clcw.retransmit) {
        alert(Alert::clcw);
    } else if (clcw.retransmit && (!knows_vs_ || clcw.next_expected == vs_)) {
        alert(Alert::synch);
    } else if (!knows_vs_) {
        await_steady_number(clcw, now);
    } else if (state_ == State::initialising_without_bc) {
        activate();
    } else {
        receive_in_sequence(clcw, now);
    }
}

/// The first CLCWs may be old ones from a modem's buffer, or another station may still be commanding.
void Fop1::await_steady_number(const Clcw& clcw, Time now) {
    if (!steady_since_ || clcw.next_expected != vs_) {
        nnr_ = next_ = vs_ = clcw.next_expected;
        steady_since_ = now;
    } else if (now - *steady_since_ >= parameters_.t1) {
        assume(vs_);
        activate();
    }
}

void Fop1::receive_in_sequence(const Clcw& clcw, Time now) {
    const bool has_news = clcw.next_expected != nnr_;
    if (has_news) {
        acknowledge_up_to(clcw.next_expected);
    }
    if (clcw.retransmit) {
        receive_request_to_retransmit(clcw, has_news, now);
    } else if (has_news) {
        state_ = State::active;
    } else if (state_ != State::active) {
        alert(Alert::synch);
    }
}

void Fop1::receive_request_to_retransmit(const Clcw& clcw, bool has_news, Time now) {
    if (parameters_.limit == 1) {
        alert(Alert::limit);
    } else if (clcw.wait) {
        state_ = State::retransmit_with_wait;
    } else {
        // The retransmit flag stays set in every CLCW until the frame arrives. So in S2, seeing it again is no new
        // request.
        const bool is_new_request = has_news || state_ != State::retransmit_without_wait;
        state_ = State::retransmit_without_wait;
        if (is_new_request && transmission_count_ < parameters_.limit) {
            retransmit(now);
        }
    }
}

void Fop1::acknowledge_up_to(std::uint8_t number) {
    const std::size_t frames = distance(nnr_, number);
    next_ = distance(nnr_, next_) < frames ? number : next_;
    nnr_ = number;
    transmission_count_ = 1;
    if (outstanding() == 0) {
        timer_.reset();
    }
    events_.on_acknowledged(frames);
}

void Fop1::retransmit(Time now) {
    ++transmission_count_;
    timer_ = now + parameters_.t1;
    next_ = nnr_;
    is_control_command_due_ = state_ == State::initialising_with_bc;
}

void Fop1::advance(Time now) {
    if (!timer_ || now < *timer_) {
        return;
    }
    timer_.reset();
    if (state_ == State::initialising_without_bc || transmission_count_ >= parameters_.limit) {
        if (parameters_.suspends && state_ != State::initialising_with_bc) {
            suspended_in_ = std::exchange(state_, State::initial);
            events_.on_suspended();
        } else {
            alert(Alert::t1);
        }
    } else if (state_ != State::retransmit_with_wait) {
        retransmit(now);
    }
}

}  // namespace groundgate::protocols::ccsds
