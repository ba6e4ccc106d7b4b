#include "gateway/links/write_queue.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {

void WriteQueue::push(accessors::ByteView frame, Instant deadline, Done done) {
    buffer_ += frame;
    frames_.push_back({.size = frame.size(), .left = frame.size(), .deadline = deadline, .done = std::move(done)});
}

accessors::ByteView WriteQueue::next_bytes(std::size_t batch_bytes) const {
    std::size_t size = 0;
    for (const Frame& frame : frames_) {
        if (size > 0 && size + frame.left > batch_bytes) {
            break;
        }
        size += frame.left;
    }
    return has_bytes_in_system() ? "" : accessors::ByteView(buffer_).substr(transmitted_, size);
}

void WriteQueue::note_untransmitted(std::size_t untransmitted) {
    std::size_t size = handed_over_ - std::min(handed_over_, untransmitted);
    handed_over_ -= size;
    transmitted_ += size;
    if (transmitted_ >= buffer_.size() - transmitted_) {
        buffer_.erase(0, std::exchange(transmitted_, 0));
    }
    while (size > 0) {
        Frame& frame = frames_.front();
        const std::size_t step = std::min(size, frame.left);
        size -= step;
        frame.left -= step;
        if (frame.left == 0) {
            const Done done = std::move(frame.done);
            frames_.pop_front();
            done(Written::all, "");
        }
    }
}

void WriteQueue::abandon(std::string_view reason) {
    buffer_.clear();
    transmitted_ = 0;
    std::size_t in_system = std::exchange(handed_over_, 0);
    for (const Frame& frame : std::exchange(frames_, {})) {
        frame.done(frame.left < frame.size || in_system > 0 ? Written::perhaps_some : Written::none, reason);
        in_system -= std::min(in_system, frame.left);
    }
}

void WriteQueue::cancel_waiting(std::string_view reason) {
    auto waiting = frames_.begin();
    std::size_t kept = 0;
    for (; waiting != frames_.end() && (waiting->left < waiting->size || kept < handed_over_); ++waiting) {
        kept += waiting->left;
    }
    const std::deque<Frame> cancelled(waiting, frames_.end());
    frames_.erase(waiting, frames_.end());
    buffer_.resize(transmitted_ + kept);
    for (const Frame& frame : cancelled) {
        frame.done(Written::none, reason);
    }
}

std::optional<Instant> WriteQueue::next_deadline() const {
    return frames_.empty() ? std::nullopt : std::optional(frames_.front().deadline);
}

}  // namespace groundgate::gateway
