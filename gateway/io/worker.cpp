#include "gateway/io/worker.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <utility>

namespace groundgate::gateway {

Worker::~Worker() {
    {
        const std::scoped_lock lock(mutex_);
        ending_ = true;
    }
    changed_.notify_one();
    if (thread_.joinable()) {
        thread_.join();
    }
}

void Worker::run(Callback job, Callback then) {
    if (!thread_.joinable()) {
        thread_ = std::thread([this] { work(); });
    }
    {
        const std::scoped_lock lock(mutex_);
        jobs_.emplace_back(
            [this, job = std::move(job), then = std::move(then), alive = std::weak_ptr(alive_)]() mutable {
                std::exchange(job, nullptr)();
                if (then) {
                    loop_.post([then = std::move(then), alive] {
                        if (!alive.expired()) {
                            then();
                        }
                    });
                }
            });
    }
    changed_.notify_one();
}

void Worker::work() {
    // On Linux, both calls apply to this thread alone.
    if (priority_ == Priority::low) {
        constexpr int niceness = 10;
        const auto thread = static_cast<id_t>(::gettid());
        ::setpriority(PRIO_PROCESS, thread, ::getpriority(PRIO_PROCESS, thread) + niceness);
    } else if (priority_ == Priority::idle) {
        const sched_param none{};
        ::sched_setscheduler(0, SCHED_IDLE, &none);
    }
    while (true) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return ending_ || !jobs_.empty(); });
        if (jobs_.empty()) {
            return;
        }
        const Callback job = std::move(jobs_.front());
        jobs_.pop_front();
        lock.unlock();
        job();
    }
}

}  // namespace groundgate::gateway
