#include "gateway/control_channel.hpp"

#include <utility>

#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "gateway/io/random_token.hpp"

namespace groundgate::gateway {

using accessors::Value;

ControlChannel::ControlChannel(Store& store, Outbox& outbox, Answer answer, Callback on_listening)
    : outbox_(outbox),
      channel_(store.keys.control_channel(store.streams.database)),
      answer_(std::move(answer)),
      on_listening_(std::move(on_listening)),
      connection_(store.loop, connection_options(store)) {}

Connection::Options ControlChannel::connection_options(Store& store) {
    Connection::Options options = store.connection(store.streams, "control", [this] {
        subscribed_ = false;
        connection_.send(request({"SUBSCRIBE", channel_}), 0);
    });
    options.on_message = [this](Reply message) { receive(message); };
    return options;
}

void ControlChannel::receive(Reply message) {
    if (message.is_error()) {
        connection_.fail(message);
    } else if (message[0].text() == "subscribe") {
        subscribed_ = true;
        on_listening_();
    } else if (const auto question = accessors::parse_json(message[2].text()); question && !outbox_.is_full()) {
        const std::string reply_channel = fmt::format("{}__{}", channel_, (*question)["token"].text());
        outbox_.add(request({"PUBLISH", reply_channel, to_json(answer_((*question)["ask"].text()))}));
    }
}

std::size_t count_gateways(BlockingClient& client, const RedisUrl& url, const Keys& keys) {
    return client.call({"PUBSUB", "NUMSUB", keys.control_channel(url.database)}).elements().at(1).integer();
}

Answers ask_gateways(BlockingClient& client, const RedisUrl& url, const Keys& keys, std::string_view question,
                     Duration timeout) {
    const std::string channel = keys.control_channel(url.database);
    const std::string token = random_token();
    BlockingClient listener(url);
    listener.subscribe(fmt::format("{}__{}", channel, token));
    client.call({"PUBLISH", channel, accessors::to_json(accessors::Object{{"ask", question}, {"token", token}})});
    // PUBLISH would also count whoever watches all channels by a pattern.
    Answers result{.silent = count_gateways(client, url, keys)};
    for (const Instant deadline = Clock::now() + timeout; result.silent > 0; --result.silent) {
        const auto message = listener.next_message(deadline - Clock::now());
        if (!message) {
            break;
        }
        result.answers.push_back(accessors::parse_json(message->text).value_or(Value()));
    }
    return result;
}

}  // namespace groundgate::gateway
