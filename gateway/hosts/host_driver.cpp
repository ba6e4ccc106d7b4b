#include "gateway/hosts/host_driver.hpp"

#include <fcntl.h>

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {

HostDriver::HostDriver(EventLoop& loop, Host& host, Events events)
    : host_(host),
      events_(std::move(events)),
      channel_(loop),
      printed_(loop),
      timer_(loop,
             [this] {
                 host_.enforce_limits(Clock::now());
                 update();
             }),
      failure_(loop, [this] { std::function(events_.on_failure)(std::string(host_.failure())); }) {
    if (const ChildProcess* process = host_.process()) {
        const std::string failure = failure_from([&] {
            channel_.adopt(::fcntl(process->channel(), F_DUPFD_CLOEXEC, 0));
            printed_.adopt(::fcntl(process->standard_error(), F_DUPFD_CLOEXEC, 0));
            watch_printed();
        });
        if (!failure.empty()) {
            host_.end("cannot talk to its process: " + failure);
        }
    }
    update();
}

void HostDriver::watch_printed() {
    printed_.when_readable([this] {
        if (host_.read_printed()) {
            watch_printed();
        }
    });
}

void HostDriver::update() {
    if (host_.has_failed()) {
        channel_.close();
        timer_.cancel();
        failure_.schedule();
        return;
    }
    const bool has_room = !events_.has_room || events_.has_room();
    host_.hold_back(!has_room);
    if (has_room) {
        channel_.when_readable([this] {
            host_.receive();
            update();
        });
    }
    if (host_.has_unsent()) {
        channel_.when_writable([this] {
            host_.flush();
            update();
        });
    }
    // A wake-up that comes too early does no harm, so a steady flow of calls leaves the timer alone.
    if (const auto due = host_.deadline(); due && (!timer_.is_running() || *due < due_)) {
        timer_.start_at(due_ = *due);
    }
}

}  // namespace groundgate::gateway
