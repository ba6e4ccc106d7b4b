#include "gateway/commands/redis_clock.hpp"

#include <algorithm>
#include <ctime>
#include <utility>

#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

using namespace std::chrono_literals;

/// Unlike Clock, this also runs while the machine is suspended.
Duration since_boot() {
    timespec now{};
    ::clock_gettime(CLOCK_BOOTTIME, &now);
    return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

/// COSMOS's ACL refuses TIME, but allows INFO. Where that fails too, our own clock has to do.
Duration server_time(std::string_view info) {
    constexpr std::string_view label = "server_time_usec:";
    const std::size_t start = info.find(label);
    const std::string_view rest = start != std::string_view::npos ? info.substr(start + label.size()) : "";
    const auto microseconds = accessors::parse_integer(rest.substr(0, rest.find('\r')));
    return microseconds ? Duration(std::chrono::microseconds(static_cast<std::int64_t>(*microseconds)))
                        : std::chrono::nanoseconds(wall_time().nanoseconds);
}

}  // namespace

/// Counting from when the question was asked makes a slow answer overstate ages, which is the safe side.
ReplyHandler RedisClock::setter() {
    return [this, asked_at = since_boot()](Reply info) {
        offset_ = server_time(info.text()) - asked_at;
        set_at_ = asked_at;
        is_asking_ = false;
        if (since_boot() - asked_at > 1s) {
            doubt();
        }
    };
}

void RedisClock::set_through(Connection& connection) {
    connection.send(request({"INFO", "server"}), 1, setter());
}

void RedisClock::doubt() {
    if (since_boot() - set_at_ > 1s && !std::exchange(is_asking_, true)) {
        outbox_.add(request({"INFO", "server"}), setter());
    }
}

Duration RedisClock::age_of(StreamId id) {
    constexpr std::uint64_t latest_ms = 9'000'000'000'000;
    const Duration age = since_boot() + offset_ - std::chrono::milliseconds(std::min(id.milliseconds, latest_ms));
    if (age < -1s || since_boot() - set_at_ > 1min) {
        doubt();
    }
    return age;
}

}  // namespace groundgate::gateway
