#include "tools/bench/instrument.hpp"

#include <algorithm>
#include <vector>

namespace groundgate::bench {

void Instrument::send(std::uint64_t packets) {
    constexpr std::size_t write_bytes = std::size_t{64} << 10;
    while (packets > 0) {
        buffer_.clear();
        for (; packets > 0 && buffer_.size() < write_bytes; --packets) {
            workload_.append(buffer_, static_cast<std::uint32_t>(++sent_));
        }
        wire_.send(buffer_);
    }
}

void send_paced(std::span<Instrument> instruments, const Pace& pace, Instant start, const WriteListener& on_write) {
    // Above 2 kHz, a link's packets go in small groups, as the simulator's do.
    constexpr std::chrono::microseconds least_gap(500);
    struct Progress {
        std::uint64_t sent = 0;
        Instant last_write;
    };
    std::vector<Progress> links(instruments.size());
    for (std::uint64_t left = pace.packets * links.size(); left > 0;) {
        for (std::size_t index = 0; index < links.size(); ++index) {
            Progress& link = links[index];
            if (link.sent == pace.packets) {
                continue;
            }
            const double phase =
                pace.staggered ? static_cast<double>(index + 1) / static_cast<double>(links.size()) : 1;
            const auto due = start + gateway::from_seconds((static_cast<double>(link.sent) + phase) / pace.per_second);
            sleep_until(std::max(due, link.last_write + least_gap));
            link.last_write = Clock::now();
            const auto late = static_cast<std::uint64_t>(gateway::to_seconds(link.last_write - due) * pace.per_second);
            const std::uint64_t count = std::min(1 + late, pace.packets - link.sent);
            on_write(index, count);
            instruments[index].send(count);
            link.sent += count;
            left -= count;
        }
    }
}

}  // namespace groundgate::bench
