#include <fcntl.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "gateway/io/failure.hpp"
#include "gateway/transports/mqtt_client.hpp"
#include "gateway/transports/registry.hpp"

namespace groundgate::gateway {
namespace {

/// Either each packet has a topic of its own, or else all go as one stream on a topic for each direction.
class MqttConfig final : public TransportConfig {
public:
    MqttConfig(const LineWords& line, bool is_stream) {
        constexpr int usual_port = 1883;
        line.require(2, is_stream ? line.words.size() : 4,
                     line[0] + " <host> [port] [TLS]" +
                         (is_stream ? " [write topic] [read topic] [protocol arguments...]" : ""));
        settings.broker = {
            .host = line[1],
            .port = static_cast<std::uint16_t>(line.integer(2, "a port", 1, 65535).value_or(usual_port))};
        settings.uses_tls = !line[3].empty() && line.choice(3, "TLS", {"TRUE", "FALSE"}) == 0;
        write_topic = line[4];
        write_to = !is_stream || !write_topic.empty() ? std::optional(settings.broker) : std::nullopt;
        read_from = !is_stream || !line[5].empty() ? std::optional(settings.broker) : std::nullopt;
        if (!write_to && !read_from) {
            throw targets::ConfigError(line.where, "the write topic and the read topic cannot both be nil");
        }
        if (is_stream && read_from) {
            settings.topics = {line[5]};
        }
        if (!line[6].empty()) {
            protocol.assign(line.words.begin() + 6, line.words.end());
        }
        // The broker is there whether or not the instrument is.
        traits = {.keeps_boundaries = true,
                  .has_connection = false,
                  .has_fresh_connections = false,
                  .takes_batches = false,
                  .has_topics = !is_stream,
                  .reads_per_turn = 64,
                  .reads_to_drain = 16'384,
                  .frame_name = "message"};
    }

    std::unique_ptr<Transport> make(TransportParts parts) const override;
    std::string address(bool /*is_router*/) const override {
        return (settings.uses_tls ? "MQTT over TLS " : "MQTT ") + settings.broker.text();
    }
    bool takes_secrets() const override { return true; }

    bool read_option(const std::string& name, const LineWords& line) override {
        if (name == "ACK_TIMEOUT") {
            settings.ack_timeout = line.seconds(0, "timeout").value_or(settings.ack_timeout);
            return true;
        }
        std::string* const text = name == "USERNAME"           ? &settings.username
                                  : name == "PASSWORD"         ? &settings.password
                                  : name == "CA_FILE"          ? &settings.ca_file
                                  : name == "CERT"             ? &settings.certificate_file
                                  : name == "KEY"              ? &settings.key_file
                                  : name == "KEYFILE_PASSWORD" ? &settings.key_password
                                                               : nullptr;
        if (text != nullptr) {
            *text = line.words.at(0);
            // Whoever names a certificate does not mean the password to go in the clear.
            settings.uses_tls = settings.uses_tls || text == &settings.ca_file || text == &settings.certificate_file;
        }
        return text != nullptr;
    }

    void check_options() const override {
        if (settings.certificate_file.empty() != settings.key_file.empty()) {
            throw std::runtime_error("the options CERT and KEY go together");
        }
        if (!settings.password.empty() && settings.username.empty()) {
            throw std::runtime_error("MQTT takes a PASSWORD only with a USERNAME");
        }
        if (!write_topic.empty()) {
            check_mqtt_topic(write_topic, false);
        }
        for (const std::string& topic : settings.topics) {
            check_mqtt_topic(topic, true);
        }
    }

    void subscribe(const std::vector<std::string>& topics) override {
        settings.topics = topics;
        check_options();
    }

    MqttSettings settings;
    std::string write_topic;  ///< Only for a stream.
};

/// The library reads and writes its socket. We keep a second descriptor of it, to wait on and to follow what TCP has
/// delivered, so a command cannot reach the broker late.
class Mqtt final : public Transport, private Source, private Sink {
public:
    Mqtt(const MqttConfig& config, TransportParts parts)
        : parts_(std::move(parts)),
          config_(config),
          socket_(parts_.loop),
          ping_timer_(parts_.loop, [this] { keep_alive(); }),
          buffered_(parts_.loop, [this] { wake_reader(); }) {}

    /// Connecting blocks, so it is done on a thread that is never joined, as a name's look-up is.
    void open() override {
        attempt_ = std::make_shared<bool>();
        const auto connect = [this, settings = config_.settings, post = parts_.loop.poster(),
                              attempt = std::weak_ptr(attempt_)] {
            std::shared_ptr<MqttClient> client;
            const Instant begun_at = Clock::now();
            std::string failure = failure_from([&] { client = std::make_shared<MqttClient>(settings); });
            post([this, attempt, begun_at, client = std::move(client), failure = std::move(failure)] {
                if (!attempt.expired()) {
                    finish_opening(client, failure, begun_at);
                }
            });
        };
        if (const std::string failure = failure_from([&] { std::thread(connect).detach(); }); !failure.empty()) {
            finish_opening(nullptr, failure, {});
        }
    }

    void close() override {
        attempt_.reset();
        ping_timer_.cancel();
        on_readable_ = nullptr;
        client_.reset();
        socket_.close();
    }

    Sink* sink() override { return config_.write_to ? this : nullptr; }
    Counters counters() const override { return {.retained = retained_}; }

private:
    static constexpr Duration ping_check = std::chrono::seconds(5);

    void finish_opening(std::shared_ptr<MqttClient> client, std::string failure, Instant begun_at) {
        if (failure.empty()) {
            failure = failure_from([&] { socket_.adopt(::fcntl(client->socket(), F_DUPFD_CLOEXEC, 0)); });
        }
        if (!failure.empty()) {
            parts_.events.on_failure(fmt::format("cannot connect to {}: {}", config_.address(false), failure));
            return;
        }
        client_ = std::move(client);
        socket_.transmit_promptly(std::chrono::seconds(20));
        unconfirmed_ = last_size_ = 0;
        nothing_waited_at_ = begun_at;
        ping_timer_.start(ping_check);
        parts_.events.on_open("connected to " + config_.address(false));
        // Even one that only writes has to read the broker's answers to its pings.
        parts_.events.on_source(*this);
    }

    void keep_alive() {
        ping_timer_.start(ping_check);
        // While the link is not reading, the answer to a ping would wait behind messages, and seem never to have come.
        const bool has_unread = has_buffered() || pending_bytes(client_->socket()) > 0;
        if (const std::string failure =
                failure_from([&] { has_unread ? client_->show_presence() : client_->keep_alive(); });
            !failure.empty()) {
            parts_.events.on_failure("the broker: " + failure);
        }
    }

    bool has_buffered() const { return !client_->messages.empty() || client_->has_decrypted_bytes(); }

    void when_readable(Callback ready) override {
        on_readable_ = std::move(ready);
        has_buffered() ? buffered_.schedule() : socket_.when_readable([this] { wake_reader(); });
    }

    void wake_reader() {
        if (on_readable_) {
            std::exchange(on_readable_, nullptr)();
        }
    }

    Transfer read() override {
        while (true) {
            const std::string failure = client_->messages.empty() ? failure_from([&] { client_->read(); }) : "";
            if (client_->messages.empty()) {
                return {.failure = failure};
            }
            message_ = std::move(client_->messages.front());
            client_->messages.pop_front();
            retained_ += message_.is_retained ? 1 : 0;
            // A retained message is old. That is worth keeping as stored telemetry, but not if it is a command or a
            // piece of a stream.
            if (!message_.is_retained || (config_.traits.has_topics && !parts_.is_router)) {
                return {.bytes = message_.payload,
                        .topic = message_.topic != nullptr ? std::string_view(*message_.topic) : "",
                        .is_retained = message_.is_retained};
            }
        }
    }

    void watch_arrivals() override {
        if (const Instant now = Clock::now(); !has_buffered() && pending_bytes(client_->socket()) == 0) {
            nothing_waited_at_ = now;
        }
    }

    Arrival arrival() const override { return {nothing_waited_at_, Clock::now()}; }

    void when_writable(Callback ready) override {
        socket_.when_writable([this, ready = std::move(ready)] {
            const std::string failure = client_->has_unwritten() ? failure_from([&] { client_->write(); }) : "";
            failure.empty() ? ready() : parts_.events.on_failure(failure);
        });
    }

    void set_topic(const std::string& topic) override {
        topic_ = config_.traits.has_topics ? topic : config_.write_topic;
    }

    /// The library has taken the message even if it then fails, and a part may have gone.
    Transfer write(accessors::ByteView bytes) override {
        last_size_ = bytes.size();
        unconfirmed_ += bytes.size();
        return {.bytes = bytes, .failure = failure_from([&] { client_->publish(topic_, bytes); })};
    }

    bool peer_has_closed() const override { return socket_.peer_has_closed(); }

    // The link counts only the bytes of messages, but TCP also counts those that MQTT and TLS add. So these two may
    // overstate what is outstanding, and never understate it.
    std::size_t untransmitted() const override {
        return client_->has_unwritten() ? last_size_ : std::min(socket_.untransmitted(), last_size_);
    }

    std::optional<std::size_t> unacknowledged() override {
        const std::size_t lacking = socket_.unacknowledged().value_or(0) + (client_->has_unwritten() ? last_size_ : 0);
        return unconfirmed_ = std::min(unconfirmed_, lacking);
    }

    void limit_delivery(std::optional<Duration> limit) override { socket_.limit_delivery(limit); }
    void await_acknowledgement(Instant deadline) override { socket_.await_acknowledgement(deadline); }
    void abort() override { socket_.abort(); }

    TransportParts parts_;
    const MqttConfig& config_;
    std::shared_ptr<bool> attempt_;
    std::shared_ptr<MqttClient> client_;
    Socket socket_;
    Timer ping_timer_;
    Deferred buffered_;
    Callback on_readable_;
    MqttClient::Message message_{};
    std::uint64_t retained_ = 0;
    Instant nothing_waited_at_;
    std::string topic_;
    std::size_t last_size_ = 0;
    std::size_t unconfirmed_ = 0;
};

std::unique_ptr<Transport> MqttConfig::make(TransportParts parts) const {
    return std::make_unique<Mqtt>(*this, std::move(parts));
}

}  // namespace

std::unique_ptr<TransportConfig> read_mqtt(const LineWords& line) {
    return std::make_unique<MqttConfig>(line, false);
}

std::unique_ptr<TransportConfig> read_mqtt_stream(const LineWords& line) {
    return std::make_unique<MqttConfig>(line, true);
}

}  // namespace groundgate::gateway
