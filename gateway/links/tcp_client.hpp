#pragma once

#include <functional>
#include <string>

#include "gateway/io/socket.hpp"
#include "gateway/links/link_config.hpp"

namespace groundgate::gateway {

/// The one or two sockets of a TCP client link. They come up together, and go down together.
class TcpClient {
public:
    struct Events {
        Callback on_open;
        /// Opening failed, or a socket that the link does not read has ended.
        std::function<void(const std::string& reason)> on_failure;
    };

    TcpClient(EventLoop& loop, const LinkConfig& config, Events events);

    void open();
    void close();

    /// Null for a direction that is turned off.
    Socket* input() { return config_.read_from ? &input_ : nullptr; }
    Socket* output() { return config_.shares_socket() ? &input_ : config_.write_to ? &output_ : nullptr; }

private:
    void connect(Socket& socket, const Endpoint& peer, Callback then);
    void open_input();
    void finish_opening();
    void watch_output();

    const LinkConfig& config_;
    Events events_;
    Socket input_;
    Socket output_;
};

}  // namespace groundgate::gateway
