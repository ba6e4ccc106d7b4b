#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

#include "tools/bench/wire.hpp"
#include "tools/bench/workload.hpp"

namespace groundgate::bench {

/// The far end of one link. It numbers its packets from 1.
class Instrument {
public:
    Instrument(Wire wire, const Workload& workload) : wire_(std::move(wire)), workload_(workload) {}

    const Wire& wire() const { return wire_; }
    std::uint64_t sent() const { return sent_; }
    void send(std::uint64_t packets);

private:
    Wire wire_;
    const Workload& workload_;
    std::uint64_t sent_ = 0;
    accessors::Bytes buffer_;
};

struct Pace {
    double per_second;       ///< On each link.
    std::uint64_t packets;   ///< The same.
    bool staggered = false;  ///< The links take turns through each period, in place of all sending at its end.
};

/// Told of each write, just before it: the link's index, and how many packets.
using WriteListener = std::function<void(std::size_t link, std::uint64_t packets)>;

/// Each packet's time is worked out from `start`, so a late write carries all that is due.
void send_paced(std::span<Instrument> instruments, const Pace& pace, Instant start, const WriteListener& on_write);

}  // namespace groundgate::bench
