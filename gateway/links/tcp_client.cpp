#include "gateway/links/tcp_client.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {

TcpClient::TcpClient(EventLoop& loop, const LinkConfig& config, Events events)
    : config_(config), events_(std::move(events)), input_(loop), output_(loop) {}

void TcpClient::open() {
    if (output() == &output_) {
        connect(output_, *config_.write_to, [this] { open_input(); });
    } else {
        open_input();
    }
}

void TcpClient::close() {
    input_.close();
    output_.close();
}

void TcpClient::connect(Socket& socket, const Endpoint& peer, Callback then) {
    socket.connect(peer, [this, &peer, then = std::move(then)](const std::string& failure) {
        if (failure.empty()) {
            then();
        } else {
            events_.on_failure(fmt::format("cannot connect to {}: {}", peer.text(), failure));
        }
    });
}

void TcpClient::open_input() {
    if (input() != nullptr) {
        connect(input_, *config_.read_from, [this] { finish_opening(); });
    } else {
        finish_opening();
    }
}

void TcpClient::finish_opening() {
    if (output() != nullptr) {
        constexpr std::chrono::seconds least_patience(20);
        output()->transmit_promptly(std::max<Duration>(config_.write_timeout, least_patience));
    }
    if (output() == &output_) {
        watch_output();
    }
    events_.on_open();
}

/// Reads the command socket, and discards what comes, only to notice its end without spending a command on that.
void TcpClient::watch_output() {
    output_.when_readable([this] {
        if (const Socket::Transfer transfer = output_.read(); transfer.failure.empty()) {
            watch_output();
        } else {
            events_.on_failure("command socket: " + transfer.failure);
        }
    });
}

}  // namespace groundgate::gateway
