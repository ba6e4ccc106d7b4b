#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "gateway/io/event_loop.hpp"
#include "gateway/links/write_queue.hpp"
#include "protocols/protocol.hpp"

namespace groundgate::gateway {

/// What a command expects in reply.
struct Query {
    std::string target;
    std::string packet;
    bool has_identifiers = false;
    std::function<bool(accessors::ByteView)> could_be_reply;
    std::function<accessors::Bytes(accessors::ByteView)> to_packet;  ///< Throws std::runtime_error.
    /// Called once, if the command was written. `problem` is empty if the reply came.
    std::function<void(const std::string& problem)> done;
};

struct Transmission {
    accessors::Bytes frame;
    Instant latest_start;
    WriteQueue::Done done;
    std::optional<Query> query;
    bool goes_first = false;  ///< Before those that waited through a new connection.
};

/// Keeps one query outstanding on a link, and holds the commands behind it.
///
/// Replies do not say what they answer. So after a timeout no query goes out until the late reply has come and been
/// set aside, or else the link has been opened afresh.
class QueryGate {
public:
    struct Actions {
        std::function<void(Transmission)> write;
        std::function<void(accessors::ByteView, const protocols::Label&)> deliver;
        /// The same connection anew, with the waiting commands kept.
        Callback reopen;
        Callback discard_input;
    };
    struct Counters {
        std::uint64_t unanswered = 0;
        std::uint64_t late = 0;
    };

    QueryGate(EventLoop& loop, const protocols::QueryRules& rules, Actions actions);

    void push(Transmission transmission);
    /// False if the packet is no part of a reply.
    bool take(accessors::ByteView packet, const protocols::Label& label);
    /// With `is_fresh`, nothing of an earlier connection can arrive on this one.
    void on_open(bool is_fresh);
    /// After the link's own queue has been abandoned.
    void on_close(const std::string& reason);
    void cancel_waiting(std::string_view reason);

    /// A query is in the link's queue, and whatever arrives before it goes out is not its reply.
    bool is_sending() const { return state_ == State::sending; }
    /// The reply that is expected could be any bytes, so a frame that has only begun would become part of it.
    bool takes_anything() const { return query_ && !query_->has_identifiers; }
    bool last_query_went_first() const { return query_went_first_; }
    std::size_t size() const { return waiting_.size(); }
    const Counters& counters() const { return counters_; }

private:
    enum class State { closed, banner, idle, sending, awaiting, doubtful, spoilt };

    void advance();
    void send_next();
    void on_timer();
    void conclude(const std::string& problem);
    void finish_reply(protocols::Label label);

    protocols::QueryRules rules_;
    Actions actions_;
    Timer timer_;
    Timer expiry_timer_;
    Deferred advancer_;
    State state_ = State::closed;
    std::deque<Transmission> waiting_;
    std::size_t waiting_bytes_ = 0;
    std::size_t in_link_ = 0;
    std::optional<Query> query_;
    bool query_went_first_ = false;
    bool is_owed_a_reply_ = false;  ///< By the connection that closed.
    std::size_t lines_ = 0;
    accessors::Bytes reply_;
    Counters counters_;
};

}  // namespace groundgate::gateway
