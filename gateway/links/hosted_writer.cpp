#include "gateway/links/hosted_writer.hpp"

#include <utility>

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

using accessors::Object;
using accessors::Value;

struct HostedWriter::Write {
    /// Reports the packet as written, but only if the code has ended without error and every frame has gone.
    void conclude(Now now) {
        if (is_answered && frames > 0 && frames_transmitted == frames && !has_failed) {
            transmission->on_transmitted(now);
        }
    }

    SharedTransmission transmission;
    std::int64_t call_id = 0;
    /// Those given to the transmitter. From the first on, it is the transmitter that tells the session of this packet.
    std::size_t frames = 0;
    std::size_t frames_transmitted = 0;
    bool is_answered = false;
    bool has_lost_connection = false;
    bool has_failed = false;  ///< The transmission has been told of its failure, and is told nothing more.
};

/// One frame of a packet. If the first frame is not sent, the packet counts as not sent. If a later one is not, the
/// packet is uncertain.
class HostedWriter::Piece final : public Transmission {
public:
    Piece(HostedWriter& writer, std::shared_ptr<Write> write, Value call_id)
        : writer_(writer), write_(std::move(write)), call_id_(std::move(call_id)), is_first_(write_->frames == 0) {}

    bool is_allowed(Now now) const override { return write_->transmission->is_allowed(now); }

    void on_transmitted(Now now) override {
        ++write_->frames_transmitted;
        if (!write_->has_failed) {
            write_->transmission->on_frame(now);
        }
        write_->conclude(now);
        tell_child(Object());
    }

    void on_not_sent(std::string_view reason, Now now) override {
        if (is_first_ && !std::exchange(write_->has_failed, true)) {
            write_->transmission->on_not_sent(reason, now);
        }
        on_uncertain(is_first_ ? reason : "its later frames were withdrawn, as late or no longer allowed", now);
    }

    void on_uncertain(std::string_view reason, Now now) override {
        writer_.mark_uncertain(*write_, reason, now);
        tell_child(Object{{"error", fmt::format("not sent: {}", reason)}});
    }

private:
    void tell_child(Value answer) {
        if (writer_.write_ == write_) {
            writer_.host_->answer(std::exchange(call_id_, {}), std::move(answer));
            writer_.events_.on_host_used();
        }
    }

    HostedWriter& writer_;
    std::shared_ptr<Write> write_;
    Value call_id_;
    bool is_first_;
};

HostedWriter::HostedWriter(const LinkConfig& config, const protocols::Definitions& definitions,
                           Transmitter& transmitter, Events events)
    : config_(config), transmitter_(transmitter), events_(std::move(events)), outer_(config.make_stack(definitions)) {}

void HostedWriter::frame(SharedTransmission transmission, Now now) {
    if (waiting_.size() >= Transmitter::most_frames || waiting_bytes_ > Transmitter::most_bytes) {
        transmission->on_not_sent("too many are waiting for the link", now);
        return;
    }
    waiting_bytes_ += transmission->frame.size();
    waiting_.push_back(std::move(transmission));
    begin_next(now);
}

void HostedWriter::begin_next(Now now) {
    constexpr Duration least_time = std::chrono::milliseconds(20);
    while (!write_ && !waiting_.empty()) {
        const auto write = std::make_shared<Write>(Write{std::move(waiting_.front())});
        waiting_.pop_front();
        const Transmission& own = *write->transmission;
        waiting_bytes_ -= own.frame.size();
        Duration limit = config_.transport->write_timeout;
        if (code_.is_transport && own.deadline != Instant::max()) {
            limit = std::min(limit, own.deadline - now.steady);
        }
        if (!is_open_ || host_->has_failed() || (code_.is_transport && limit < least_time)) {
            transmitter_.note_abandoned(own, false, now);
            write->transmission->on_not_sent(limit < least_time ? "it would be late" : "its code has stopped", now);
            transmitter_.wake();
        } else if (!code_.is_transport && (!own.name || !code_.writes)) {
            write->is_answered = true;
            push_frame(write, own.frame, {}, now);
        } else {
            Value call = Object{{"call", "write"}, {"data", accessors::to_hex(own.frame)}};
            if (own.name) {
                call.member("target") = own.name->target;
                call.member("packet") = own.name->packet;
                call.member("command") = !config_.is_router;
            }
            // The last part of the time limit is kept for the child to say where it is stuck. A child that has its own
            // transport is killed by the command's deadline.
            const Duration last_words =
                code_.is_transport ? std::min(Host::last_words_time, limit / 4) : Host::last_words_time;
            write_ = write;
            write->call_id = host_->call(std::move(call),
                                         {.time = limit - (code_.is_transport ? last_words : Duration()),
                                          .last_words = last_words,
                                          .is_strict = code_.is_transport},
                                         std::bind_front(&HostedWriter::finish, this));
            events_.on_host_used();
        }
    }
}

std::string HostedWriter::transmit(const Value& call) {
    if (!write_ || write_->has_failed || code_.is_transport || call["write"].integer() != write_->call_id) {
        return "no command is being written";
    }
    std::string problem = failure_from([&] {
        if (write_->has_lost_connection) {
            throw std::runtime_error("the link closed");
        }
        if (write_->frames == 0 && !call["packet"].is_null()) {
            write_->transmission->on_edited(bytes_in(call, "packet"));
        }
        push_frame(write_, bytes_in(call, "data"), call["id"], Now::read());
    });
    // The code may catch the error, and then end as if all had gone.
    if (!problem.empty()) {
        refuse(*write_, problem, Now::read());
    }
    return problem;
}

void HostedWriter::push_frame(const std::shared_ptr<Write>& write, accessors::Bytes bytes, const Value& call_id,
                              Now now) {
    const Transmission& own = *write->transmission;
    const auto piece = std::make_shared<Piece>(*this, write, call_id);
    piece->topic = own.topic;
    piece->deadline = own.deadline;
    piece->query = write->frames > 0 ? std::nullopt : own.query;
    const std::string problem = failure_from([&] {
        piece->frame = !own.name ? std::move(bytes)
                                 : outer_.write(bytes, {.label = {own.name->target, own.name->packet, now.wall}});
        transmitter_.check_frame_size(piece->frame);
        if (piece->frame.empty() || !transmitter_.push(piece, now)) {
            throw std::runtime_error(piece->frame.empty() ? "it would have no bytes"
                                                          : "too many are waiting for the link");
        }
        ++write->frames;
    });
    if (!problem.empty()) {
        refuse(*write, problem, now);
        host_->answer(call_id, Object{{"error", "not sent: " + problem}});
    }
}

void HostedWriter::finish(const Value& answer) {
    const Now now = Now::read();
    const std::shared_ptr<Write> write = std::exchange(write_, nullptr);
    const std::string error = error_in(answer);
    if (!error.empty() && !write->has_failed && !answer["unsent"].is_true()) {
        events_.on_error(error);
    }
    code_.is_transport ? finish_elsewhere(*write, answer, now) : finish_here(write, answer, now);
    events_.on_write_over();
    // The instrument may have got half a command. The link is closed, so that the next command is not taken for the
    // other half.
    const bool may_be_cut_short = code_.is_transport ? !error.empty() && !answer["unsent"].is_true()
                                                     : write->has_failed && write->frames_transmitted > 0;
    if (may_be_cut_short && is_open_ && !write->has_lost_connection) {
        is_open_ = false;
        events_.on_link_failure(error.empty() ? "a command may have been cut short" : error);
    }
    begin_next(now);
    transmitter_.wake();
}

void HostedWriter::finish_here(const std::shared_ptr<Write>& write, const Value& answer, Now now) {
    std::string problem = error_in(answer);
    if (problem.empty() && !answer["data"].is_null() && !write->has_failed) {
        problem = failure_from([&] { push_frame(write, bytes_in(answer, "data"), {}, now); });
    }
    if (!problem.empty() || write->frames == 0) {
        refuse(*write, problem.empty() ? "its own code dropped it" : problem, now);
    }
    write->is_answered = true;
    write->conclude(now);
}

void HostedWriter::finish_elsewhere(Write& write, const Value& answer, Now now) {
    Transmission& own = *write.transmission;
    if (const std::string problem = error_in(answer); !problem.empty()) {
        answer["unsent"].is_true() ? refuse(write, problem, now) : mark_uncertain(write, problem, now);
        return;
    }
    if (const auto edited = accessors::from_hex(answer["value"]["packet"].text()); edited && !edited->empty()) {
        own.on_edited(*edited);
    }
    transmitter_.note_written_elsewhere(own, own.frame, now);
    own.on_transmitted(now);
}

/// Once a part has gone, it is too late to refuse.
void HostedWriter::refuse(Write& write, const std::string& reason, Now now) {
    if (write.frames > 0) {
        mark_uncertain(write, reason, now);
    } else if (!std::exchange(write.has_failed, true)) {
        transmitter_.note_abandoned(*write.transmission, false, now);
        write.transmission->on_unframeable(reason, now);
        transmitter_.wake();
    }
}

void HostedWriter::mark_uncertain(Write& write, std::string_view reason, Now now) {
    if (std::exchange(write.has_failed, true)) {
        return;
    }
    if (write.frames == 0) {
        transmitter_.note_abandoned(*write.transmission, true, now);
    }
    write.transmission->on_uncertain(reason, now);
}

void HostedWriter::review(Now now) {
    if (is_writing_elsewhere() && !write_->transmission->is_allowed(now)) {
        host_->end("it was stopped, since the command that it was writing is no longer allowed");
        events_.on_host_used();
    }
}

void HostedWriter::on_open(Host& host) {
    host_ = &host;
    is_open_ = true;
}

void HostedWriter::on_close(const std::string& reason, Now now) {
    is_open_ = false;
    if (write_) {
        write_->has_lost_connection = true;
    }
    // An instrument may close the connection as soon as it has a command, before the code has said that it wrote the
    // last frame. A short wait for that keeps the command from being called uncertain.
    if (write_ && write_->frames > 0 && !write_->has_failed) {
        host_->exchange_until([this] { return !write_; }, now.steady + std::chrono::milliseconds(100));
        events_.on_host_used();
    }
    if (is_writing_elsewhere() || (write_ && host_->has_failed())) {
        host_->end("it was stopped while it was writing a command, since the link closed");
        mark_uncertain(*write_, host_->failure(), now);
        events_.on_host_used();
    } else if (write_ && write_->frames > 0) {
        mark_uncertain(*write_, "the link closed before its own code had finished", now);
    } else if (write_ && !std::exchange(write_->has_failed, true)) {
        transmitter_.note_abandoned(*write_->transmission, false, now);
        write_->transmission->on_not_sent(reason, now);
    }
    begin_next(now);
}

void HostedWriter::on_host_failure(const std::string& reason, Now now) {
    if (const std::shared_ptr<Write> write = std::exchange(write_, nullptr)) {
        mark_uncertain(*write, reason, now);
    }
    host_ = nullptr;
    is_open_ = false;
    begin_next(now);
}

}  // namespace groundgate::gateway
