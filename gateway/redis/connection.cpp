#include "gateway/redis/connection.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

using namespace std::chrono_literals;

Connection::Connection(EventLoop& loop, Options options)
    : options_(std::move(options)),
      socket_(loop),
      retry_timer_(loop, [this] { open(); }),
      silence_timer_(loop, [this] { check_silence(); }),
      keep_alive_timer_(loop, [this] { keep_alive(); }),
      flusher_(loop, [this] { flush(); }) {}

Connection::~Connection() = default;

void Connection::open() {
    close();
    opened_at_ = Clock::now();
    if (!options_.check_node) {
        connect();
        return;
    }
    attempt_ = std::make_shared<bool>();
    options_.check_node(endpoint_, [this, attempt = std::weak_ptr(attempt_)](const std::string& objection) {
        if (!attempt.expired()) {
            objection.empty() ? connect() : fail({.reason = objection});
        }
    });
}

void Connection::connect() {
    attempt_ = std::make_shared<bool>();
    socket_.connect(endpoint_, [this](const std::string& failure) {
        if (!failure.empty()) {
            fail({.reason = failure});
            return;
        }
        connected_ = true;
        watch_arrivals();
        parser_.reset();
        socket_.when_readable([this] { read(); });
        log_in();
        if (options_.url.tls) {
            decrypt("");
        }
    });
}

void Connection::close() {
    disconnect();
    ready_ = has_resumed_ = false;
    held_.reset();
}

void Connection::disconnect() {
    ++closings_;
    connected_ = is_mid_request_ = is_out_of_memory_ = false;
    attempt_.reset();
    socket_.close();
    retry_timer_.cancel();
    silence_timer_.cancel();
    keep_alive_timer_.cancel();
    awaited_.clear();
    tls_.reset();
    unencrypted_.clear();
    output_.clear();
    in_place_.clear();
    accessors::shrink_if_large(unencrypted_);
    accessors::shrink_if_large(output_);
    written_ = 0;
}

void Connection::fail(RedisFault fault) {
    fault.was_idle = held_.has_value();
    close();
    // A connection that fails as soon as it is used, as when Redis is out of memory, must back off too.
    const bool was_healthy = Clock::now() - opened_at_ > 5s;
    retry_delay_ = std::clamp<Duration>(was_healthy ? 0s : retry_delay_ * 2, 50ms, 1s);
    retry_timer_.start(retry_delay_);
    fault.reason = fmt::format("{}: {}", options_.url.shown(endpoint_), fault.reason);
    fault.node = endpoint_;
    options_.on_fault(fault);
}

void Connection::fail(Reply error) {
    const bool is_cluster = error.text().starts_with("MOVED ") || error.text().starts_with("CROSSSLOT ");
    fail({.reason = fmt::format("{}{}", error.text(),
                                is_cluster ? " (a cluster is recognised only with the right +info)" : ""),
          .is_refusal = !error.is_passing_error(),
          .is_out_of_memory = error.text().find("OOM ") != std::string_view::npos});
}

void Connection::log_in() {
    const RedisUrl& url = options_.url;
    const ReplyHandler check = [this](Reply reply) {
        if (reply.is_error()) {
            fail(reply);
        }
    };
    if (!url.user.empty()) {
        transmit(request({"AUTH", url.user, url.password}), 1, check);
    } else if (!url.password.empty()) {
        transmit(request({"AUTH", url.password}), 1, check);
    }
    if (url.database != 0) {
        transmit(request({"SELECT", std::to_string(url.database)}), 1, check);
    }
    // An error may only mean that INFO is not allowed, so PING has to tell whether the server can be used.
    transmit(
        request({"PING"}), 1,
        options_.check_role ? check : [this](Reply reply) { reply.is_error() ? fail(reply) : finish_log_in(); });
    if (options_.check_role) {
        transmit(request({"INFO", "replication"}), 1, [this](Reply info) { read_role(info); });
    }
}

void Connection::read_role(Reply info) {
    const ServerRole role(info);
    const bool is_same_server = std::exchange(replication_id_, role.replication_id) == role.replication_id;
    if (const std::optional<RedisFault> objection = options_.check_role(role)) {
        fail(*objection);
    } else if (!held_) {
        finish_log_in();
    } else if (is_same_server) {
        finish_resuming();
    } else {
        fail({.reason = "closed by the other end, which has restarted or changed its role"});
    }
}

void Connection::finish_log_in() {
    if (options_.name.empty()) {
        become_ready();
        return;
    }
    fence({options_.name}, [this] {
        send(request({"CLIENT", "SETNAME", options_.name}), 1, [this](Reply named) {
            fence_checker()(named);
            become_ready();
        });
    });
}

/// Whether Redis's `timeout` could have closed it, with nothing lost. That is never under 1 s, and spares subscribers.
bool Connection::is_idle() const {
    return ready_ && connected_ && awaited_.empty() && !is_mid_request_ && !replication_id_.empty() &&
           !options_.on_message && Clock::now() - heard_at_ > 900ms;
}

void Connection::suspend() {
    closed_after_ = Clock::now() - heard_at_;
    disconnect();
    held_.emplace();
    if (!options_.resumes_on_demand) {
        connect();
    }
}

/// It needs no fence: the old connection had nothing on its way.
void Connection::finish_resuming() {
    has_resumed_ = true;
    keep_alive_interval_ = closed_after_ / 3;
    if (!options_.name.empty()) {
        transmit(request({"CLIENT", "SETNAME", options_.name}), 1, fence_checker());
    }
    for (Held& held : std::exchange(held_, std::nullopt).value_or(std::vector<Held>())) {
        send(held.requests, held.awaited.replies, std::move(held.awaited.handler));
    }
    keep_alive();
    if (options_.on_resumed) {
        options_.on_resumed();
    }
}

/// Redis takes an empty line for activity, but not for a request. So unlike PING, it can fall inside a MULTI.
void Connection::keep_alive() {
    if (keep_alive_interval_ == Duration::zero()) {
        return;
    }
    // After a stall it may be too late, and then the connection must still count as idle.
    if (awaited_.empty() && !socket_.peer_has_closed()) {
        transmit("\r\n", 0);
    }
    keep_alive_timer_.start(keep_alive_interval_);
}

void Connection::fence(std::vector<std::string> names, Callback done) {
    send(request({"CLIENT", "LIST"}), 1, [this, names = std::move(names), done = std::move(done)](Reply clients) {
        fence_checker()(clients);
        for (const std::string& name : names) {
            kill(clients.text(), name);
        }
        done();
    });
}

void Connection::kill(std::string_view clients, const std::string& name) {
    // A line a client: id=7 addr=... name=... age=...
    const std::string mark = " name=" + name;
    for (std::size_t found = clients.find(mark); found != clients.npos; found = clients.find(mark, found + 1)) {
        const std::string_view line = clients.substr(clients.rfind('\n', found) + 1);
        const std::string_view rest = clients.substr(found + mark.size());
        if (line.starts_with("id=") && (rest.starts_with(' ') || rest.starts_with(':'))) {
            send(request({"CLIENT", "KILL", "ID", line.substr(3, line.find(' ') - 3)}), 1, fence_checker());
        }
    }
}

ReplyHandler Connection::fence_checker() {
    return [this](Reply reply) {
        if (reply.is_error()) {
            options_.on_warning(
                fmt::format("cannot close our old connections, so a network fault could repeat "
                            "entries; allow CLIENT LIST, KILL and SETNAME ({})",
                            reply.text()));
        }
    };
}

void Connection::watch_arrivals() {
    if (connected_ && options_.blocks) {
        socket_.watch_arrivals();
    }
}

void Connection::become_ready() {
    ready_ = true;
    keep_alive();
    options_.on_ready();
}

void Connection::send(std::string_view requests, std::size_t replies, ReplyHandler handler) {
    // The loop may not have run since Redis closed it.
    if (is_idle() && socket_.peer_has_closed()) {
        suspend();
    }
    if (held_) {
        held_->push_back({std::string(requests), {replies, std::move(handler)}});
        if (!attempt_) {
            connect();
        }
    } else if (connected_) {
        is_mid_request_ = replies == 0;
        transmit(requests, replies, std::move(handler));
    }
}

void Connection::send_in_place(std::string_view requests, std::size_t replies, ReplyHandler handler) {
    if (requests.size() <= surely_taken_bytes) {
        send(requests, replies, std::move(handler));
        return;
    }
    send("", replies, std::move(handler));
    if (held_) {
        held_->back().requests = requests;
    } else if (connected_) {
        std::size_t awaited = 0;
        for (const Awaited& one : awaited_) {
            awaited += one.replies;
        }
        in_place_.push_back({.text = requests, .replies_before = awaited - (replies > 0 ? 1 : 0)});
    }
}

void Connection::take_next_slice() {
    constexpr std::size_t slice_bytes = std::size_t{512} << 10;
    std::string& waiting = options_.url.tls ? unencrypted_ : output_;
    InPlace& first = in_place_.front();
    waiting += first.text.substr(0, slice_bytes);
    first.text.remove_prefix(std::min(slice_bytes, first.text.size()));
    if (first.text.empty()) {
        waiting += first.after;
        in_place_.pop_front();
    }
    // On a slow network, a large request takes longer to send than a reply may take to come.
    heard_at_ = Clock::now();
}

void Connection::transmit(std::string_view requests, std::size_t replies, ReplyHandler handler) {
    if (awaited_.empty()) {
        heard_at_ = Clock::now();
    }
    if (replies > 0) {
        if (!silence_timer_.is_running() && !may_block()) {
            silence_timer_.start(patience_);
        }
        awaited_.push_back({replies, std::move(handler)});
    }
    if (is_out_of_memory_) {
        return;  // Nothing may follow a request that is cut short.
    }
    // Copying a batch costs a tenth of making it. A failure is left for flush() to find.
    constexpr std::size_t worth_a_write = 16 << 10;
    if (requests.size() >= worth_a_write && !options_.url.tls && in_place_.empty()) {
        written_ +=
            written_ < output_.size() ? socket_.write(std::string_view(output_).substr(written_)).bytes.size() : 0;
        if (written_ == output_.size()) {
            output_.erase(0, std::exchange(written_, 0));
            requests.remove_prefix(socket_.write(requests).bytes.size());
        }
    }
    try {
        (!in_place_.empty() ? in_place_.back().after : options_.url.tls ? unencrypted_ : output_) += requests;
    } catch (const std::bad_alloc&) {
        is_out_of_memory_ = true;
    }
    flusher_.schedule();
}

void Connection::flush() {
    if (is_out_of_memory_) {
        fail({.reason = "groundgate has no memory for a request"});
        return;
    }
    if (!in_place_.empty() && written_ == output_.size() && unencrypted_.empty()) {
        take_next_slice();
    }
    if (tls_ && tls_->is_established() && !unencrypted_.empty()) {
        try {
            tls_->encrypt(unencrypted_, output_);
            unencrypted_.clear();
            accessors::shrink_if_large(unencrypted_);
        } catch (const std::exception& error) {
            fail({.reason = reason_of(error)});
            return;
        }
    }
    if (written_ == output_.size() && in_place_.empty()) {
        return;
    }
    const Transfer transfer = socket_.write(std::string_view(output_).substr(written_));
    written_ += transfer.bytes.size();
    if (!transfer.failure.empty()) {
        fail({.reason = transfer.failure});
        return;
    }
    // Moving the rest only once it is the smaller part keeps a long backlog linear.
    if (written_ >= output_.size() - written_) {
        output_.erase(0, std::exchange(written_, 0));
        accessors::shrink_if_large(output_);
    }
    if (!output_.empty() || !in_place_.empty()) {
        socket_.when_writable([this] { flush(); });
    }
}

void Connection::read() {
    const Transfer transfer = socket_.read();
    if (!transfer.failure.empty()) {
        is_idle() ? suspend() : fail({.reason = transfer.failure});
        return;
    }
    socket_.when_readable([this] { read(); });
    if (transfer.bytes.empty()) {
        return;
    }
    // TLS says farewell before an idle connection is closed, and that is no reply.
    if (!awaited_.empty()) {
        heard_at_ = Clock::now();
    }
    if (tls_ && !decrypt(transfer.bytes)) {
        return;
    }
    const std::string_view bytes = tls_ ? decrypted_ : transfer.bytes;
    // hiredis moves all its unread input after each KiB that it consumes, so it is fed little at a time.
    constexpr std::size_t slice_bytes = 2048;
    const std::uint64_t closings = closings_;
    for (std::size_t start = 0; start < bytes.size() && closings == closings_; start += slice_bytes) {
        parse(bytes.substr(start, slice_bytes));
    }
}

bool Connection::decrypt(std::string_view received) {
    try {
        if (!tls_) {
            // A cluster or a Sentinel names nodes by address, while their certificates may have only the names that we
            // were given.
            std::vector hosts{endpoint_.host};
            for (const Endpoint& node : options_.url.nodes()) {
                hosts.push_back(node.host);
            }
            tls_ = std::make_unique<TlsSession>(options_.url.tls.value_or(TlsFiles()), std::move(hosts));
        }
        decrypted_ = tls_->decrypt(received, output_);
    } catch (const TlsError& error) {
        fail({.reason = error.what(), .is_refusal = true});
        return false;
    }
    flusher_.schedule();
    return true;
}

void Connection::parse(std::string_view bytes) {
    parser_.feed(bytes);
    for (const std::uint64_t closings = closings_; closings == closings_;) {
        if (const std::optional<Reply> reply = parser_.next()) {
            dispatch(*reply);
        } else if (parser_.is_out_of_memory()) {
            fail({.reason = "groundgate has no memory for a reply"});
        } else if (parser_.has_failed()) {
            fail({.reason = "what answers there is not Redis", .is_refusal = true});
        } else {
            return;
        }
    }
}

void Connection::dispatch(Reply reply) {
    if (awaited_.empty()) {
        if (options_.on_message) {
            options_.on_message(reply);
        }
        return;
    }
    // The handler may close the connection, which empties the queue, so it is taken out for the call.
    ReplyHandler handler = std::move(awaited_.front().handler);
    const bool is_last = --awaited_.front().replies == 0;
    const std::uint64_t closings = closings_;
    if (is_last) {
        awaited_.pop_front();
    }
    // Redis refuses a request that is too long before it has all of it. Once answered, its text may be gone.
    const bool is_early = !in_place_.empty() && in_place_.front().replies_before == 0;
    if (is_early) {
        in_place_.clear();
    }
    for (InPlace& waiting : in_place_) {
        --waiting.replies_before;
    }
    if (handler) {
        handler(reply);
    }
    if (is_early && closings == closings_) {
        fail({.reason = "it answered before a request was complete"});
    } else if (!is_last && closings == closings_) {
        awaited_.front().handler = std::move(handler);
    }
}

void Connection::check_silence() {
    if (awaited_.empty() || may_block()) {
        return;
    }
    if (Clock::now() - heard_at_ < patience_) {
        silence_timer_.start_at(heard_at_ + patience_);
    } else {
        fail({.reason = fmt::format("no reply in {} s", patience_.count()), .is_silence = true});
    }
}

}  // namespace groundgate::gateway
