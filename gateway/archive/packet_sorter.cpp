#include "gateway/archive/packet_sorter.hpp"

#include <algorithm>

namespace groundgate::gateway {

void PacketSorter::add(const FoundPacket& found) {
    if (ceiling_ && found.place >= *ceiling_) {
        return;
    }
    if (!settings_ || settings_->limits_version() != found.settings.limits_version()) {
        settings_ = std::make_shared<const Settings>(found.settings);
    }
    held_.push_back({found.place, found.definitions, settings_, std::make_unique<const OwnedRecord>(found.record)});
    bytes_ += held_.back().bytes();
    while (bytes_ > most_bytes_ && held_.size() > 1) {
        const auto middle = held_.begin() + std::ssize(held_) / 2;
        std::ranges::nth_element(held_, middle, {}, &Held::place);
        ceiling_ = middle->place;
        std::for_each(middle, held_.end(), [this](const Held& held) { bytes_ -= held.bytes(); });
        held_.erase(middle, held_.end());
    }
}

bool PacketSorter::visit_in_order(const std::function<bool(const FoundPacket&)>& visit) {
    std::ranges::sort(held_, {}, &Held::place);
    return std::ranges::all_of(held_, [&visit](const Held& held) {
        return visit({held.definitions, held.record->get(), held.place, *held.settings});
    });
}

}  // namespace groundgate::gateway
