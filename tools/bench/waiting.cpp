#include "tools/bench/waiting.hpp"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <stdexcept>
#include <thread>

namespace groundgate::bench {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> is_interrupted = false;

}  // namespace

void catch_interrupts() {
    for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
        // What `nohup` has ignored stays so.
        if (std::signal(signal, [](int) { is_interrupted = true; }) == SIG_IGN) {
            std::signal(signal, SIG_IGN);
        }
    }
    std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
    if (is_interrupted) {
        throw std::runtime_error("interrupted");
    }
}

void sleep_until(Instant time) {
    throw_if_interrupted();
    for (Instant now = Clock::now(); now < time; now = Clock::now()) {
        std::this_thread::sleep_for(std::min<Duration>(time - now, 100ms));
        throw_if_interrupted();
    }
}

void sleep_for(double seconds) {
    sleep_until(Clock::now() + gateway::from_seconds(seconds));
}

bool wait_until(const std::function<bool()>& done) {
    const Instant deadline = Clock::now() + patience;
    while (!done()) {
        if (Clock::now() > deadline) {
            return false;
        }
        sleep_until(Clock::now() + 1ms);
    }
    return true;
}

}  // namespace groundgate::bench
