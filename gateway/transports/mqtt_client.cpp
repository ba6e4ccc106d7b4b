#include "gateway/transports/mqtt_client.hpp"

#include <mosquitto.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <system_error>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "gateway/io/arrival.hpp"

namespace groundgate::gateway {
namespace {

constexpr int keepalive_seconds = 20;

MqttClient& client_of(void* context) {
    return *static_cast<MqttClient*>(context);
}

const char* text_or_null(const std::string& text) {
    return text.empty() ? nullptr : text.c_str();
}

bool covers(const std::string& filter, const char* topic) {
    bool matches = false;
    return ::mosquitto_topic_matches_sub(filter.c_str(), topic, &matches) == MOSQ_ERR_SUCCESS && matches;
}

mosquitto* new_client(MqttClient* owner) {
    static std::once_flag once;
    std::call_once(once, ::mosquitto_lib_init);
    return ::mosquitto_new(nullptr, true, owner);
}

}  // namespace

MqttClient::MqttClient(MqttSettings settings)
    : settings_(std::move(settings)), client_(new_client(this), ::mosquitto_destroy) {
    check(client_ ? MOSQ_ERR_SUCCESS : MOSQ_ERR_NOMEM);
    set_callbacks();
    check(::mosquitto_int_option(client_.get(), MOSQ_OPT_TCP_NODELAY, 1));
    check(
        ::mosquitto_username_pw_set(client_.get(), text_or_null(settings_.username), text_or_null(settings_.password)));
    if (settings_.uses_tls) {
        set_up_tls();
    }
    check(::mosquitto_connect(client_.get(), settings_.broker.host.c_str(), settings_.broker.port, keepalive_seconds));
    await_acknowledgement("the connection");
    subscribe();
}

MqttClient::~MqttClient() = default;

void MqttClient::set_callbacks() {
    ::mosquitto_connect_callback_set(client_.get(), [](mosquitto*, void* context, int code) {
        client_of(context).is_acknowledged_ = true;
        client_of(context).refusal_ = code == 0 ? "" : ::mosquitto_connack_string(code);
    });
    ::mosquitto_subscribe_callback_set(
        client_.get(), [](mosquitto*, void* context, int, int count, const int* granted) {
            client_of(context).is_acknowledged_ = true;
            if (std::any_of(granted, granted + count, [](int quality) { return quality != 0; })) {
                client_of(context).refusal_ = "the broker refused a subscription";
            }
        });
    ::mosquitto_message_callback_set(client_.get(), [](mosquitto*, void* context, const mosquitto_message* message) {
        MqttClient& own = client_of(context);
        const auto size = static_cast<std::size_t>(message->payloadlen);
        if (size > accessors::max_packet_bytes) {
            own.refusal_ =
                fmt::format("a message has {} bytes, and the limit is {}", size, accessors::max_packet_bytes);
        } else if (size > 0) {
            own.messages.push_back({own.subscription_of(message->topic),
                                    {static_cast<const char*>(message->payload), size},
                                    message->retain});
        }
    });
    ::mosquitto_log_callback_set(client_.get(), [](mosquitto*, void* context, int level, const char* text) {
        if (std::string& last = client_of(context).last_error_; level == MOSQ_LOG_ERR && last.empty()) {
            last = accessors::printable(text);
        }
    });
}

void MqttClient::set_up_tls() {
    // OpenSSL is handed the library's client, and without this would ask on the terminal.
    const auto give_password = [](char* buffer, int size, int /*is_for_writing*/, void* client) {
        const std::string& password =
            client_of(::mosquitto_userdata(static_cast<mosquitto*>(client))).settings_.key_password;
        return static_cast<int>(password.copy(buffer, size));
    };
    const bool has_authority = !settings_.ca_file.empty();
    check(::mosquitto_tls_set(
        client_.get(), text_or_null(settings_.ca_file), has_authority ? nullptr : ::X509_get_default_cert_dir(),
        text_or_null(settings_.certificate_file), text_or_null(settings_.key_file), give_password));
}

void MqttClient::subscribe() {
    std::vector<char*> filters;
    for (std::string& topic : settings_.topics) {
        // A broker may send a message once for each subscription that it matches.
        if (std::ranges::none_of(settings_.topics, [&](const std::string& other) {
                return other != topic && covers(other, topic.c_str());
            })) {
            filters.push_back(topic.data());
        }
    }
    if (!filters.empty()) {
        is_acknowledged_ = false;
        check(::mosquitto_subscribe_multiple(client_.get(), nullptr, static_cast<int>(filters.size()), filters.data(),
                                             0, 0, nullptr));
        await_acknowledgement("the subscription");
    }
}

void MqttClient::await_acknowledgement(std::string_view what) {
    constexpr int slice_ms = 100;
    for (const Instant deadline = Clock::now() + settings_.ack_timeout; !is_acknowledged_;) {
        if (Clock::now() > deadline) {
            throw std::runtime_error(fmt::format("the broker did not answer {} within {} s{}{}", what,
                                                 to_seconds(settings_.ack_timeout), last_error_.empty() ? "" : ": ",
                                                 last_error_));
        }
        check(::mosquitto_loop(client_.get(), slice_ms, 1));
    }
}

void MqttClient::check(int result) const {
    if (!refusal_.empty()) {
        throw std::runtime_error(refusal_);
    }
    if (result != MOSQ_ERR_SUCCESS) {
        throw std::runtime_error(!last_error_.empty()       ? last_error_
                                 : result == MOSQ_ERR_ERRNO ? std::generic_category().message(errno)
                                                            : ::mosquitto_strerror(result));
    }
}

const std::string* MqttClient::subscription_of(const char* topic) const {
    auto found = std::ranges::find(settings_.topics, topic);
    if (found == settings_.topics.end()) {
        found = std::ranges::find_if(settings_.topics,
                                     [topic](const std::string& filter) { return covers(filter, topic); });
    }
    return found != settings_.topics.end() ? &*found : nullptr;
}

int MqttClient::socket() const {
    return ::mosquitto_socket(client_.get());
}

bool MqttClient::has_decrypted_bytes() const {
    const auto* session = static_cast<const SSL*>(::mosquitto_ssl_get(client_.get()));
    return session != nullptr && ::SSL_pending(session) > 0;
}

void MqttClient::read() {
    // Each call takes one packet of MQTT, which need not be a message.
    constexpr int most_packets = 64;
    for (int packets = 0; packets < most_packets && messages.empty(); ++packets) {
        check(::mosquitto_loop_read(client_.get(), 1));
        if (!has_decrypted_bytes() && pending_bytes(socket()) == 0) {
            return;
        }
    }
}

void MqttClient::publish(const std::string& topic, accessors::ByteView payload) {
    check(::mosquitto_publish(client_.get(), nullptr, topic.c_str(), static_cast<int>(payload.size()), payload.data(),
                              0, false));
}

bool MqttClient::has_unwritten() const {
    return ::mosquitto_want_write(client_.get());
}

void MqttClient::write() {
    check(::mosquitto_loop_write(client_.get(), 1));
}

void MqttClient::keep_alive() {
    const int result = ::mosquitto_loop_misc(client_.get());
    if (socket() < 0) {
        throw std::runtime_error(fmt::format("it did not answer a ping within {} s", keepalive_seconds));
    }
    check(result);
}

void MqttClient::show_presence() {
    // Any packet will do, and this one changes nothing.
    check(::mosquitto_unsubscribe(client_.get(), nullptr, "groundgate/never-subscribed"));
}

void check_mqtt_topic(const std::string& topic, bool is_for_reading) {
    const int result =
        is_for_reading ? ::mosquitto_sub_topic_check(topic.c_str()) : ::mosquitto_pub_topic_check(topic.c_str());
    if (result != MOSQ_ERR_SUCCESS || !accessors::is_utf8(topic)) {
        throw std::runtime_error(fmt::format("MQTT cannot {} to the topic '{}'",
                                             is_for_reading ? "subscribe" : "publish", accessors::printable(topic)));
    }
}

}  // namespace groundgate::gateway
