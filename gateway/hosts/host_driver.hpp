#pragma once

#include "gateway/hosts/host.hpp"
#include "gateway/io/descriptor.hpp"

namespace groundgate::gateway {

/// Runs a Host on the event loop.
class HostDriver {
public:
    struct Events {
        /// It comes from the loop, never from within another call, so it may destroy the driver and the host.
        std::function<void(const std::string& reason)> on_failure;
        /// While this is false the child's messages are left unread, until the next update(). It may be empty.
        std::function<bool()> has_room;
    };

    HostDriver(EventLoop& loop, Host& host, Events events);

    /// After anything has been done with the host.
    void update();

private:
    void watch_printed();

    Host& host_;
    Events events_;
    Descriptor channel_;
    Descriptor printed_;
    Timer timer_;
    Instant due_;
    Deferred failure_;
};

}  // namespace groundgate::gateway
