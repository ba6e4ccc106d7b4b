#include "gateway/service/lifecycle.hpp"

#include <utility>

namespace groundgate::gateway {

using namespace std::chrono_literals;

Lifecycle::Lifecycle(Parts parts)
    : parts_(std::move(parts)),
      start_timer_(parts_.loop, [this] { start_links(); }),
      stop_timer_(parts_.loop, [this] { continue_stopping(); }) {
    // Links wait for Redis, so that whoever sees one connected can command it. But telemetry must not wait for long.
    start_timer_.start(2s);
}

void Lifecycle::on_claims() {
    if (is_stopping()) {
        return;
    }
    if (!has_been_installed_ && !parts_.claims.rival().empty()) {
        refuse_to_start(parts_.claims.rival());
    } else if (parts_.claims.is_held()) {
        parts_.redis.installer.open();
    }
    if (has_been_installed_) {
        parts_.authority.review();
    }
}

void Lifecycle::on_cosmos() {
    if (is_stopping()) {
        return;
    }
    if (has_been_installed_) {
        parts_.authority.review_cosmos();
    } else if (const std::string rival = parts_.authority.cosmos_rival_to(*parts_.plugin); !rival.empty()) {
        refuse_to_start(rival);
    }
}

void Lifecycle::refuse_to_start(const std::string& reason) {
    parts_.log.error("cannot start: {}", reason);
    is_refused_ = true;
    parts_.redis.installer.close();
    stop();
}

void Lifecycle::on_installed() {
    if (is_stopping()) {
        return;
    }
    if (!std::exchange(has_been_installed_, true)) {
        parts_.control_channel.open();
        parts_.authority.tell_what_is_left_to_cosmos();
    }
    parts_.authority.review();
    parts_.reloader.note_installed();
}

void Lifecycle::on_listening() {
    if (!parts_.requests.is_reading() || !parts_.control_channel.is_listening()) {
        return;
    }
    parts_.reloader.note_reading_requests();
    if (!std::exchange(has_been_ready_, true)) {
        parts_.log.info("ready: publishing to {}, scope {}", parts_.redis.streams_server.topology.url().shown(),
                        parts_.redis.keys.scope());
        start_links();
        parts_.on_ready();
    } else if (!parts_.reloader.has_callers_waiting()) {
        parts_.log.info("connected to Redis again");
    }
}

void Lifecycle::start_links() {
    start_timer_.cancel();
    if (phase_ == Phase::starting) {
        phase_ = Phase::running;
        parts_.interfaces.start();
    }
}

void Lifecycle::on_redis_fault(const RedisFault& fault) {
    ++redis_faults_;
    last_redis_fault_ = fault.reason;
    if (phase_ == Phase::starting && fault.is_refusal) {
        phase_ = Phase::stopped;
        parts_.log.error("cannot use {}", fault.reason);
        parts_.on_stopped(false);
        return;
    }
    if (redis_messages_.admit()) {
        parts_.log.warn("{}; trying again", fault.reason);
    }
    // Whether another gateway has our interfaces cannot be known until that node is back, and telemetry must not wait.
    const Topology& nodes = parts_.redis.streams_server.topology;
    if (nodes.is_cluster() && !parts_.claims.can_reach() && !is_stopping()) {
        parts_.redis.installer.open();
    }
    // Connections that only wait cannot tell a dead path from a quiet one, so they follow those that can.
    const bool is_their_node = !nodes.is_cluster() || fault.node == nodes.owner(slot_of(parts_.redis.keys.claims()));
    if (fault.is_silence && is_their_node && has_been_installed_ && phase_ == Phase::running) {
        parts_.requests.reconnect();
        parts_.control_channel.open();
    }
    start_links();
}

void Lifecycle::stop() {
    if (is_stopping()) {
        return;
    }
    phase_ = Phase::stopping;
    parts_.log.info("stopping");
    if (parts_.http) {
        parts_.http->stop();
    }
    parts_.reloader.stop();
    parts_.requests.allow(false);
    parts_.control_channel.close();
    parts_.operations.begin_stopping(Now::read());
    parts_.interfaces.stop();
    parts_.operations.finish_stopping(Now::read());
    parts_.claims.release();
    parts_.journal.flush();
    parts_.redis.publisher.wake();
    stop_deadline_ = Clock::now() + 3s;
    continue_stopping();
}

void Lifecycle::continue_stopping() {
    RedisView& redis = parts_.redis;
    // A directive's outcome waits for a sync.
    const bool is_busy = (!redis.is_idle() && redis.outbox.can_reach_any()) || !parts_.claims.is_settled() ||
                         (parts_.http && !parts_.http->is_idle()) || !parts_.journal.state().open_commands.empty();
    if (is_busy && Clock::now() < stop_deadline_) {
        stop_timer_.start(1ms);
        return;
    }
    phase_ = Phase::stopped;
    const std::uint64_t waiting = redis.publisher.backlog().packets;
    parts_.journal.close();
    const bool is_safe = parts_.journal.problem().empty();
    if (waiting > 0) {
        parts_.log.warn("{} packets were not written to Redis; {}", waiting,
                        is_safe ? "the next run publishes them from the journal" : "the journal may lack them too");
    }
    if (const std::size_t events = redis.outbox.unanswered(redis.keys.limits_events());
        events > 0 && redis.streams_server.topology.is_cluster()) {
        parts_.log.warn("{} limits events are lost: their node is down", events);
    }
    parts_.on_stopped(!is_refused_ && (is_safe || waiting == 0));
}

}  // namespace groundgate::gateway
