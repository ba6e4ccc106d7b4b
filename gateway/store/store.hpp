#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "gateway/io/event_loop.hpp"
#include "gateway/io/log.hpp"
#include "gateway/redis/connection.hpp"
#include "gateway/store/keys.hpp"

namespace groundgate::gateway {

/// Where a gateway keeps things, and what each part that talks to Redis has in common.
struct Store {
    EventLoop& loop;
    Log& log;
    Keys keys;
    RedisUrl tables;   ///< Current values, counts, status and definitions.
    RedisUrl streams;  ///< The same server, unless COSMOS's second is used.
    bool has_two_servers = false;
    std::string gateway_id;  ///< The same from one run to the next.
    std::function<void(const RedisFault&)> on_fault;
    Callback on_flush;  ///< Redis has been emptied, with our connections still up.
    Throttle warnings{1};

    /// For the connection that plays `role`. Each role has at most one at a time.
    Connection::Options connection(const RedisUrl& server, std::string_view role, Callback on_ready) {
        return {.url = server,
                .name = fmt::format("groundgate:{}:{}", gateway_id, role),
                .on_ready = std::move(on_ready),
                .on_fault = [this](const RedisFault& fault) { on_fault(fault); },
                .on_warning = [this](std::string_view problem) { log.warn(warnings, "Redis: {}", problem); }};
    }
};

}  // namespace groundgate::gateway
