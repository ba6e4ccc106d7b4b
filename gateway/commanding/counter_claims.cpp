#include "gateway/commanding/counter_claims.hpp"

namespace groundgate::gateway {

const CounterClaims::Claim* CounterClaims::find(const targets::ItemName& counter) const {
    const auto packet = claims_.all().find(telemetry_type(counter.target, counter.packet));
    return packet != claims_.all().end() && packet->second.contains(counter.item) ? &packet->second.at(counter.item)
                                                                                  : nullptr;
}

CounterClaims::Claim& CounterClaims::claim(const targets::ItemName& counter) {
    const auto [entry, is_new] =
        claims_.all()[telemetry_type(counter.target, counter.packet)].try_emplace(counter.item);
    count_ += is_new ? 1 : 0;
    return entry->second;
}

void CounterClaims::erase(const targets::ItemName& counter) {
    count_ -= claims_.all()[telemetry_type(counter.target, counter.packet)].erase(counter.item);
}

bool CounterClaims::observe(const ReceivedPacket& received) {
    if (count_ == 0) {
        return false;
    }
    const std::size_t settled = std::erase_if(entry_for(claims_, received), [&received](const auto& entry) {
        return entry.second.owner == 0 && received.reception.time >= entry.second.may_move_until;
    });
    count_ -= settled;
    return settled > 0;
}

}  // namespace groundgate::gateway
