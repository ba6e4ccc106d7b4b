#pragma once

#include <functional>

#include "gateway/io/clock.hpp"

// Every wait throws std::runtime_error after SIGINT or SIGTERM, so that children and files are cleared away.
namespace groundgate::bench {

using gateway::Clock;
using gateway::Duration;
using gateway::Instant;

/// How long anything may make no progress before it is given up.
inline constexpr std::chrono::seconds patience{30};

void catch_interrupts();
void throw_if_interrupted();

void sleep_until(Instant time);
void sleep_for(double seconds);
/// Asks each millisecond. False if patience ran out.
bool wait_until(const std::function<bool()>& done);

inline double seconds_since(Instant start) {
    return gateway::to_seconds(Clock::now() - start);
}

}  // namespace groundgate::bench
