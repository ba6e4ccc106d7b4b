#include "gateway/links/write_queue.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {

void WriteQueue::push(accessors::ByteView frame, Instant deadline, Done done) {
    buffer_ += frame;
    frames_.push_back({.size = frame.size(), .left = frame.size(), .deadline = deadline, .done = std::move(done)});
}

void WriteQueue::advance(std::size_t size) {
    taken_ += size;
    if (taken_ >= buffer_.size() - taken_) {
        buffer_.erase(0, std::exchange(taken_, 0));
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
    taken_ = 0;
    for (const Frame& frame : std::exchange(frames_, {})) {
        frame.done(frame.left < frame.size ? Written::part : Written::none, reason);
    }
}

std::optional<Instant> WriteQueue::next_deadline() const {
    return frames_.empty() ? std::nullopt : std::optional(frames_.front().deadline);
}

}  // namespace groundgate::gateway
