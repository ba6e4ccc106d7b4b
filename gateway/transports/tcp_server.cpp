#include <algorithm>
#include <list>
#include <utility>

#include "gateway/transports/transport.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::size_t most_clients = 256;
constexpr std::size_t most_backlog = std::size_t{8} << 20;

/// Reads each client on its own, and writes to all. Bytes count as transmitted once any one client has had them; one
/// that falls too far or too long behind is dropped.
class TcpServer final : public Transport, private Sink {
public:
    explicit TcpServer(TransportParts parts)
        : parts_(std::move(parts)),
          config_(parts_.config),
          tidier_(parts_.loop, [this] { tidy(); }),
          lag_timer_(parts_.loop, [this] { tidy(); }) {}

    void open() override {
        try {
            if (config_.read_from) {
                listen(*config_.read_from, true, config_.shares_channel());
            }
            if (config_.write_to && !config_.shares_channel()) {
                listen(*config_.write_to, false, true);
            }
        } catch (const std::runtime_error& error) {
            parts_.events.on_failure(error.what());
            return;
        }
        parts_.events.on_open(fmt::format("listening on {}, {}", config_.address(),
                                          reach_of((config_.read_from ? config_.read_from : config_.write_to)->host)));
    }

    void close() override {
        listeners_.clear();
        if (!config_.is_router) {
            abort();
        }
        clients_.clear();
        lag_timer_.cancel();
        on_writable_ = nullptr;
        batch_left_ = 0;
    }

    Sink* sink() override { return std::ranges::any_of(clients_, &Client::takes_bytes) ? this : nullptr; }
    Counters counters() const override { return {.clients = clients_.size(), .slow_clients = slow_clients_}; }

    bool drop(Source& source, const std::string& reason) override {
        end(*std::ranges::find_if(clients_, [&source](const Client& client) { return client.socket.get() == &source; }),
            reason);
        return true;
    }

    bool broadcast(accessors::ByteView bytes) override {
        for (Client& client : clients_) {
            enqueue(client, bytes);
        }
        tidier_.schedule();
        return true;
    }

private:
    struct Client {
        std::unique_ptr<Socket> socket;
        std::string name;
        bool is_read;
        bool is_written;
        accessors::Bytes backlog;
        std::size_t sent = 0;  ///< Of the backlog.
        bool has_batch = false;
        std::optional<Instant> behind_since;
        std::string end_reason;

        bool takes_bytes() const { return is_written && end_reason.empty(); }
        std::size_t untransmitted() const { return backlog.size() - sent + socket->untransmitted(); }
    };

    void listen(const Endpoint& local, bool is_read, bool is_written) {
        listeners_.emplace_back(parts_.loop, local, [=, this](std::unique_ptr<Socket> socket) {
            accept(std::move(socket), is_read, is_written);
        });
    }

    void accept(std::unique_ptr<Socket> socket, bool is_read, bool is_written) {
        const std::string name = socket->peer_text();
        if (clients_.size() == most_clients) {
            parts_.log.warn(messages_, "{}: the client {} is turned away, since there are already {}", parts_.name,
                            name, most_clients);
            return;
        }
        // The link has been told of a write that lost all its clients.
        batch_left_ = std::ranges::any_of(clients_, &Client::has_batch) ? batch_left_ : 0;
        Client& client = clients_.emplace_back(Client{std::move(socket), name, is_read, is_written});
        if (!config_.is_router) {
            client.socket->transmit_promptly(std::max<Duration>(config_.write_timeout, std::chrono::seconds(20)));
        }
        if (is_read) {
            parts_.events.on_source(*client.socket);
        } else {
            watch(client);
        }
        parts_.events.on_clients_change();
        if (messages_.admit()) {
            parts_.log.info("{}: the client {} has connected{}", parts_.name, name, messages_.note());
        }
    }

    /// Discards what a client of the write port sends, only to notice its end.
    void watch(Client& client) {
        client.socket->when_readable([this, &client] {
            if (const Transfer transfer = client.socket->read(); transfer.failure.empty()) {
                watch(client);
            } else {
                end(client, transfer.failure);
            }
        });
    }

    /// The client goes later, since the link may be in the middle of reading it.
    void end(Client& client, const std::string& reason, bool is_slow = false) {
        if (client.end_reason.empty()) {
            client.end_reason = reason;
            slow_clients_ += is_slow ? 1 : 0;
            if (client.untransmitted() > 0) {
                client.socket->abort();
            }
            tidier_.schedule();
        }
    }

    void enqueue(Client& client, accessors::ByteView bytes) {
        if (client.takes_bytes() && client.backlog.size() - client.sent > most_backlog) {
            end(client, fmt::format("too slow, and over {} bytes behind", most_backlog), true);
        } else if (client.takes_bytes()) {
            client.backlog += bytes;
        }
    }

    void pump(Client& client) {
        if (!client.takes_bytes() || (client.backlog.empty() && !client.behind_since)) {
            return;
        }
        const Transfer transfer = client.backlog.empty()
                                      ? Transfer{}
                                      : client.socket->write(accessors::ByteView(client.backlog).substr(client.sent));
        client.sent += transfer.bytes.size();
        if (client.sent >= client.backlog.size() - client.sent) {
            client.backlog.erase(0, std::exchange(client.sent, 0));
        }
        // Telemetry may lag as long as it moves. A command must not arrive late.
        const std::size_t left = config_.is_router ? client.backlog.size() : client.untransmitted();
        if (left == 0 || (config_.is_router && !transfer.bytes.empty())) {
            client.behind_since.reset();
        }
        if (!transfer.failure.empty()) {
            end(client, transfer.failure);
            return;
        }
        batch_left_ = client.has_batch ? std::min(batch_left_, left) : batch_left_;
        if (left > 0) {
            client.behind_since = client.behind_since.value_or(Clock::now());
            client.socket->when_writable([this] { tidier_.schedule(); });
            tidy_by(*client.behind_since + config_.write_timeout);
        }
    }

    void tidy_by(Instant deadline) {
        if (!lag_timer_.is_running() || deadline < next_tidy_) {
            lag_timer_.start_at(next_tidy_ = deadline);
        }
    }

    void tidy() {
        const std::size_t left_before = batch_left_;
        const std::size_t clients_before = clients_.size();
        for (auto client = clients_.begin(); client != clients_.end();) {
            pump(*client);
            if (client->behind_since && Clock::now() >= *client->behind_since + config_.write_timeout) {
                end(*client, fmt::format("too slow: a write took over {} s", to_seconds(config_.write_timeout)), true);
            }
            if (client->end_reason.empty()) {
                ++client;
                continue;
            }
            parts_.events.on_source_end(*client->socket);
            parts_.log.warn(messages_, "{}: the client {} has gone: {}", parts_.name, client->name, client->end_reason);
            client = clients_.erase(client);
        }
        if (clients_.size() != clients_before) {
            parts_.events.on_clients_change();
        }
        if (on_writable_ && (batch_left_ == 0 || batch_left_ != left_before || clients_.size() != clients_before)) {
            std::exchange(on_writable_, nullptr)();
        }
    }

    void when_writable(Callback ready) override {
        on_writable_ = std::move(ready);
        if (batch_left_ == 0) {
            tidier_.schedule();
        }
    }

    Transfer write(accessors::ByteView bytes) override {
        batch_left_ = bytes.empty() ? batch_left_ : bytes.size();
        for (auto client = clients_.begin(); client != clients_.end() && !bytes.empty(); ++client) {
            client->has_batch = !client->socket->peer_has_closed();
            if (client->has_batch) {
                enqueue(*client, bytes);
                pump(*client);
            }
        }
        return {.bytes = bytes};
    }

    bool peer_has_closed() const override {
        return std::ranges::none_of(clients_, [this](const Client& client) {
            return client.takes_bytes() && (batch_left_ == 0 || client.has_batch) && !client.socket->peer_has_closed();
        });
    }

    std::size_t untransmitted() const override { return batch_left_; }

    void abort() override {
        batch_left_ = 0;
        for (Client& client : clients_) {
            if (client.takes_bytes() && client.untransmitted() > 0) {
                end(client, "too slow: it has not taken what was written", true);
            }
        }
    }

    TransportParts parts_;
    const TransportConfig& config_;
    std::list<Listener> listeners_;
    std::list<Client> clients_;
    Deferred tidier_;
    Timer lag_timer_;
    Instant next_tidy_;
    Callback on_writable_;
    std::size_t batch_left_ = 0;  ///< What the furthest client still lacks of the last write.
    std::uint64_t slow_clients_ = 0;
    Throttle messages_{20};
};

}  // namespace

std::unique_ptr<Transport> make_tcp_server(TransportParts parts) {
    return std::make_unique<TcpServer>(std::move(parts));
}

}  // namespace groundgate::gateway
