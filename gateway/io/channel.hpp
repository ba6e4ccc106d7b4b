#pragma once

#include <optional>
#include <span>
#include <string>

#include "accessors/bytes.hpp"
#include "gateway/io/arrival.hpp"
#include "gateway/io/event_loop.hpp"

// The two ends of anything that carries bytes. Each is waited on and then used without blocking, so its owner always
// knows exactly which bytes have moved. A wait is for once, and asking again meanwhile replaces the callback.

namespace groundgate::gateway {

/// With no bytes and no failure, the channel was not ready.
struct Transfer {
    accessors::ByteView bytes;  ///< What moved. What was read is valid until this thread's next read.
    std::string failure;        ///< Why the connection has ended, if it has.
    // For a message from a broker.
    std::string_view topic;    ///< As it was subscribed to.
    bool is_retained = false;  ///< It is the last that the broker had, from any time.
};

/// One for all channels, so that an idle link holds none.
std::span<char> read_buffer();

class Source {
public:
    virtual ~Source() = default;

    virtual void when_readable(Callback ready) = 0;
    /// At most 64 KiB.
    virtual Transfer read() = 0;

    /// From the first call on, arrival() is known. Each call looks at how much is waiting, which narrows it down.
    virtual void watch_arrivals() = 0;
    /// Of the first byte that was last read.
    virtual Arrival arrival() const = 0;
};

class Sink {
public:
    virtual ~Sink() = default;

    virtual void when_writable(Callback ready) = 0;
    /// Where the medium has topics: that of the writes from now on.
    virtual void set_topic(const std::string& /*topic*/) {}
    virtual Transfer write(accessors::ByteView bytes) = 0;
    /// Even behind bytes that are still unread.
    virtual bool peer_has_closed() const { return false; }
    /// What the system has taken but not yet transmitted.
    virtual std::size_t untransmitted() const { return 0; }
    /// What the system has taken but the peer has not acknowledged. Nothing if the medium has no acknowledgements.
    virtual std::optional<std::size_t> unacknowledged() { return std::nullopt; }
    /// Has the system itself give up on bytes that stay unacknowledged for so long, or when this process ends. So they
    /// cannot arrive late even if we are stalled or killed. With nothing, it is as patient as before.
    virtual void limit_delivery(std::optional<Duration> /*limit*/) {}
    /// Where there are several peers, the counts above are of the furthest. This ends any other for which the system
    /// still holds bytes that that one has had.
    virtual void drop_lagging_peers() {}
    /// Before closing: asks the peer to acknowledge at once, and blocks until it has, or until `deadline`.
    virtual void await_acknowledgement(Instant /*deadline*/) {}
    /// Before closing: sees to it that what is untransmitted or unacknowledged never goes out again.
    virtual void abort() {}
};

}  // namespace groundgate::gateway
