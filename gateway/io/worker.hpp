#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "gateway/io/event_loop.hpp"

namespace groundgate::gateway {

/// A thread for work that would hold up the event loop. It starts with its first job, and does jobs in order.
class Worker {
public:
    enum class Priority : std::uint8_t {
        normal,
        low,   ///< It gets about a tenth of a core that others want.
        idle,  ///< It gets next to nothing of such a core.
    };

    explicit Worker(EventLoop& loop, Priority priority = Priority::normal) : loop_(loop), priority_(priority) {}
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;
    /// Finishes the jobs that it has, but calls nothing after them.
    ~Worker();

    /// `job` must not throw. `then` runs on the loop, once `job` and what it has captured are gone.
    /// If the thread cannot be started, this throws, and neither is called.
    void run(Callback job, Callback then = nullptr);

private:
    void work();

    EventLoop& loop_;
    Priority priority_;
    std::shared_ptr<bool> alive_ = std::make_shared<bool>(true);
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Callback> jobs_;
    bool ending_ = false;
    std::thread thread_;
};

}  // namespace groundgate::gateway
