#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string_view>

#include "accessors/bytes.hpp"
#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// How much of a frame was transmitted.
enum class Written { all, perhaps_some, none };

/// The frames waiting for a link, in order. Each gets exactly one result.
class WriteQueue {
public:
    using Done = std::function<void(Written written, std::string_view reason)>;

    static constexpr std::size_t max_frames = 8192;
    static constexpr std::size_t max_bytes = 2 * accessors::max_packet_bytes;

    bool has_room(std::size_t size) const {
        return frames_.size() < max_frames && buffer_.size() - transmitted_ + size <= max_bytes;
    }
    void push(accessors::ByteView frame, Instant deadline, Done done);

    /// What to hand to the system next: the rest of one frame, and any after it that fit in `batch_bytes`. What the
    /// system
    /// holds when a link fails is uncertain, so for commands that is little.
    accessors::ByteView next_bytes(std::size_t batch_bytes) const;
    /// The system has taken this much more.
    void hand_over(std::size_t size) { handed_over_ += size; }
    /// Of what the system has taken, it has transmitted all but this much.
    void note_untransmitted(std::size_t untransmitted);
    bool has_bytes_in_system() const { return handed_over_ > 0; }
    /// The link will take no more. Nothing is kept for a later connection.
    void abandon(std::string_view reason);
    /// The same, but only for the frames that have not begun to go out.
    void cancel_waiting(std::string_view reason);
    bool is_mid_frame() const {
        return has_bytes_in_system() || (!frames_.empty() && frames_.front().left < frames_.front().size);
    }

    std::size_t size() const { return frames_.size(); }
    std::optional<Instant> next_deadline() const;

private:
    struct Frame {
        std::size_t size;
        std::size_t left;
        Instant deadline;
        Done done;
    };

    accessors::Bytes buffer_;
    std::size_t transmitted_ = 0;
    std::size_t handed_over_ = 0;  ///< Beyond what is transmitted.
    std::deque<Frame> frames_;
};

}  // namespace groundgate::gateway
