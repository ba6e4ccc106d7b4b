#pragma once

#include <deque>
#include <string>

#include "gateway/store/store.hpp"

namespace groundgate::gateway {

/// Requests for the streams' server that are safe to repeat: acks, log lines and trims. They go in order, and each is
/// kept until Redis has answered it. They have a connection of their own, so they never wait behind telemetry.
class Outbox {
public:
    /// Callers hold back, or drop what they can spare, while this many are unanswered.
    static constexpr std::size_t capacity = 16384;

    explicit Outbox(Store& store);

    void open() { connection_.open(); }
    /// An error that trying again would not mend is logged, and `on_reply` then gets nil.
    void add(std::string request, ReplyHandler on_reply = nullptr);

    bool is_connected() const { return connection_.is_ready(); }
    bool is_empty() const { return entries_.empty(); }
    bool is_full() const { return entries_.size() >= capacity; }
    /// Called whenever it stops being full.
    void on_room(Callback callback) { on_room_ = std::move(callback); }

private:
    struct Entry {
        std::string request;
        ReplyHandler on_reply;
    };

    void send(const Entry& entry);
    void receive(Reply reply);

    Store& store_;
    Connection connection_;
    std::deque<Entry> entries_;
    Callback on_room_;
    Throttle refusals_;
};

}  // namespace groundgate::gateway
