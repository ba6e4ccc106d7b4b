#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "gateway/io/socket.hpp"

struct mosquitto;

namespace groundgate::gateway {

struct MqttSettings {
    Endpoint broker;
    bool uses_tls = false;
    Duration ack_timeout = std::chrono::seconds(5);
    std::string username;
    std::string password;
    std::string ca_file;
    std::string certificate_file;
    std::string key_file;
    std::string key_password;
    std::vector<std::string> topics;  ///< To subscribe to.
};

/// One connection to a broker, by libmosquitto. It has a clean session, and everything goes at QoS 0 and is not
/// retained. So neither the library nor the broker keeps a message to send again, or to send later.
///
/// One thread may use it at a time. Its members throw std::runtime_error.
class MqttClient {
public:
    struct Message {
        const std::string* topic;  ///< The subscription in the settings that matches it best. Null if none does.
        accessors::Bytes payload;
        bool is_retained;
    };

    /// Blocks until the broker has accepted the connection and the subscriptions.
    explicit MqttClient(MqttSettings settings);
    MqttClient(const MqttClient&) = delete;
    MqttClient& operator=(const MqttClient&) = delete;
    ~MqttClient();

    // None of these blocks.
    /// -1 once the connection has failed.
    int socket() const;
    /// Reads until it has a message, or there is nothing more.
    void read();
    void publish(const std::string& topic, accessors::ByteView payload);
    bool has_unwritten() const;
    void write();
    /// Pings the broker when that is due, and notices if it has not answered.
    void keep_alive();
    /// Keeps the broker from timing us out. Unlike a ping, it needs no answer to be read.
    void show_presence();
    /// Whether read() may find something although the socket has nothing.
    bool has_decrypted_bytes() const;

    std::deque<Message> messages;

private:
    void set_callbacks();
    void set_up_tls();
    void subscribe();
    void await_acknowledgement(std::string_view what);
    void check(int result) const;
    const std::string* subscription_of(const char* topic) const;

    MqttSettings settings_;
    std::unique_ptr<mosquitto, void (*)(mosquitto*)> client_;
    bool is_acknowledged_ = false;
    std::string refusal_;
    std::string last_error_;  ///< From the library's log, which alone says why TLS has failed.
};

/// Throws std::runtime_error unless it can be subscribed to, or else published to.
void check_mqtt_topic(const std::string& topic, bool is_for_reading);

}  // namespace groundgate::gateway
