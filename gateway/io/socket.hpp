#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "gateway/io/channel.hpp"

namespace groundgate::gateway {

struct Endpoint {
    std::string host;
    std::uint16_t port = 0;
    std::string path;  ///< Of a Unix socket to connect to, in place of a host and a port.

    static constexpr std::size_t longest_path = 107;

    std::string text() const;
    auto operator<=>(const Endpoint&) const = default;
};

/// A stream socket. Closing it cannot lose a read that had already completed.
class Socket final : public Source, public Sink {
public:
    explicit Socket(EventLoop& loop);
    Socket(const Socket&) = delete;
    Socket& operator=(const Socket&) = delete;
    ~Socket() override;

    /// `done` gets the reason for a failure, or nothing. The connection has keepalive, and no Nagle delay.
    void connect(const Endpoint& peer, std::function<void(const std::string& failure)> done);
    /// Takes over a TCP connection that is open, or what a call that failed to give one returned. Throws
    /// std::system_error.
    void adopt(int descriptor);
    void close();

    std::string peer_text() const;
    /// For a local socket: the account of the process at its other end, as the system tells it.
    std::string peer_account() const;

    void when_readable(Callback ready) override;
    Transfer read() override;
    void watch_arrivals() override;
    Arrival arrival() const override;

    void when_writable(Callback ready) override;
    Transfer write(accessors::ByteView bytes) override;
    bool peer_has_closed() const override;
    std::size_t untransmitted() const override;
    std::optional<std::size_t> unacknowledged() override;
    void limit_delivery(std::optional<Duration> limit) override;
    void await_acknowledgement(Instant deadline) override;
    void abort() override;

    /// Makes the socket writable only once all that it was given has been transmitted, and ends the connection if the
    /// peer leaves that unacknowledged for `patience`.
    void transmit_promptly(Duration patience);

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
