#include "gateway/links/query_gate.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "accessors/text.hpp"

namespace groundgate::gateway {
namespace {

/// How long a late reply is waited for.
Duration grace_of(const protocols::QueryRules& rules) {
    constexpr double shortest = 2;
    constexpr double longest = 5;
    return from_seconds(std::clamp(rules.timeout_seconds, shortest, longest));
}

}  // namespace

QueryGate::QueryGate(EventLoop& loop, const protocols::QueryRules& rules, Actions actions)
    : rules_(rules),
      actions_(std::move(actions)),
      timer_(loop, [this] { on_timer(); }),
      expiry_timer_(loop, [this] { advance(); }),
      advancer_(loop, [this] { advance(); }) {}

void QueryGate::push(Transmission transmission) {
    if (waiting_.size() >= WriteQueue::max_frames ||
        waiting_bytes_ + transmission.frame.size() > WriteQueue::max_bytes) {
        transmission.done(Written::none, "too many commands are waiting for the link");
        return;
    }
    waiting_bytes_ += transmission.frame.size();
    const auto place =
        transmission.goes_first ? std::ranges::find(waiting_, false, &Transmission::goes_first) : waiting_.end();
    waiting_.insert(place, std::move(transmission));
    advancer_.schedule();
}

void QueryGate::advance() {
    while (!waiting_.empty()) {
        const bool is_in_doubt = state_ == State::doubtful || state_ == State::spoilt;
        if (Clock::now() > waiting_.front().latest_start) {
            const WriteQueue::Done done = std::move(waiting_.front().done);
            waiting_bytes_ -= waiting_.front().frame.size();
            waiting_.pop_front();
            done(Written::none, "it waited for an earlier reply until past --max-command-age");
        } else if (state_ == State::idle || (is_in_doubt && !waiting_.front().query)) {
            send_next();
        } else {
            expiry_timer_.start_at(waiting_.front().latest_start + std::chrono::milliseconds(1));
            if (state_ == State::spoilt && in_link_ == 0) {
                actions_.reopen();
            }
            return;
        }
    }
    expiry_timer_.cancel();
}

void QueryGate::send_next() {
    Transmission next = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= next.frame.size();
    const bool is_query = next.query.has_value();
    if (is_query) {
        state_ = State::sending;
        query_went_first_ = next.goes_first;
        query_ = std::exchange(next.query, std::nullopt);
        lines_ = 0;
        reply_.clear();
    }
    ++in_link_;
    next.done = [this, is_query, done = std::move(next.done)](Written written, std::string_view reason) {
        --in_link_;
        if (is_query) {
            state_ = written == Written::all ? State::awaiting : written == Written::none ? State::idle : State::spoilt;
        }
        if (is_query && written == Written::all) {
            timer_.start(from_seconds(rules_.timeout_seconds));
        }
        advancer_.schedule();
        done(written, reason);
    };
    actions_.write(std::move(next));
}

bool QueryGate::take(accessors::ByteView packet, const protocols::Label& label) {
    const bool expects = state_ == State::awaiting || state_ == State::doubtful || state_ == State::spoilt;
    if (!expects || !query_->could_be_reply(packet)) {
        return false;
    }
    if (++lines_ > rules_.ignored_lines) {
        reply_ += packet.substr(0, accessors::max_packet_bytes - reply_.size());
    }
    if (lines_ == rules_.ignored_lines + rules_.lines) {
        finish_reply(label);
    }
    return true;
}

void QueryGate::finish_reply(protocols::Label label) {
    const bool is_late = std::exchange(state_, State::idle) != State::awaiting;
    timer_.cancel();
    advancer_.schedule();
    std::string problem;
    try {
        reply_ = is_late ? reply_ : query_->to_packet(reply_);
    } catch (const std::runtime_error& error) {
        problem = fmt::format("that fits: '{}' came, but {}", accessors::printable(reply_), error.what());
    }
    label.target = query_->target;
    label.packet = query_->packet;
    label.is_set_aside = is_late || !problem.empty();
    if (!reply_.empty()) {
        actions_.deliver(reply_, label);
    }
    if (is_late) {
        ++counters_.late;
    } else {
        conclude(reply_.empty() && problem.empty() ? "but an empty one" : problem);
    }
}

void QueryGate::conclude(const std::string& problem) {
    counters_.unanswered += problem.empty() ? 0 : 1;
    std::exchange(query_->done, nullptr)(problem);
}

void QueryGate::on_timer() {
    if (state_ == State::awaiting) {
        state_ = State::doubtful;
        timer_.start(grace_of(rules_));
        conclude(fmt::format("within {} s", rules_.timeout_seconds));
    } else if (state_ == State::doubtful) {
        state_ = State::spoilt;
    } else if (state_ == State::banner) {
        actions_.discard_input();
        state_ = state_ == State::banner ? State::idle : state_;
    }
    advancer_.schedule();
}

void QueryGate::on_open(bool is_fresh) {
    state_ = std::exchange(is_owed_a_reply_, false) && !is_fresh ? State::doubtful
             : rules_.banner_seconds > 0                         ? State::banner
                                                                 : State::idle;
    if (state_ != State::idle) {
        timer_.start(state_ == State::banner ? from_seconds(rules_.banner_seconds) : grace_of(rules_));
    }
    advancer_.schedule();
}

void QueryGate::on_close(const std::string& reason) {
    timer_.cancel();
    is_owed_a_reply_ = is_owed_a_reply_ || state_ == State::awaiting || state_ == State::doubtful;
    if (std::exchange(state_, State::closed) == State::awaiting) {
        conclude("before the link closed: " + reason);
    }
}

void QueryGate::cancel_waiting(std::string_view reason) {
    waiting_bytes_ = 0;
    for (const Transmission& transmission : std::exchange(waiting_, {})) {
        transmission.done(Written::none, reason);
    }
}

}  // namespace groundgate::gateway
