#pragma once

#include <functional>
#include <memory>

#include "gateway/io/clock.hpp"

// Asio behind plain callbacks, so that only two files pay for compiling it. No callback runs after its owner has been
// cancelled, closed or destroyed, and a callback may do any of those to its owner.
namespace groundgate::gateway {

using Callback = std::function<void()>;

/// Must outlive everything that is made with it.
class EventLoop {
public:
    struct Context;

    EventLoop();
    EventLoop(const EventLoop&) = delete;
    EventLoop& operator=(const EventLoop&) = delete;
    ~EventLoop();

    /// Until stop(). An exception from a callback comes out here.
    void run();
    void stop();
    /// False if the time ran out before `done` held.
    bool run_until(const std::function<bool()>& done, Duration timeout);
    /// Runs what is ready, without waiting.
    void poll();

    /// Calls `handler` on each SIGINT and SIGTERM.
    void on_termination(Callback handler);
    void on_hangup(Callback handler);

    /// The only member that another thread may call.
    void post(Callback work);
    /// The same, for a thread that may outlast the loop.
    std::function<void(Callback)> poster();

    Context& context() { return *context_; }

private:
    std::unique_ptr<Context> context_;
};

class Timer {
public:
    Timer(EventLoop& loop, Callback on_expiry);
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;
    ~Timer();

    /// Replaces any earlier start.
    void start_at(Instant deadline);
    void start(Duration delay) { start_at(Clock::now() + delay); }
    void cancel();
    bool is_running() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

/// One timer for several deadlines. It expires at the earliest that it has been given, and then forgets them all.
class EarliestTimer {
public:
    EarliestTimer(EventLoop& loop, Callback on_expiry) : timer_(loop, std::move(on_expiry)) {}

    WakeBy waker() {
        return [this](Instant deadline) {
            if (!timer_.is_running() || deadline < due_) {
                timer_.start_at(due_ = deadline);
            }
        };
    }

private:
    Timer timer_;
    Instant due_;
};

/// Work that runs once after whatever else is ready, however often it is asked for. This is what makes batches.
class Deferred {
public:
    Deferred(EventLoop& loop, Callback work);
    Deferred(const Deferred&) = delete;
    Deferred& operator=(const Deferred&) = delete;
    ~Deferred();

    void schedule();
    /// If it is due, it goes behind all else that is.
    void postpone();

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace groundgate::gateway
