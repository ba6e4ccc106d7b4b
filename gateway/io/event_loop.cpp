#include "gateway/io/event_loop.hpp"

#include <algorithm>
#include <csignal>
#include <utility>

#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/post.hpp>

#include "gateway/io/asio_context.hpp"

namespace groundgate::gateway {

namespace {

namespace asio = boost::asio;

void watch(asio::signal_set& signals, Callback handler) {
    signals.async_wait([&signals, handler = std::move(handler)](boost::system::error_code error, int) {
        if (!error) {
            watch(signals, handler);
            handler();
        }
    });
}

/// Asio sets a timer that is already due to an absolute time long past. Under libfaketime, with the clock set back,
/// that time is in the future, and every timer stops. So a wait is never quite zero.
struct WaitTraits {
    static Duration to_wait_duration(Duration left) { return std::max<Duration>(left, std::chrono::microseconds(1)); }
};
using WaitableTimer = asio::basic_waitable_timer<Clock, WaitTraits>;

}  // namespace

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {
    context_->handle->io = &context_->io;
}

EventLoop::~EventLoop() {
    const std::scoped_lock lock(context_->handle->mutex);
    context_->handle->io = nullptr;
}

void EventLoop::run() {
    context_->io.run();
}

void EventLoop::stop() {
    context_->io.stop();
}

bool EventLoop::run_until(const std::function<bool()>& done, Duration timeout) {
    const Instant deadline = Clock::now() + timeout;
    while (!done()) {
        if (context_->io.run_one_until(deadline) == 0) {
            return false;
        }
    }
    return true;
}

void EventLoop::poll() {
    context_->io.poll();
}

void EventLoop::on_termination(Callback handler) {
    watch(context_->signals.emplace_back(context_->io, SIGINT, SIGTERM), std::move(handler));
}

void EventLoop::on_hangup(Callback handler) {
    watch(context_->signals.emplace_back(context_->io, SIGHUP), std::move(handler));
}

void EventLoop::post(Callback work) {
    asio::post(context_->io, std::move(work));
}

std::function<void(Callback)> EventLoop::poster() {
    return [handle = context_->handle](Callback work) {
        const std::scoped_lock lock(handle->mutex);
        if (handle->io != nullptr) {
            asio::post(*handle->io, std::move(work));
        }
    };
}

struct Timer::State {
    WaitableTimer timer;
    Callback on_expiry;
    std::uint64_t starts = 0;  ///< Asio cannot cancel a wait that has already expired, so each knows its number.
    bool running = false;
};

Timer::Timer(EventLoop& loop, Callback on_expiry)
    : state_(std::make_shared<State>(State{WaitableTimer(loop.context().io), std::move(on_expiry)})) {}

Timer::~Timer() {
    state_->running = false;
}

void Timer::start_at(Instant deadline) {
    state_->running = true;
    state_->timer.expires_at(deadline);
    state_->timer.async_wait([weak = std::weak_ptr(state_), start = ++state_->starts](boost::system::error_code) {
        if (const auto state = weak.lock(); state && state->starts == start && std::exchange(state->running, false)) {
            state->on_expiry();
        }
    });
}

void Timer::cancel() {
    if (std::exchange(state_->running, false)) {
        state_->timer.cancel();
    }
}

bool Timer::is_running() const {
    return state_->running;
}

struct Deferred::State {
    asio::io_context& io;
    Callback work;
    bool scheduled = false;
    std::uint64_t postponements = 0;
};

Deferred::Deferred(EventLoop& loop, Callback work)
    : state_(std::make_shared<State>(State{loop.context().io, std::move(work)})) {}

Deferred::~Deferred() {
    state_->scheduled = false;
}

void Deferred::postpone() {
    if (std::exchange(state_->scheduled, false)) {
        ++state_->postponements;
        schedule();
    }
}

void Deferred::schedule() {
    if (!std::exchange(state_->scheduled, true)) {
        asio::post(state_->io, [state = state_, postponements = state_->postponements] {
            if (postponements == state->postponements && std::exchange(state->scheduled, false)) {
                state->work();
            }
        });
    }
}

}  // namespace groundgate::gateway
