#include "gateway/links/frames_in_flight.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace groundgate::gateway {

using namespace std::chrono_literals;

void FramesInFlight::add(SharedTransmission transmission, Now now) {
    const std::size_t size = transmission->frame.size();
    unsent_bytes_ += size;
    unsent_.push_back({.transmission = std::move(transmission), .size = size, .added_at = now.steady});
}

template <typename Reason>
void FramesInFlight::withdraw_if(const Reason& reason_against, Now now) {
    for (auto frame = unsent_.begin(); frame != unsent_.end();) {
        const std::string_view reason = frame->taken == 0 ? reason_against(*frame->transmission) : "";
        if (reason.empty()) {
            ++frame;
            continue;
        }
        const SharedTransmission transmission = std::move(frame->transmission);
        unsent_bytes_ -= frame->size;
        frame = unsent_.erase(frame);
        session_.on_abandoned(*transmission, false);
        transmission->on_not_sent(reason, now);
    }
}

void FramesInFlight::withdraw_barred(Now now) {
    withdraw_if(
        [now](const Transmission& transmission) {
            return now.steady > transmission.deadline || !transmission.is_allowed(now) ? "it was withdrawn" : "";
        },
        now);
}

void FramesInFlight::withdraw_all(std::string_view reason, Now now) {
    withdraw_if([reason](const Transmission&) { return reason; }, now);
}

Transfer FramesInFlight::write(Sink& sink, std::size_t batch_bytes, Now now) {
    if (unsent_.empty() || taken_ > transmitted_) {
        return {};
    }
    accessors::ByteView bytes = accessors::ByteView(unsent_.front().transmission->frame).substr(unsent_.front().taken);
    limit_delivery(sink, unsent_.front(), now);
    for (auto next = std::next(unsent_.begin()); next != unsent_.end() && bytes.size() + next->size <= batch_bytes;
         ++next) {
        if (bytes.data() != batch_.data()) {
            batch_ = bytes;
        }
        bytes = batch_ += next->transmission->frame;
        limit_delivery(sink, *next, now);
    }
    sink.set_topic(unsent_.front().transmission->topic);
    Transfer transfer = sink.write(bytes);
    std::size_t left = transfer.bytes.size();
    for (auto frame = unsent_.begin(); left > 0; ++frame) {
        const std::size_t step = std::min(left, frame->size - frame->taken);
        frame->start = taken_ - frame->taken;
        frame->taken += step;
        taken_ += step;
        left -= step;
    }
    return transfer;
}

Instant FramesInFlight::due(const Frame& frame) const {
    const Instant deadline = frame.transmission->deadline;
    const bool has_left = frame.taken > 0 && frame.start < transmitted_;
    return has_left && has_acknowledgements_ ? std::max(deadline, frame.added_at + acknowledgement_time) : deadline;
}

bool FramesInFlight::may_finish_late(const Frame& frame) const {
    return frame.taken > 0 && frame.start < arrived_ && !frame.transmission->must_end_by_deadline;
}

void FramesInFlight::limit_delivery(Sink& sink, const Frame& frame, Now now) {
    if (!needs_acknowledgements_) {
        return;
    }
    next_check_ = std::min({next_check_.value_or(Instant::max()), now.steady + acknowledgement_time,
                            std::max(frame.transmission->deadline, now.steady)});
    // It is rounded, so that a steady flow of commands sets it only once.
    const Duration limit = std::max<Duration>(
        std::chrono::floor<std::chrono::duration<std::int64_t, std::deci>>(frame.transmission->deadline - now.steady),
        may_finish_late(frame) ? longest_pause : acknowledgement_time);
    if (!delivery_limit_ || limit < *delivery_limit_) {
        sink.limit_delivery(delivery_limit_ = limit);
    }
}

void FramesInFlight::note_transmitted(Sink& sink, Now now) {
    if (taken_ > transmitted_) {
        transmitted_ = std::max(transmitted_, taken_ - std::min<std::uint64_t>(taken_, sink.untransmitted()));
        finish_transmitted(now);
    }
}

void FramesInFlight::finish_transmitted(Now now) {
    while (!unsent_.empty() && unsent_.front().taken > 0 &&
           unsent_.front().start + unsent_.front().size <= transmitted_) {
        Frame frame = std::move(unsent_.front());
        unsent_.pop_front();
        unsent_bytes_ -= frame.size;
        frame.transmitted_at = last_end_ = now.steady;
        ++frames_transmitted_;
        session_.on_transmitted(*frame.transmission, now);
        frame.transmission->on_transmitted(now);
        if (needs_acknowledgements_ && has_acknowledgements_) {
            unacknowledged_.push_back(std::move(frame));
        }
    }
}

void FramesInFlight::note_acknowledged(Sink& sink, Now now) {
    const std::optional<std::size_t> lacking = sink.unacknowledged();
    has_acknowledgements_ = lacking.has_value();
    const std::uint64_t arrived = lacking ? taken_ - std::min<std::uint64_t>(taken_, *lacking) : transmitted_;
    if (arrived > arrived_) {
        arrived_ = arrived;
        last_progress_ = now.steady;
        transmitted_ = std::max(transmitted_, arrived_);
        finish_transmitted(now);
    }
    while (!unacknowledged_.empty() && unacknowledged_.front().start + unacknowledged_.front().size <= arrived_) {
        unacknowledged_.pop_front();
    }
}

std::string FramesInFlight::find_failure(Sink& sink, Now now) {
    constexpr std::size_t worth_asking = 1024;
    if (!unsent_.empty() && now.steady >= unsent_.front().added_at + write_timeout_) {
        return fmt::format("a write took over {} s", to_seconds(write_timeout_));
    }
    // The system would send it as soon as the peer makes room.
    for (auto frame = unsent_.begin(); frame != unsent_.end() && frame->taken > 0; ++frame) {
        if (frame->start >= transmitted_ && !frame->transmission->is_allowed(now)) {
            return "a command that the other end had not taken is no longer allowed";
        }
    }
    if (next_check_ && now.steady >= *next_check_) {
        return check_deadlines(sink, now);
    }
    if (unacknowledged_.size() >= worth_asking) {
        note_acknowledged(sink, now);
    }
    return "";
}

std::string FramesInFlight::check_deadlines(Sink& sink, Now now) {
    note_acknowledged(sink, now);
    next_check_.reset();
    const bool was_limited = std::exchange(delivery_limit_, std::nullopt).has_value();
    Instant first_due = Instant::max();
    for (const std::deque<Frame>* frames : {&unacknowledged_, &unsent_}) {
        for (const Frame& frame : *frames) {
            if (frame.taken > 0) {
                first_due =
                    std::min(first_due, may_finish_late(frame) ? std::max(due(frame), last_progress_ + longest_pause)
                                                               : due(frame));
            }
        }
    }
    if (now.steady >= first_due) {
        const Frame& oldest = unacknowledged_.empty() ? unsent_.front() : unacknowledged_.front();
        return oldest.transmission->must_end_by_deadline
                   ? "the other end did not take a frame within T1, or --max-command-age"
                   : "the other end did not take a command within --max-command-age";
    }
    if (first_due != Instant::max()) {
        next_check_ = std::min(first_due, now.steady + acknowledgement_time);
        // The system counts its limit from when the bytes first left, so it may be no shorter than the wait so far.
        const Frame& oldest = unacknowledged_.empty() ? unsent_.front() : unacknowledged_.front();
        sink.limit_delivery(delivery_limit_ =
                                first_due - std::max(oldest.added_at, last_progress_ - acknowledgement_time));
    } else if (was_limited) {
        sink.limit_delivery(std::nullopt);
    }
    return "";
}

std::optional<Instant> FramesInFlight::deadline() const {
    if (unsent_.empty()) {
        return next_check_;
    }
    return std::min(next_check_.value_or(Instant::max()), unsent_.front().added_at + write_timeout_);
}

void FramesInFlight::settle(Sink& sink, Now now) {
    // It counts from the last write, so closing many links takes no longer than closing one.
    constexpr Duration longest_wait = 200ms;
    note_transmitted(sink, now);
    if (!unacknowledged_.empty() && taken_ == transmitted_) {
        const Frame& last = unacknowledged_.back();
        sink.await_acknowledgement(std::min(last.transmitted_at + longest_wait, due(unacknowledged_.front())));
    }
}

void FramesInFlight::abandon(Sink* sink, std::string_view reason, Now now) {
    if (sink != nullptr && taken_ > arrived_ && needs_acknowledgements_) {
        note_acknowledged(*sink, now);
    }
    if (sink != nullptr && taken_ > (needs_acknowledgements_ ? arrived_ : transmitted_)) {
        sink->abort();
    } else if (sink != nullptr && delivery_limit_) {
        sink->limit_delivery(std::nullopt);
    }
    arrived_ = transmitted_ = taken_;
    delivery_limit_.reset();
    next_check_.reset();
    for (const Frame& frame : std::exchange(unacknowledged_, {})) {
        frame.transmission->on_uncertain(fmt::format("the other end never acknowledged it: {}", reason), now);
    }
    unsent_bytes_ = 0;
    for (const Frame& frame : std::exchange(unsent_, {})) {
        session_.on_abandoned(*frame.transmission, frame.taken > 0);
        if (frame.taken > 0) {
            last_end_ = now.steady;
            frame.transmission->on_uncertain(reason, now);
        } else {
            frame.transmission->on_not_sent(reason, now);
        }
    }
}

}  // namespace groundgate::gateway
