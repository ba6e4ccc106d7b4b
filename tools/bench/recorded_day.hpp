#pragma once

#include "gateway/journal/journal.hpp"
#include "tools/bench/child.hpp"

namespace groundgate::bench {

/// A journal as a gateway leaves it after hours of housekeeping: 20 packet types, `T0 P0` to `T0 P19`, each at 10 Hz.
/// A packet has 56 bytes: a CCSDS header, a time, and 20 sensors, `S0` to `S19`, that drift and have a little noise.
/// It is written and compacted by the gateway's own code, on a made-up clock. Failures throw std::runtime_error.
class RecordedDay {
public:
    static constexpr std::int64_t start_seconds = 1'900'000'000;

    explicit RecordedDay(double hours);

    const Scratch scratch;
    double seconds;
    std::uint64_t packets = 0;
    gateway::ArchivedSegments::Size archive;
    double compaction_seconds = 0;
};

}  // namespace groundgate::bench
