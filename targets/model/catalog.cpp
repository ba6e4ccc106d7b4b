#include "targets/model/catalog.hpp"

#include <utility>

namespace groundgate::targets {
namespace {

Target unknown_target() {
    Target target{.name = std::string(unknown_name)};
    for (const PacketKind kind : {PacketKind::telemetry, PacketKind::command}) {
        target.packets(kind).add({.kind = kind, .target_name = target.name, .name = target.name, .disabled = true});
    }
    return target;
}

}  // namespace

const Packet* PacketList::find(std::string_view name) const {
    const auto found = positions_.find(name);
    return found != positions_.end() ? &packets_[found->second] : nullptr;
}

Packet* PacketList::find(std::string_view name) {
    const auto found = positions_.find(name);
    return found != positions_.end() ? &packets_[found->second] : nullptr;
}

const Packet* PacketList::resolve(std::string_view name) const {
    const Packet* packet = find(name);
    return packet != nullptr ? packet : find_by_alias(packets_, name);
}

Packet& PacketList::add(Packet packet) {
    const auto [entry, is_new] = positions_.try_emplace(packet.name, packets_.size());
    return (is_new ? packets_.emplace_back() : packets_[entry->second]) = std::move(packet);
}

Catalog::Catalog(std::vector<Target> targets) : targets_(std::move(targets)) {
    targets_.push_back(unknown_target());
    for (Target& target : targets_) {
        positions_.emplace(target.name, &target - targets_.data());
        for (const PacketKind kind : {PacketKind::telemetry, PacketKind::command}) {
            for (Packet& packet : target.packets(kind)) {
                packet.index = static_cast<std::uint32_t>(packets_.size());
                packets_.push_back(&packet);
            }
        }
    }
}

const Target* Catalog::find(std::string_view target_name) const {
    const auto found = positions_.find(target_name);
    return found != positions_.end() ? &targets_[found->second] : nullptr;
}

}  // namespace groundgate::targets
