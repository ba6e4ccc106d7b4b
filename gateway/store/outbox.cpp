#include "gateway/store/outbox.hpp"

#include <utility>

namespace groundgate::gateway {

Outbox::Outbox(Store& store)
    : store_(store), connection_(store.loop, store.connection(store.streams, "outbox", [this] {
          for (const Entry& entry : entries_) {
              send(entry);
          }
      })) {}

void Outbox::add(std::string request, ReplyHandler on_reply) {
    entries_.push_back({std::move(request), std::move(on_reply)});
    if (connection_.is_ready()) {
        send(entries_.back());
    }
}

void Outbox::send(const Entry& entry) {
    connection_.send(entry.request, 1, [this](Reply reply) { receive(reply); });
}

void Outbox::receive(Reply reply) {
    if (reply.is_passing_error()) {
        connection_.fail(reply);
        return;
    }
    const bool was_full = is_full();
    const Entry entry = std::move(entries_.front());
    entries_.pop_front();
    // A question about a stream can outlive the stream, when Redis comes back empty.
    if (reply.is_error() && reply.text() != "ERR no such key") {
        store_.log.warn(refusals_, "Redis refused a write: {}", reply.text());
    }
    if (entry.on_reply) {
        entry.on_reply(reply.is_error() ? Reply() : reply);
    }
    if (was_full && !is_full() && on_room_) {
        on_room_();
    }
}

}  // namespace groundgate::gateway
