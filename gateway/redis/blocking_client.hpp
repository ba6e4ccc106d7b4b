#pragma once

#include <deque>
#include <optional>
#include <stdexcept>
#include <string>

#include "gateway/redis/connection.hpp"

namespace groundgate::gateway {

class RedisError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A Connection for tools, which wait for each answer and end at the first fault. Every member throws RedisError.
class BlockingClient {
public:
    explicit BlockingClient(const RedisUrl& url);

    /// `extra_time` is how long the request may block in Redis.
    accessors::Value call(Words words, Duration extra_time = {});
    /// Sends the requests together, and returns their replies.
    accessors::Array pipeline(std::string_view requests, std::size_t count, Duration extra_time = {});

    /// After this, only next_message() and further subscriptions may be used.
    void subscribe(std::string_view channel);
    struct Message {
        std::string channel;
        std::string text;
    };
    std::optional<Message> next_message(Duration timeout);

private:
    bool wait(const std::function<bool()>& done, Duration timeout);
    void require(const std::function<bool()>& done, Duration extra_time = {});

    std::string shown_url_;
    EventLoop loop_;
    Connection connection_;
    std::string fault_;
    std::deque<Message> messages_;
    bool subscribed_ = false;
};

}  // namespace groundgate::gateway
