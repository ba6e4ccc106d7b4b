#include "gateway/links/link.hpp"

#include <algorithm>
#include <utility>

namespace groundgate::gateway {

std::string_view name_of(LinkState state) {
    return state == LinkState::connected ? "CONNECTED" : state == LinkState::attempting ? "ATTEMPTING" : "DISCONNECTED";
}

Link::Link(EventLoop& loop, Log& log, const LinkConfig& config, PacketReceiver& receiver, WireTap& tap,
           Callback on_change)
    : log_(log),
      config_(config),
      receiver_(receiver),
      tap_(tap),
      on_change_(std::move(on_change)),
      client_(loop, config,
              {.on_open = [this] { on_open(); },
               .on_failure = [this](const std::string& reason) { fail_after_reading(reason); }}),
      stack_(config.obstacle.empty() ? config.make_stack() : protocols::ProtocolStack()),
      reconnect_timer_(loop, [this] { client_.open(); }),
      read_timer_(loop, [this] { check_read_timeout(); }),
      write_timer_(loop, [this] { flush(); }),
      flusher_(loop, [this] { flush(); }),
      problem_(config.obstacle) {}

void Link::connect() {
    if (state_ == LinkState::disconnected && config_.obstacle.empty()) {
        state_ = LinkState::attempting;
        client_.open();
        on_change_();
    }
}

void Link::disconnect(const std::string& reason) {
    read_what_has_arrived();
    if (state_ != LinkState::disconnected) {
        close(LinkState::disconnected, reason);
    }
}

void Link::on_open() {
    state_ = LinkState::connected;
    problem_.clear();
    ++counters_.connections;
    tap_.start_connection();
    if (connection_messages_.admit()) {
        log_.info("{}: connected to {}{}", config_.name(), config_.address(), connection_messages_.note());
    }
    if (client_.input() != nullptr) {
        heard_at_ = Clock::now();
        wait_for_input();
        if (config_.read_timeout) {
            read_timer_.start(*config_.read_timeout);
        }
    }
    on_change_();
}

void Link::read_what_has_arrived() {
    // Enough for the system's buffer, but not for ever if the instrument keeps sending.
    constexpr int most_reads = 128;
    for (int reads = 0; state_ == LinkState::connected && client_.input() != nullptr && reads < most_reads && read();) {
        ++reads;
    }
}

void Link::fail_after_reading(const std::string& reason) {
    const LinkState before = state_;
    read_what_has_arrived();
    if (state_ == before) {
        fail(reason);
    }
}

void Link::fail(const std::string& reason) {
    constexpr double shortest_delay = 0.05;
    const bool retries = config_.interface->auto_reconnect;
    const double delay = std::max(config_.interface->reconnect_delay, shortest_delay);
    if (state_ == LinkState::connected || reason != problem_) {
        log_.warn(connection_messages_, "{}: {}{}; {}", config_.name(),
                  state_ == LinkState::connected ? "link lost: " : "", reason,
                  retries ? fmt::format("trying every {} s", delay) : "not trying again (DONT_RECONNECT)");
    }
    close(retries ? LinkState::attempting : LinkState::disconnected, reason);
    if (retries) {
        reconnect_timer_.start(from_seconds(delay));
    }
}

void Link::close(LinkState next, const std::string& reason) {
    const bool changes = next != state_ || reason != problem_;
    state_ = next;
    problem_ = reason;
    paused_ = false;
    if (queue_.has_bytes_in_system()) {
        client_.output()->abort_on_close();
    }
    client_.close();
    reconnect_timer_.cancel();
    read_timer_.cancel();
    write_timer_.cancel();
    stack_.reset(*this);
    queue_.abandon(problem_);
    if (changes) {
        on_change_();
    }
}

void Link::resume_reading() {
    if (paused_) {
        heard_at_ = Clock::now();
        wait_for_input();
    }
}

void Link::wait_for_input() {
    paused_ = !receiver_.has_room();
    if (paused_) {
        log_.warn(pause_messages_, "{}: not reading until Redis catches up", config_.name());
        return;
    }
    client_.input()->when_readable([this] {
        if (receiver_.has_room()) {
            read();
        }
        if (state_ == LinkState::connected) {
            wait_for_input();
        }
    });
}

bool Link::read() {
    const Socket::Transfer transfer = client_.input()->read();
    if (!transfer.failure.empty()) {
        fail(transfer.failure);
    }
    if (transfer.bytes.empty()) {
        return false;
    }
    read_time_ = wall_time();
    heard_at_ = Clock::now();
    counters_.packet_rate.sample(counters_.packets_in, heard_at_);
    counters_.byte_rate.sample(counters_.bytes_in, heard_at_);
    counters_.bytes_in += transfer.bytes.size();
    tap_.record(WireTap::Direction::read, transfer.bytes);
    if (!stack_.read(transfer.bytes, *this)) {
        fail("the stream is out of step, and has no sync pattern to find the next packet by");
        return false;
    }
    on_change_();
    return true;
}

void Link::on_packet(accessors::ByteView packet) {
    ++counters_.packets_in;
    receiver_.receive(packet, read_time_);
}

void Link::on_drop(const protocols::Drop& drop) {
    LinkCounters::Drops& drops = counters_.drops[static_cast<std::size_t>(drop.reason)];
    ++drops.times;
    drops.bytes += drop.size;
    log_.warn(drop_messages_, "{}: {}: {}", config_.name(), name_of(drop.reason),
              drop.detail.empty() ? fmt::format("{} bytes discarded", drop.size) : drop.detail);
}

void Link::check_read_timeout() {
    const Duration timeout = *config_.read_timeout;
    // Silence that is of our own making is not the instrument's.
    if (paused_) {
        heard_at_ = Clock::now();
    }
    if (Clock::now() - heard_at_ < timeout || read()) {
        read_timer_.start_at(heard_at_ + timeout);
    } else if (state_ == LinkState::connected) {
        fail(fmt::format("nothing read for {} s", to_seconds(timeout)));
    }
}

void Link::write(accessors::ByteView frame, Duration longest_wait, WriteQueue::Done done) {
    if (!can_write() || !queue_.has_room(frame.size())) {
        done(Written::none, can_write() ? "too many commands are waiting for the link" : "it is not connected");
        return;
    }
    const Instant now = Clock::now();
    const Instant turn = std::max(now, gap_ends_at_) + config_.command_gap * static_cast<int>(queue_.size());
    if (turn - now > longest_wait) {
        done(Written::none, "its turn, by COMMAND_GAP, would come after --max-command-age");
        return;
    }
    queue_.push(frame, turn + config_.write_timeout,
                [this, done = std::move(done)](Written written, std::string_view reason) {
                    counters_.packets_out += written == Written::all ? 1 : 0;
                    if (written != Written::none) {
                        gap_ends_at_ = Clock::now() + config_.command_gap;
                    }
                    done(written, reason);
                });
    flusher_.schedule();
}

void Link::flush() {
    if (queue_.has_bytes_in_system() && !client_.output()->peer_has_closed()) {
        queue_.note_untransmitted(client_.output()->untransmitted());
        on_change_();
    }
    const auto deadline = queue_.next_deadline();
    if (!deadline) {
        return;
    }
    Socket& socket = *client_.output();
    if (Clock::now() >= *deadline) {
        fail_after_reading(fmt::format("a write took over {} s", to_seconds(config_.write_timeout)));
        return;
    }
    // The system would take a write to a peer that has just closed, and it would be reported as written.
    if (socket.peer_has_closed()) {
        fail_after_reading("closed by the other end");
        return;
    }
    const bool is_paced = config_.command_gap > Duration::zero();
    if (is_paced && !queue_.is_mid_frame() && Clock::now() < gap_ends_at_) {
        write_timer_.start_at(gap_ends_at_);
        return;
    }
    const Socket::Transfer transfer = socket.write(queue_.next_bytes(is_paced));
    tap_.record(WireTap::Direction::write, transfer.bytes);
    if (!transfer.failure.empty()) {
        fail_after_reading(transfer.failure);
        return;
    }
    counters_.bytes_out += transfer.bytes.size();
    queue_.hand_over(transfer.bytes.size());
    queue_.note_untransmitted(socket.untransmitted());
    if (const auto next = queue_.next_deadline()) {
        socket.when_writable([this] { flush(); });
        write_timer_.start_at(*next);
    }
    on_change_();
}

}  // namespace groundgate::gateway
