#include "gateway/redis/blocking_client.hpp"

#include <utility>

#include <fmt/core.h>

namespace groundgate::gateway {

BlockingClient::BlockingClient(const RedisUrl& url)
    : shown_url_(url.shown()),
      connection_(loop_, {.url = url,
                          .blocks = true,
                          .on_ready = [] {},
                          .on_fault =
                              [this](const RedisFault& fault) {
                                  fault_ = fault.reason;
                                  connection_.close();
                              },
                          .on_message =
                              [this](Reply reply) {
                                  if (reply.is_error()) {
                                      connection_.fail(reply);
                                  } else if (reply[0].text() == "message") {
                                      messages_.push_back({std::string(reply[1].text()), std::string(reply[2].text())});
                                  } else {
                                      subscribed_ = true;
                                  }
                              }}) {
    connection_.open();
    require([this] { return connection_.is_ready(); });
}

accessors::Value BlockingClient::call(Words words, Duration extra_time) {
    return std::move(pipeline(request(words), 1, extra_time).front());
}

accessors::Array BlockingClient::pipeline(std::string_view requests, std::size_t count, Duration extra_time) {
    accessors::Array replies;
    connection_.send(requests, count, [this, &replies](Reply reply) {
        if (reply.is_error()) {
            connection_.fail(reply);
        } else {
            replies.push_back(reply.to_value());
        }
    });
    require([&] { return replies.size() == count; }, extra_time);
    return replies;
}

void BlockingClient::subscribe(std::string_view channel) {
    subscribed_ = false;
    connection_.send(request({"SUBSCRIBE", channel}), 0);
    require([this] { return subscribed_; });
}

std::optional<BlockingClient::Message> BlockingClient::next_message(Duration timeout) {
    loop_.poll();
    if (!wait([this] { return !messages_.empty(); }, timeout)) {
        return std::nullopt;
    }
    Message message = std::move(messages_.front());
    messages_.pop_front();
    return message;
}

bool BlockingClient::wait(const std::function<bool()>& done, Duration timeout) {
    const bool in_time = loop_.run_until([&] { return !fault_.empty() || done(); }, timeout);
    if (!fault_.empty()) {
        throw RedisError(fault_);
    }
    return in_time;
}

void BlockingClient::require(const std::function<bool()>& done, Duration extra_time) {
    if (!wait(done, Connection::reply_timeout + extra_time)) {
        connection_.close();
        fault_ = fmt::format("{}: no reply in {} s", shown_url_, Connection::reply_timeout.count());
        throw RedisError(fault_);
    }
}

}  // namespace groundgate::gateway
