#include <algorithm>
#include <deque>
#include <limits>
#include <list>
#include <utility>

#include "accessors/text_buffer.hpp"
#include "gateway/transports/registry.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::size_t most_clients = 256;
constexpr std::size_t most_backlog = std::size_t{8} << 20;

class TcpServerConfig final : public TransportConfig {
public:
    explicit TcpServerConfig(const LineWords& line) {
        read_stream_ending(line, 3, "<write port> <read port>");
        read_ports(line, "127.0.0.1", 1);
    }

    std::unique_ptr<Transport> make(TransportParts parts) const override;

    bool read_option(const std::string& name, const LineWords& line) override {
        if (name != "LISTEN_ADDRESS") {
            return false;
        }
        const std::string host = line.address(0, true);
        for (std::optional<Endpoint>* endpoint : {&write_to, &read_from}) {
            if (*endpoint && !host.empty()) {
                (*endpoint)->host = host;
            }
        }
        return true;
    }
};

/// Reads each client on its own, and writes to all. Bytes count as transmitted once any one client has had them; one
/// that falls too far or too long behind is dropped. They share one backlog, so it does not grow with their number.
class TcpServer final : public Transport, private Sink {
public:
    TcpServer(const TcpServerConfig& config, TransportParts parts)
        : parts_(std::move(parts)),
          config_(config),
          tidier_(parts_.loop, [this] { tidy(); }),
          lag_timer_(parts_.loop, [this] { tidy(); }),
          share_(parts_.client_budget, [this] { end_those_behind(); }) {}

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
        parts_.events.on_open(fmt::format("listening on {}, {}", config_.address(parts_.is_router),
                                          reach_of((config_.read_from ? config_.read_from : config_.write_to)->host)));
    }

    void close() override {
        listeners_.clear();
        if (!parts_.is_router) {
            abort();
        }
        clients_.clear();
        trim_backlog();
        lag_timer_.cancel();
        deadlines_.clear();
        on_writable_ = nullptr;
        batch_left_ = 0;
    }

    Sink* sink() override { return config_.write_to ? this : nullptr; }
    bool has_peer() override { return std::ranges::any_of(clients_, &Client::takes_bytes); }
    bool awaits_client() const override { return clients_.empty(); }
    Counters counters() const override { return {.clients = clients_.size(), .slow_clients = slow_clients_}; }

    bool drop(Source& source, const std::string& reason) override {
        end(*std::ranges::find_if(clients_, [&source](const Client& client) { return client.socket.get() == &source; }),
            reason);
        return true;
    }

    bool drop_output() override { return true; }

    bool broadcast(accessors::ByteView bytes) override {
        backlog_ += bytes;
        for (Client& client : clients_) {
            enqueue(client, bytes.size());
        }
        share_.hold(backlog_.size());
        tidier_.schedule();
        return true;
    }

private:
    struct Client {
        std::unique_ptr<Socket> socket;
        std::string name;
        bool is_read;
        bool is_written;
        // The part of the backlog that it has yet to be sent. The offsets count from the first byte that the backlog
        // ever held.
        std::uint64_t unsent_from = 0;
        std::uint64_t unsent_to = 0;
        std::uint64_t joined_at = 0;  ///< How many bytes had been written before it came.
        bool has_batch = false;
        std::optional<Duration> limit;  ///< The delivery limit that its socket has been given.
        std::optional<Instant> behind_since;
        std::string end_reason;

        bool takes_bytes() const { return is_written && end_reason.empty(); }
        std::size_t unsent() const { return unsent_to - unsent_from; }
        std::size_t untransmitted() const { return unsent() + socket->untransmitted(); }
        std::size_t unacknowledged() const { return unsent() + *socket->unacknowledged(); }
    };

    /// When all that was written up to `end` must have reached the other clients, if it has reached one.
    struct Deadline {
        std::uint64_t end;
        Instant due;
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
        // If no client of the last write is left, the link already knows that it failed. The new client must not seem
        // to owe it.
        batch_left_ = std::ranges::any_of(clients_, &Client::has_batch) ? batch_left_ : 0;
        Client& client = clients_.emplace_back(Client{std::move(socket), name, is_read, is_written});
        client.joined_at = written_;
        if (!parts_.is_router) {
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

    /// Marks the client for tidy() to remove, since the link may be in the middle of reading it.
    void end(Client& client, const std::string& reason, bool is_slow = false) {
        if (client.end_reason.empty()) {
            note_acknowledged(client);
            client.end_reason = reason;
            slow_clients_ += is_slow ? 1 : 0;
            if ((parts_.is_router ? client.untransmitted() : client.unacknowledged()) > 0) {
                client.socket->abort();
            }
            tidier_.schedule();
        }
    }

    /// Gives it the bytes that were last added to the backlog.
    void enqueue(Client& client, std::size_t size) {
        if (client.takes_bytes() && client.unsent() > most_backlog) {
            end(client, fmt::format("too slow, and over {} bytes behind", most_backlog), true);
        } else if (client.takes_bytes()) {
            const std::uint64_t to = backlog_start_ + backlog_.size();
            client.unsent_from = client.unsent() > 0 ? client.unsent_from : to - size;
            client.unsent_to = to;
        }
    }

    void trim_backlog() {
        std::uint64_t first_needed = backlog_start_ + backlog_.size();
        for (const Client& client : clients_) {
            if (client.takes_bytes() && client.unsent() > 0) {
                first_needed = std::min(first_needed, client.unsent_from);
            }
        }
        // Moving the rest only once it is the smaller part keeps a long backlog linear.
        if (const std::size_t unneeded = first_needed - backlog_start_; unneeded >= backlog_.size() - unneeded) {
            backlog_.erase(0, unneeded);
            backlog_start_ = first_needed;
            accessors::shrink_if_large(backlog_);
        }
        share_.hold(backlog_.size());
    }

    void end_those_behind() {
        for (Client& client : clients_) {
            if (client.unsent() > 0 && client.behind_since) {
                end(client, "too slow, and the memory for slow clients is used up", true);
            }
        }
    }

    void pump(Client& client) {
        if (!client.takes_bytes() || (client.unsent() == 0 && !client.behind_since)) {
            return;
        }
        const Transfer transfer = client.unsent() == 0 ? Transfer{}
                                                       : client.socket->write(accessors::ByteView(backlog_).substr(
                                                             client.unsent_from - backlog_start_, client.unsent()));
        client.unsent_from += transfer.bytes.size();
        // Telemetry may lag as long as it moves. A command must not arrive late.
        const std::size_t left = parts_.is_router ? client.unsent() : client.untransmitted();
        if (left == 0 || (parts_.is_router && !transfer.bytes.empty())) {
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

    /// Sets the time by which every client must have what was written so far. Nothing else would enforce that: the link
    /// stops following a command once one client has it, and the socket's own limit does not end a client that keeps
    /// reading slowly.
    void add_deadline(Instant due) {
        constexpr std::chrono::milliseconds resolution(100);
        while (!deadlines_.empty() && deadlines_.back().due > due - resolution) {
            due = std::min(due, deadlines_.back().due);
            deadlines_.pop_back();
        }
        deadlines_.push_back({written_, due});
        tidy_by(deadlines_.front().due);
    }

    void end_late_clients() {
        for (; !deadlines_.empty() && deadlines_.front().due <= Clock::now(); deadlines_.pop_front()) {
            const std::uint64_t allowed = std::max(*unacknowledged(), written_ - deadlines_.front().end);
            for (Client& client : clients_) {
                if (client.takes_bytes() && client.unacknowledged() > allowed) {
                    end(client, "too slow: it did not take a command within --max-command-age", true);
                }
            }
        }
        if (!deadlines_.empty()) {
            tidy_by(deadlines_.front().due);
        }
    }

    void drop_lagging_peers() override {
        for (Client& client : clients_) {
            if (client.takes_bytes() && client.untransmitted() > batch_left_) {
                end(client, "too slow: a safeguard changed before it had taken a command", true);
            }
        }
    }

    void tidy() {
        const std::size_t left_before = batch_left_;
        const std::size_t clients_before = clients_.size();
        end_late_clients();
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
        trim_backlog();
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
        backlog_ += bytes;
        for (auto client = clients_.begin(); client != clients_.end() && !bytes.empty(); ++client) {
            // One that has missed a write gets none after it.
            client->has_batch =
                !client->socket->peer_has_closed() && client->joined_at != std::numeric_limits<std::uint64_t>::max();
            if (!client->has_batch && client->is_written) {
                note_acknowledged(*client);
                client->joined_at = std::numeric_limits<std::uint64_t>::max();
            } else if (client->takes_bytes()) {
                apply_limit(*client);
                enqueue(*client, bytes.size());
                pump(*client);
            }
        }
        trim_backlog();
        written_ += bytes.size();
        if (delivery_limit_ && clients_.size() > 1) {
            add_deadline(Clock::now() + *delivery_limit_);
        }
        return {.bytes = bytes};
    }

    bool peer_has_closed() const override {
        return std::ranges::none_of(clients_, [this](const Client& client) {
            return client.takes_bytes() && (batch_left_ == 0 || client.has_batch) && !client.socket->peer_has_closed();
        });
    }

    std::size_t untransmitted() const override { return batch_left_; }

    /// Advances `acknowledged_` by what this client has acknowledged. One that joined after the oldest unacknowledged
    /// write, or has missed a write, is no evidence for it.
    void note_acknowledged(const Client& client) {
        if (client.takes_bytes() && client.joined_at <= acknowledged_) {
            acknowledged_ =
                std::max(acknowledged_, written_ - std::min<std::uint64_t>(written_, client.unacknowledged()));
        }
    }

    std::optional<std::size_t> unacknowledged() override {
        for (const Client& client : clients_) {
            note_acknowledged(client);
        }
        return written_ - acknowledged_;
    }

    /// One client's acknowledgement is enough for the link. The others are held to the same limit.
    void limit_delivery(std::optional<Duration> limit) override {
        delivery_limit_ = limit;
        for (Client& client : clients_) {
            if (client.takes_bytes()) {
                apply_limit(client);
            }
        }
    }

    void apply_limit(Client& client) {
        const bool is_tighter = delivery_limit_ && (!client.limit || *delivery_limit_ < *client.limit);
        if (client.limit != delivery_limit_ && (is_tighter || client.unacknowledged() == 0)) {
            client.socket->limit_delivery(client.limit = delivery_limit_);
        }
    }

    void await_acknowledgement(Instant deadline) override {
        for (Client& client : clients_) {
            if (client.takes_bytes() && client.untransmitted() == 0) {
                client.socket->await_acknowledgement(deadline);
            }
        }
    }

    void abort() override {
        batch_left_ = 0;
        for (Client& client : clients_) {
            if (client.takes_bytes() && client.unacknowledged() > 0) {
                end(client, "too slow: it has not taken what was written", true);
            }
        }
        acknowledged_ = written_;
    }

    TransportParts parts_;
    const TcpServerConfig& config_;
    std::list<Listener> listeners_;
    std::list<Client> clients_;
    Deferred tidier_;
    Timer lag_timer_;
    accessors::Bytes backlog_;
    std::uint64_t backlog_start_ = 0;
    ClientBudget::Share share_;
    Instant next_tidy_;
    Callback on_writable_;
    std::size_t batch_left_ = 0;  ///< The bytes of the last write that the fastest client still lacks.
    std::uint64_t written_ = 0;
    std::uint64_t acknowledged_ = 0;  ///< By any one client.
    std::optional<Duration> delivery_limit_;
    std::deque<Deadline> deadlines_;  ///< Rising in both members.
    std::uint64_t slow_clients_ = 0;
    Throttle messages_{20};
};

std::unique_ptr<Transport> TcpServerConfig::make(TransportParts parts) const {
    return std::make_unique<TcpServer>(*this, std::move(parts));
}

}  // namespace

std::unique_ptr<TransportConfig> read_tcp_server(const LineWords& line) {
    return std::make_unique<TcpServerConfig>(line);
}

}  // namespace groundgate::gateway
