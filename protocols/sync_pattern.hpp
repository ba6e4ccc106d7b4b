#pragma once

#include <cstddef>
#include <optional>

#include "protocols/protocol.hpp"

namespace groundgate::protocols {

/// The leading bytes that every framing protocol can have: a pattern to find, and bytes to remove.
struct SyncPattern {
    Bytes pattern;            ///< Empty for none.
    std::size_t discard = 0;  ///< Removed from the front of each frame read.
    bool fill = false;        ///< Whether writing supplies the pattern and the discarded bytes.

    /// Nothing if `pending` starts with the pattern. Otherwise what to do about it.
    std::optional<Scan> seek(ByteView pending) const;

    void edit(Bytes& packet) const;
    void wrap(Bytes& bytes) const;
};

}  // namespace groundgate::protocols
