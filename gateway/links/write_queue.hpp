#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string_view>

#include "accessors/bytes.hpp"
#include "gateway/io/clock.hpp"

namespace groundgate::gateway {

/// How much of a frame the link took.
enum class Written { all, part, none };

/// The frames waiting for a link, in order. Each gets exactly one result.
class WriteQueue {
public:
    using Done = std::function<void(Written written, std::string_view reason)>;

    static constexpr std::size_t max_frames = 8192;
    static constexpr std::size_t max_bytes = 2 * accessors::max_packet_bytes;

    bool has_room(std::size_t size) const {
        return frames_.size() < max_frames && unwritten().size() + size <= max_bytes;
    }
    void push(accessors::ByteView frame, Instant deadline, Done done);

    accessors::ByteView unwritten() const { return accessors::ByteView(buffer_).substr(taken_); }
    /// The link has taken this much more.
    void advance(std::size_t size);
    /// The link will take no more. Nothing is kept for a later connection.
    void abandon(std::string_view reason);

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
    std::size_t taken_ = 0;
    std::deque<Frame> frames_;
};

}  // namespace groundgate::gateway
