#include "protocols/sequence_tracker.hpp"

namespace groundgate::protocols {

// version:3 type:1 secondary:1 apid:11 | flags:2 count:14 | data size - 1:16
SequenceTracker::Gap SequenceTracker::observe(ByteView packet) {
    constexpr std::size_t smallest_packet = 7;
    constexpr std::uint16_t idle_apid = 0x7FF;
    constexpr unsigned count_modulus = 1U << 14;
    const auto word = [packet](std::size_t index) {
        return static_cast<unsigned>(accessors::byte_at(packet, index) << 8 | accessors::byte_at(packet, index + 1));
    };
    if (packet.size() < smallest_packet || word(0) >> 13 != 0 || word(4) + smallest_packet != packet.size()) {
        return {};
    }
    const auto apid = static_cast<std::uint16_t>(word(0) & 0x7FF);
    if (apid == idle_apid) {
        return {};
    }
    const auto [entry, is_first] = by_apid_.try_emplace(apid);
    Counts& counts = entry->second;
    const auto count = static_cast<std::uint16_t>(word(2) % count_modulus);
    const auto skipped = static_cast<std::uint16_t>((count_modulus + count - counts.last - 1) % count_modulus);
    counts.last = count;
    if (is_first || skipped == 0) {
        return {};
    }
    const bool stood_still = skipped == count_modulus - 1;
    counts.gaps += stood_still ? 0 : 1;
    if (skipped >= count_modulus / 2) {
        ++counts.backsteps;
        return {};
    }
    counts.missing += skipped;
    return {.apid = apid, .missing = skipped};
}

}  // namespace groundgate::protocols
