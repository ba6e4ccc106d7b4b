#pragma once

#include <span>
#include <string>

#include "accessors/bytes.hpp"
#include "gateway/io/event_loop.hpp"

// The two ends of anything that carries bytes. Each is waited on and then used without blocking, so its owner always
// knows exactly which bytes have moved. A wait is for once, and asking again meanwhile replaces the callback.

namespace groundgate::gateway {

/// With no bytes and no failure, the channel was not ready.
struct Transfer {
    accessors::ByteView bytes;  ///< What moved. What was read is valid until this thread's next read.
    std::string failure;        ///< Why the connection has ended, if it has.
};

/// One for all channels, so that an idle link holds none.
std::span<char> read_buffer();

class Source {
public:
    virtual ~Source() = default;

    virtual void when_readable(Callback ready) = 0;
    /// At most 64 KiB.
    virtual Transfer read() = 0;
    /// How long, at least, what was last read had been waiting.
    virtual Duration age() const { return {}; }
};

class Sink {
public:
    virtual ~Sink() = default;

    virtual void when_writable(Callback ready) = 0;
    virtual Transfer write(accessors::ByteView bytes) = 0;
    /// Even behind bytes that are still unread.
    virtual bool peer_has_closed() const { return false; }
    /// What the system has taken but not yet transmitted.
    virtual std::size_t untransmitted() const { return 0; }
    /// Before closing: sees to it that what is untransmitted never goes out.
    virtual void abort() {}
};

}  // namespace groundgate::gateway
