#include <algorithm>
#include <utility>

#include "gateway/transports/transport.hpp"

namespace groundgate::gateway {
namespace {

/// One or two sockets, which come up together and go down together.
class TcpClient final : public Transport {
public:
    explicit TcpClient(TransportParts parts)
        : config_(parts.config), events_(std::move(parts.events)), input_(parts.loop), output_(parts.loop) {}

    void open() override {
        if (sink() == &output_) {
            connect(output_, *config_.write_to, [this] { open_input(); });
        } else {
            open_input();
        }
    }

    void close() override {
        input_.close();
        output_.close();
    }

    Socket* sink() override { return config_.shares_channel() ? &input_ : config_.write_to ? &output_ : nullptr; }

private:
    void connect(Socket& socket, const Endpoint& peer, Callback then) {
        socket.connect(peer, [this, &peer, then = std::move(then)](const std::string& failure) {
            if (failure.empty()) {
                then();
            } else {
                events_.on_failure(fmt::format("cannot connect to {}: {}", peer.text(), failure));
            }
        });
    }

    void open_input() {
        if (config_.read_from) {
            connect(input_, *config_.read_from, [this] { finish_opening(); });
        } else {
            finish_opening();
        }
    }

    void finish_opening() {
        if (sink() != nullptr) {
            constexpr std::chrono::seconds least_patience(20);
            sink()->transmit_promptly(std::max<Duration>(config_.write_timeout, least_patience));
        }
        if (sink() == &output_) {
            watch_output();
        }
        events_.on_open("connected to " + config_.address());
        if (config_.read_from) {
            events_.on_source(input_);
        }
    }

    /// Reads the command socket, and discards what comes, only to notice its end without spending a command on that.
    void watch_output() {
        output_.when_readable([this] {
            if (const Transfer transfer = output_.read(); transfer.failure.empty()) {
                watch_output();
            } else {
                events_.on_failure("command socket: " + transfer.failure);
            }
        });
    }

    const TransportConfig& config_;
    Events events_;
    Socket input_;
    Socket output_;
};

}  // namespace

std::unique_ptr<Transport> make_tcp_client(TransportParts parts) {
    return std::make_unique<TcpClient>(std::move(parts));
}

}  // namespace groundgate::gateway
