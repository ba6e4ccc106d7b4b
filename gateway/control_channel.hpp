#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "gateway/redis/blocking_client.hpp"
#include "gateway/store/outbox.hpp"
#include "gateway/store/store.hpp"

// Tools put questions to the running gateways by publish and subscribe. Nothing is stored, so no answer is ever stale,
// and a gateway that nobody asks does no work.
namespace groundgate::gateway {

/// The gateway's end.
class ControlChannel {
public:
    using Answer = std::function<accessors::Value(std::string_view question)>;

    ControlChannel(Store& store, Outbox& outbox, Answer answer, Callback on_listening);

    void open() { connection_.open(); }
    void close() { connection_.close(); }
    bool is_listening() const { return connection_.is_ready() && subscribed_; }

private:
    Connection::Options connection_options(Store& store);
    void receive(Reply message);

    Outbox& outbox_;
    std::string channel_;
    Answer answer_;
    Callback on_listening_;
    Connection connection_;
    bool subscribed_ = false;
};

struct Answers {
    accessors::Array answers;
    std::size_t silent = 0;  ///< Gateways that are connected, but did not answer in time.
};

// The tool's end, for the gateways of one scope. `client` is connected to `url`. These throw RedisError.
std::size_t count_gateways(BlockingClient& client, const RedisUrl& url, const Keys& keys);
Answers ask_gateways(BlockingClient& client, const RedisUrl& url, const Keys& keys, std::string_view question,
                     Duration timeout);

}  // namespace groundgate::gateway
