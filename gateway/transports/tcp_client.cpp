#include <algorithm>
#include <utility>

#include "gateway/transports/registry.hpp"

namespace groundgate::gateway {
namespace {

class TcpClientConfig final : public TransportConfig {
public:
    explicit TcpClientConfig(const LineWords& line) {
        read_stream_ending(line, 4, "<host> <write port> <read port>");
        read_ports(line, line[1], 2);
    }

    std::unique_ptr<Transport> make(TransportParts parts) const override;
};

/// One or two sockets, which come up together and go down together.
class TcpClient final : public Transport {
public:
    TcpClient(const TcpClientConfig& config, TransportParts parts)
        : parts_(std::move(parts)), config_(config), input_(parts_.loop), output_(parts_.loop) {}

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
                parts_.events.on_failure(fmt::format("cannot connect to {}: {}", peer.text(), failure));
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
        parts_.events.on_open("connected to " + config_.address(parts_.is_router));
        if (config_.read_from) {
            parts_.events.on_source(input_);
        }
    }

    /// Reads the command socket and discards what comes. Otherwise only a failed command would show that the peer has
    /// closed it.
    void watch_output() {
        output_.when_readable([this] {
            if (const Transfer transfer = output_.read(); transfer.failure.empty()) {
                watch_output();
            } else {
                parts_.events.on_failure("command socket: " + transfer.failure);
            }
        });
    }

    TransportParts parts_;
    const TcpClientConfig& config_;
    Socket input_;
    Socket output_;
};

std::unique_ptr<Transport> TcpClientConfig::make(TransportParts parts) const {
    return std::make_unique<TcpClient>(*this, std::move(parts));
}

}  // namespace

std::unique_ptr<TransportConfig> read_tcp_client(const LineWords& line) {
    return std::make_unique<TcpClientConfig>(line);
}

}  // namespace groundgate::gateway
