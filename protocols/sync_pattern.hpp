#pragma once

#include <cstddef>
#include <optional>

#include "protocols/arguments.hpp"

namespace groundgate::protocols {

/// The leading bytes that every framing protocol can have: a pattern to find, and bytes to remove.
struct SyncPattern {
    Bytes pattern;            ///< Empty for none.
    std::size_t discard = 0;  ///< Removed from the front of each frame read.
    bool fill = false;        ///< Whether writing supplies the pattern and the discarded bytes.

    /// discard=0 sync=nil fill=FALSE
    static SyncPattern read(Arguments& arguments);

    /// Nothing if `pending` starts with the pattern. Otherwise a Drop of the bytes before it, or NeedMore.
    std::optional<Scan> seek(ByteView pending) const;

    /// The Drop for an invalid frame. With a pattern, one byte is dropped, and the next scan searches on from there.
    /// Without one, the next frame cannot be found, so the stream is out of step.
    Drop reject(DropReason reason, std::string detail) const {
        return {.size = 1, .reason = reason, .out_of_step = pattern.empty(), .detail = std::move(detail)};
    }
    void edit(Bytes& packet) const;
    void wrap(Bytes& bytes) const;
};

}  // namespace groundgate::protocols
