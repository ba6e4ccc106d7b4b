#pragma once

#include <deque>
#include <optional>
#include <stdexcept>
#include <string>

#include "gateway/redis/client.hpp"
#include "gateway/redis/slot_connection.hpp"

namespace groundgate::gateway {

class RedisError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A Client for tools, which wait for each answer and end at the first fault, so that nothing is ever sent twice.
/// Every member throws RedisError.
class BlockingClient {
public:
    explicit BlockingClient(const RedisUrl& url);

    /// `extra_time` is how long the request may block in Redis.
    accessors::Value call(Words words, Duration extra_time = {});
    /// For a request that has no key, but is meant for the node of this one.
    accessors::Value call_near(std::string_view key, Words words);
    /// Sends the requests together, and returns their replies.
    accessors::Array pipeline(std::string_view requests, std::size_t count, Duration extra_time = {});

    /// Only once. It is done on the node of `key`.
    void subscribe(std::string_view key, const std::string& channel);
    std::optional<std::string> next_message(Duration timeout);

private:
    Connection::Options connection_options();
    ReplyHandler collector(accessors::Value& place);
    void end(std::string fault);
    bool wait(const std::function<bool()>& done, Duration timeout);
    void require(const std::function<bool()>& done, Duration extra_time = {});

    EventLoop loop_;
    Topology topology_;
    Client client_;
    std::optional<SlotConnection> subscriber_;
    std::string fault_;
    std::deque<std::string> messages_;
    bool subscribed_ = false;
};

}  // namespace groundgate::gateway
