#include "gateway/links/uplink_session.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace groundgate::gateway {

namespace ccsds = protocols::ccsds;
using DueKind = ccsds::Fop1::Due::Kind;

/// One TC frame on its way out.
class UplinkSession::FrameTransmission final : public Transmission {
public:
    FrameTransmission(UplinkSession& session, SharedSending own, std::optional<Fop1::Due> in_sequence)
        : sending(std::move(own)), due(in_sequence), alerts(session.alerts_), session_(session) {}

    bool is_allowed(Now now) const override { return session_.is_allowed(*this, now); }
    void on_transmitted(Now now) override {
        session_.note_sent(*this, now);
        // This object is kept until TCP has acknowledged the frame, but its bytes are no longer needed.
        accessors::Bytes().swap(frame);
    }
    void on_not_sent(std::string_view reason, Now now) override { session_.note_not_sent(*this, reason, now); }
    void on_uncertain(std::string_view reason, Now now) override { session_.note_uncertain(*this, reason, now); }

    bool is_void() const { return due && alerts != session_.alerts_; }
    bool is(DueKind kind) const { return due && due->kind == kind; }

    SharedSending sending;         ///< Null for a control command.
    std::optional<Fop1::Due> due;  ///< Nothing for a frame that bypasses the FOP.
    std::uint64_t alerts;

private:
    UplinkSession& session_;
};

UplinkSession::UplinkSession(const LinkConfig& config, const protocols::Definitions& definitions)
    : uplink_(*config.uplink),
      largest_frame_(config.transport->traits.largest_frame),
      stack_(config.make_stack(definitions)) {
    if (uplink_.cop1) {
        fop_.emplace(uplink_.cop1->parameters,
                     Fop1::Events{.on_acknowledged = [this](std::size_t frames) { acknowledge(frames); },
                                  .on_alert = [this](Fop1::Alert alert, std::size_t frames) { purge(alert, frames); },
                                  .on_suspended = [this] { supervisor_->on_suspended(now_); },
                                  .on_active = [this] { supervisor_->on_active(now_); }});
    }
}

void UplinkSession::direct(const std::function<void(Fop1&, Fop1::Time)>& directive, Now now) {
    now_ = now;
    directive(*fop_, now.steady.time_since_epoch());
    wake();
}

void UplinkSession::receive_clcw(const ccsds::Clcw& clcw, Now now) {
    if (clcw.vc != uplink_.format.vc) {
        other_channel_ = clcw.vc;
        return;
    }
    last_clcw_ = clcw;
    last_clcw_at_ = now.steady;
    // A serial port may report a frame as sent only after its acknowledgement has come. The next CLCW will repeat that.
    if (handed_over_ != nullptr && handed_over_->is(DueKind::new_frame) &&
        clcw.next_expected == static_cast<std::uint8_t>(handed_over_->due->number + 1)) {
        return;
    }
    now_ = now;
    const auto progress = [this] { return std::tuple(fop_->state(), fop_->outstanding(), fop_->timer()); };
    const auto before = progress();
    fop_->receive(clcw, now.steady.time_since_epoch());
    if (progress() != before) {
        wake();
    }
}

void UplinkSession::check_size(const Transmission& command) {
    // If one segment is lost, the spacecraft may join the others to those of another command.
    if (fop_ && command.service == Service::bypass && command.frame.size() > uplink_.format.capacity()) {
        throw protocols::ProtocolError(
            fmt::format("what bypasses COP-1 must fit in one frame, which holds {} bytes", uplink_.format.capacity()));
    }
    const accessors::Bytes longest = tc_data_for(uplink_.format, command.frame).front();
    if (stack_.write_below(uplink_.depth, build_tc_frame(uplink_.format, {.data = longest})).size() > largest_frame_) {
        throw protocols::ProtocolError(fmt::format("the link's frames have at most {} bytes", largest_frame_));
    }
}

std::string UplinkSession::obstacle_to(const Transmission& command) const {
    return is_sequenced(command) && fop_->state() == Fop1::State::initial ? supervisor_->why_stopped() : "";
}

std::string UplinkSession::delay_at(Now now) const {
    if (!fop_ || fop_->state() == Fop1::State::initial) {
        return "";
    }
    return fop_->settled_at(now.steady.time_since_epoch())      ? "COP-1 was letting earlier frames settle"
           : !fop_->is_running()                                ? "COP-1 was waiting for CLCWs, to start"
           : fop_->state() == Fop1::State::retransmit_with_wait ? "the spacecraft had COP-1 wait"
           : !outstanding_.empty()                              ? "COP-1 was waiting for acknowledgements"
                                                                : "";
}

bool UplinkSession::has_frames() const {
    return handed_over_ == nullptr && (sequenced_ || expedited_ || (fop_ && fop_->has_frames_to_send()));
}

/// Frames of another command must not come between a command's segments, even when those are sent again.
bool UplinkSession::is_between_segments() const {
    return sequenced_ ||
           std::ranges::any_of(outstanding_, [](const Outstanding& own) { return own.sending->data.size() > 1; });
}

UplinkSession::SharedSending UplinkSession::release(CommandSource& source, bool in_sequence, Now now) {
    SharedTransmission command = release_next(source, now, [&](const Transmission& waiting) {
        return is_sequenced(waiting) == in_sequence && (in_sequence || !is_between_segments() || fop_->is_suspended());
    });
    if (!command) {
        return nullptr;
    }
    if (!in_sequence && is_between_segments()) {
        fop_->alert(Fop1::Alert::term);
    }
    std::vector<accessors::Bytes> data =
        command->service == Service::raw ? std::vector{command->frame} : tc_data_for(uplink_.format, command->frame);
    return std::make_shared<Sending>(Sending{std::move(command), std::move(data)});
}

SharedTransmission UplinkSession::next(CommandSource& source, Now now) {
    now_ = now;
    if (handed_over_ != nullptr) {
        return nullptr;
    }
    expedited_ = expedited_ ? expedited_ : release(source, false, now);
    if (expedited_) {
        return hand_over(expedited_, std::nullopt, expedited_->sent, now);
    }
    return fop_ ? next_in_sequence(source, now) : nullptr;
}

SharedTransmission UplinkSession::next_in_sequence(CommandSource& source, Now now) {
    const Fop1::Due due = fop_->due(now.steady.time_since_epoch());
    switch (due.kind) {
        case DueKind::control_command:
            return hand_over(nullptr, due, 0, now);
        case DueKind::retransmission:
            return hand_over(outstanding_[due.index].sending, due, outstanding_[due.index].index, now);
        case DueKind::new_frame:
            sequenced_ = sequenced_ ? sequenced_ : release(source, true, now);
            return sequenced_ ? hand_over(sequenced_, due, sequenced_->sent, now) : nullptr;
        default:
            return nullptr;
    }
}

SharedTransmission UplinkSession::hand_over(const SharedSending& sending, std::optional<Fop1::Due> due,
                                            std::size_t index, Now now) {
    const auto own = std::make_shared<FrameTransmission>(*this, sending, due);
    const ccsds::TcFrame frame{.type = !sending ? ccsds::TcType::bc
                                       : due    ? ccsds::TcType::ad
                                                : ccsds::TcType::bd,
                               .number = due ? due->number : std::uint8_t{0},
                               .data = sending ? sending->data[index] : fop_->control_command()};
    // TCP may take no longer than T1 over it, so that the FOP knows when none of its frames can still arrive.
    own->deadline = std::min(sending ? sending->command->deadline : Instant::max(),
                             due ? now.steady + fop_->parameters().t1 : Instant::max());
    own->must_end_by_deadline = due.has_value();
    handed_over_ = own.get();
    try {
        own->frame = sending && sending->command->service == Service::raw
                         ? sending->data[index]
                         : stack_.write_below(uplink_.depth, build_tc_frame(uplink_.format, frame));
    } catch (const protocols::ProtocolError& error) {
        note_not_sent(*own, error.what(), now);
        return nullptr;
    }
    return own;
}

bool UplinkSession::is_allowed(const FrameTransmission& frame, Now now) const {
    if (frame.is_void()) {
        return false;
    }
    return frame.sending ? frame.sending->command->is_allowed(now)
                         : fop_->state() == Fop1::State::initialising_with_bc && supervisor_->allows_control_commands();
}

void UplinkSession::note_sent(const FrameTransmission& frame, Now now) {
    now_ = now;
    handed_over_ = nullptr;
    ++frames_sent_;
    wake();
    const SharedSending& sending = frame.sending;
    if (frame.is_void()) {
        fop_->note_earlier_frames(now.steady.time_since_epoch());
        give_up(sending, "COP-1 stopped as it went", true, now);
        return;
    }
    if (frame.due) {
        fop_->note_sent(*frame.due, now.steady.time_since_epoch());
    }
    if (frame.is(DueKind::retransmission)) {
        ++retransmissions_;
        sending->command->on_retransmitted(now);
        return;
    }
    if (frame.is(DueKind::new_frame)) {
        outstanding_.push_back({sending, sending->sent});
    }
    if (sending && ++sending->sent == sending->data.size() && !sending->is_settled) {
        (frame.due ? sequenced_ : expedited_).reset();
        sending->command->on_transmitted(now);
    }
}

void UplinkSession::note_not_sent(const FrameTransmission& frame, std::string_view reason, Now now) {
    now_ = now;
    handed_over_ = nullptr;
    wake();
    const SharedSending& sending = frame.sending;
    if (frame.is_void() || !frame.due || frame.is(DueKind::new_frame)) {
        give_up(sending, reason, false, now);
        return;
    }
    // A retransmission or a control command could not go. If the FOP still needs it, no later frame can be accepted, so
    // COP-1 has to stop.
    const Fop1::Due due = fop_->due(now.steady.time_since_epoch());
    if (due.kind == frame.due->kind && due.number == frame.due->number) {
        fop_->alert(sending && now.steady > sending->command->deadline ? Fop1::Alert::expired
                    : !is_allowed(frame, now)                          ? Fop1::Alert::barred
                                                                       : Fop1::Alert::llif);
    }
}

void UplinkSession::note_uncertain(const FrameTransmission& frame, std::string_view reason, Now now) {
    now_ = now;
    const bool was_being_written = handed_over_ == &frame;
    wake();
    link_problem_ = reason;
    if (frame.due && was_being_written) {
        fop_->note_earlier_frames(now.steady.time_since_epoch());
    }
    // A CLCW can show that a frame arrived, though TCP never said so.
    const bool is_open = frame.sending ? !frame.sending->is_settled : fop_ && !fop_->is_running();
    if (frame.due && !frame.is_void() && is_open) {
        fop_->alert(Fop1::Alert::llif);
    }
    link_problem_.clear();
    handed_over_ = was_being_written ? nullptr : handed_over_;
    give_up(frame.sending, reason, true, now);
}

void UplinkSession::give_up(const SharedSending& sending, std::string_view reason, bool may_have_begun, Now now) {
    if (!sending || std::exchange(sending->is_settled, true)) {
        return;
    }
    const SharedSending own = sending == sequenced_   ? std::exchange(sequenced_, nullptr)
                              : sending == expedited_ ? std::exchange(expedited_, nullptr)
                                                      : sending;
    if (own->sent == 0 && !may_have_begun) {
        own->command->on_not_sent(reason, now);
    } else if (own->sent > 0 && own->sent < own->data.size()) {
        own->command->on_uncertain(
            fmt::format("{} of its {} segments had gone: {}", own->sent, own->data.size(), reason), now);
    } else {
        own->command->on_uncertain(reason, now);
    }
}

void UplinkSession::acknowledge(std::size_t frames) {
    for (; frames > 0; --frames) {
        const Outstanding oldest = std::move(outstanding_.front());
        outstanding_.pop_front();
        Sending& sending = *oldest.sending;
        if (oldest.index + 1 == sending.data.size() && !std::exchange(sending.is_settled, true)) {
            sending.command->on_acknowledged(
                fmt::format("the spacecraft's CLCW has N(R) {}", static_cast<int>(last_clcw_->next_expected)), now_);
        }
    }
}

void UplinkSession::purge(Fop1::Alert alert, std::size_t frames) {
    const Now now = now_;
    ++alerts_;
    const std::string problem = std::exchange(link_problem_, "");
    const std::string why =
        alert == Fop1::Alert::llif && !problem.empty() ? "the link failed: " + problem : std::string(meaning_of(alert));
    supervisor_->on_alert(alert, why, frames, now);
    const std::string reason = fmt::format("COP-1 stopped, with the alert {}: {}", name_of(alert), why);
    for (const Outstanding& own : std::exchange(outstanding_, {})) {
        give_up(own.sending, reason, true, now);
    }
    // The transmitter has yet to say whether a frame that it holds has left.
    const bool is_held = handed_over_ != nullptr && handed_over_->sending == sequenced_;
    give_up(is_held ? nullptr : sequenced_, reason, false, now);
    sequenced_.reset();
    wake();
}

void UplinkSession::on_close(const std::string& reason, Now now) {
    now_ = now;
    if (fop_ && (!outstanding_.empty() || fop_->state() == Fop1::State::initialising_with_bc)) {
        link_problem_ = reason;
        fop_->alert(Fop1::Alert::llif);
    }
    give_up(sequenced_, reason, false, now);
    give_up(expedited_, reason, false, now);
}

Session::Request UplinkSession::advance(const Transmission* /*waiting*/, Output /*output*/, Now now) {
    now_ = now;
    for (const SharedSending& sending : {sequenced_, expedited_}) {
        if (sending && handed_over_ == nullptr && now.steady > sending->command->deadline) {
            give_up(sending, "its deadline passed", false, now);
        }
    }
    if (!fop_) {
        return Request::none;
    }
    const bool has_timed_out = fop_->timer().value_or(Fop1::Time::max()) <= now.steady.time_since_epoch();
    // The standard would wait for ever for a spacecraft that has no room.
    const bool has_waited_too_long = fop_->state() == Fop1::State::retransmit_with_wait &&
                                     now.steady > outstanding_.front().sending->command->deadline;
    // If the gateway was held up, the CLCW may be here already.
    if ((has_timed_out || has_waited_too_long) && !std::exchange(has_read_before_timeout_, true)) {
        wake();
        return Request::read_input;
    }
    has_read_before_timeout_ = false;
    has_waited_too_long ? fop_->alert(Fop1::Alert::expired) : fop_->advance(now.steady.time_since_epoch());
    return Request::none;
}

std::optional<Instant> UplinkSession::deadline() const {
    Instant first = Instant::max();
    const bool waits = fop_ && fop_->state() == Fop1::State::retransmit_with_wait;
    for (const SharedSending& sending : {sequenced_, expedited_, waits ? outstanding_.front().sending : nullptr}) {
        if (sending && (handed_over_ == nullptr || waits)) {
            first = std::min(first, sending->command->deadline + Duration(1));
        }
    }
    if (fop_) {
        for (const auto& time : {fop_->timer(), fop_->settled_at(now_.steady.time_since_epoch())}) {
            first = std::min(first, Instant(time.value_or(Fop1::Time::max())));
        }
    }
    return first != Instant::max() ? std::optional(first) : std::nullopt;
}

accessors::Value UplinkSession::describe(Now now) const {
    using accessors::Value;
    const Fop1::Parameters& parameters = fop_->parameters();
    const auto settled_at = fop_->settled_at(now.steady.time_since_epoch());
    Value clcw;
    if (last_clcw_) {
        clcw = accessors::Object{{"age_s", to_seconds(now.steady - last_clcw_at_)},
                                 {"nr", static_cast<int>(last_clcw_->next_expected)},
                                 {"lockout", last_clcw_->lockout},
                                 {"wait", last_clcw_->wait},
                                 {"retransmit", last_clcw_->retransmit},
                                 {"no_rf", last_clcw_->no_rf},
                                 {"no_bit_lock", last_clcw_->no_bit_lock},
                                 {"farm_b", last_clcw_->farm_b_count}};
    }
    return accessors::Object{{"state", fop_->is_suspended() ? "suspended" : name_of(fop_->state())},
                             {"settling_s", settled_at ? to_seconds(Instant(*settled_at) - now.steady) : 0.0},
                             {"vc", uplink_.format.vc},
                             {"vs", fop_->vs() ? Value(static_cast<int>(*fop_->vs())) : Value()},
                             {"outstanding", fop_->outstanding()},
                             {"frames", frames_sent_},
                             {"retransmissions", retransmissions_},
                             {"alerts", alerts_},
                             {"window", parameters.window},
                             {"t1", to_seconds(parameters.t1)},
                             {"limit", parameters.limit},
                             {"timeout", parameters.suspends ? "suspend" : "alert"},
                             {"clcw", std::move(clcw)},
                             {"other_clcw_vc", other_channel_ ? Value(*other_channel_) : Value()}};
}

}  // namespace groundgate::gateway
