#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "accessors/bytes.hpp"
#include "gateway/io/event_loop.hpp"

namespace groundgate::gateway {

struct Endpoint {
    std::string host;
    std::uint16_t port = 0;

    std::string text() const;
};

/// A socket that is waited on and then read or written without blocking. Its owner therefore always knows exactly
/// which bytes have moved, and closing it cannot lose a read that had already completed.
class Socket {
public:
    /// With no bytes and no failure, the socket was not ready.
    struct Transfer {
        accessors::ByteView bytes;  ///< What moved. What was read is valid until this thread's next read.
        std::string failure;        ///< Why the connection has ended, if it has.
    };

    explicit Socket(EventLoop& loop);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket();

    /// `done` gets the reason for a failure, or nothing. The connection has keepalive, and no Nagle delay.
    void connect(const Endpoint& peer, std::function<void(const std::string& failure)> done);
    void close();

    /// Each waits once. Asking again meanwhile replaces the callback.
    void when_readable(Callback ready);
    void when_writable(Callback ready);

    /// At most 64 KiB.
    Transfer read();
    Transfer write(accessors::ByteView bytes);

    /// Whether the peer has closed or reset the connection, even behind bytes that are still unread.
    bool peer_has_closed() const;
    /// Makes the socket writable only once all that it was given has been transmitted, and ends the connection if the
    /// peer leaves that unacknowledged for `patience`.
    void transmit_promptly(Duration patience);
    /// What the system has taken but not yet transmitted.
    std::size_t untransmitted() const;
    /// Makes closing reset the connection, so that what is untransmitted never goes out.
    void abort_on_close();

private:
    friend class Listener;
    struct State;
    std::shared_ptr<State> state_;
};

class Listener {
public:
    using AcceptHandler = std::function<void(std::unique_ptr<Socket>)>;

    /// Port 0 takes a free one. Throws std::runtime_error.
    Listener(EventLoop& loop, const Endpoint& local, AcceptHandler on_accept);
    /// Takes over a local (Unix domain) socket that is listening.
    Listener(EventLoop& loop, int descriptor, AcceptHandler on_accept);
    Listener(const Listener&) = delete;
    Listener& operator=(const Listener&) = delete;
    ~Listener();

    std::uint16_t port() const;
    /// Accepts at once the connections that are waiting.
    void accept_waiting();

private:
    void start();
    void wait();

    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace groundgate::gateway
