#pragma once

#include "tools/bench/arrivals.hpp"
#include "tools/bench/rig.hpp"

// Timed loads on a rig. While the clock runs, Redis is only asked how far it has got. Afterwards every entry is read
// back, and its number checked. A trial ends early rather than fill the machine's memory.
namespace groundgate::bench {

/// Work for another thread, which should end once `is_flooding` is false.
using SideWork = std::function<void(const std::function<bool()>& is_flooding)>;
/// Sends on the first `links`, in turn, as fast as Redis takes the packets.
Readings saturate(Rig& rig, double seconds, const SideWork& meanwhile = {}, std::size_t links = 1);

struct Load {
    double per_second;  ///< On each link.
    std::size_t links = 1;
    bool staggered = false;
};
/// Latency is from just before a packet's write until a reader has its decoded entry, on up to three of the links.
Readings pace(Rig& rig, const Load& load, double seconds);

/// The packets a second for which this Redis stores copies of the newest two entries, with no replies.
double ceiling(Rig& rig, double seconds);

using SequenceHandler = std::function<void(gateway::StreamId, std::uint64_t sequence)>;
/// Checks what a link has published, which should be all that it has sent after the number `before`.
Faults audit(Rig& rig, std::size_t link, std::uint64_t before, const SequenceHandler& on_packet = {});
/// The same for any two of COSMOS's streams, up to the number `last`.
Faults audit(gateway::BlockingClient& redis, const std::string& raw_stream, const std::string& decoded_stream,
             std::uint64_t before, std::uint64_t last, const SequenceHandler& on_packet = {});

Readings latency_readings(const Samples& seconds);

}  // namespace groundgate::bench
