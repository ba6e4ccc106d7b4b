#include "gateway/archive/held_packets.hpp"

#include <algorithm>

namespace groundgate::gateway {

HeldPackets::Type& HeldPackets::type_of(const Definitions& definitions, std::uint32_t packet_index) {
    return types_.get(definitions, packet_index,
                      [](const targets::Packet& packet) { return Type{.seed = content_hash(type_name(packet))}; });
}

HeldPackets::Digest HeldPackets::digest_of(const Definitions& definitions, const Record& record) {
    const std::uint64_t seed = type_of(definitions, record.packet_index).seed;
    return {content_hash(record.bytes, seed), content_hash(record.bytes, ~seed)};
}

void HeldPackets::expect(const Record& record) {
    if (digests_.size() >= most_packets) {
        throw std::runtime_error(fmt::format("it has over {} packets; split it", most_packets));
    }
    digests_.push_back(digest_of(*definitions_, record));
    type_of(*definitions_, record.packet_index).is_expected = true;
}

void HeldPackets::search(History& history) {
    std::ranges::sort(digests_);
    held_.assign(digests_.size(), 0);
    history.run({.wants =
                     [this](const targets::Packet& packet) {
                         const auto type = types_.all().find(type_name(packet));
                         return type != types_.all().end() && type->second.is_expected;
                     },
                 .on_packet =
                     [this](const FoundPacket& found) {
                         if (const auto place = place_of(*found.definitions, found.record)) {
                             held_[*place] += held_[*place] < most_packets ? 1 : 0;
                         }
                         return true;
                     }});
}

bool HeldPackets::take_if_held(const Record& record) {
    const auto place = place_of(*definitions_, record);
    if (!place || held_[*place] == 0) {
        return false;
    }
    --held_[*place];
    return true;
}

std::optional<std::size_t> HeldPackets::place_of(const Definitions& definitions, const Record& record) {
    const Digest digest = digest_of(definitions, record);
    const auto found = std::ranges::lower_bound(digests_, digest);
    return found != digests_.end() && *found == digest ? std::optional<std::size_t>(found - digests_.begin())
                                                       : std::nullopt;
}

}  // namespace groundgate::gateway
