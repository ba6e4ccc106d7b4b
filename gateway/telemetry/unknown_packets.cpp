#include "gateway/telemetry/unknown_packets.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "gateway/io/failure.hpp"

namespace groundgate::gateway {
namespace {

constexpr std::size_t kept_head_bytes = std::size_t{64} << 10;

}  // namespace

accessors::Value UnknownPackets::Sample::describe(const std::string& reason, std::size_t hex_bytes) const {
    return accessors::Object{{"reason", reason},
                             {"size", size},
                             {"hex", accessors::to_hex(head.substr(0, hex_bytes))},
                             {"time", seconds_of(time)}};
}

void UnknownPackets::add(targets::PacketBytes& bytes, std::string_view known_reason, Now now) {
    Sample& sample = last_[count_++ % last_.size()];
    sample.head = bytes.view().substr(0, kept_head_bytes);
    sample.size = bytes.view().size();
    sample.known_reason = known_reason;
    sample.time = now.wall;
    const std::size_t identity =
        std::hash<std::string>()(known_reason.empty() ? identifiers_.identity_of(bytes) : sample.known_reason);
    if (Group* group = group_of(sample, identity, now.steady)) {
        ++group->count;
        group->last_number = count_;
        group->sample = sample;
    }
}

UnknownPackets::Group* UnknownPackets::group_of(const Sample& sample, std::size_t identity, Instant now) {
    constexpr std::size_t most_identities = 1024;
    // An explanation tries every definition, so after a burst of 64 there are only ten a second.
    constexpr Duration cost = std::chrono::milliseconds(100);
    constexpr Duration credit = 64 * cost;
    if (const auto known = group_ids_.find(identity); known != group_ids_.end()) {
        if (const auto group = std::ranges::find(groups_, known->second, &Group::id); group != groups_.end()) {
            return &*group;
        }
    }
    if (explained_until_ >= now + credit) {
        return nullptr;
    }
    explained_until_ = std::max(explained_until_, now) + cost;
    if (group_ids_.size() >= most_identities) {
        group_ids_.clear();
    }
    Group& group = group_for(explain(sample));
    group_ids_[identity] = group.id;
    return &group;
}

UnknownPackets::Group& UnknownPackets::group_for(const std::string& reason) {
    if (const auto same = std::ranges::find(groups_, reason, &Group::reason); same != groups_.end()) {
        return *same;
    }
    if (groups_.size() == most_groups) {
        groups_.erase(std::ranges::min_element(groups_, {}, &Group::last_number));
    }
    return groups_.emplace_back(Group{.id = count_, .reason = reason});
}

void UnknownPackets::explain_again() {
    group_ids_.clear();
    for (Group& earlier : std::exchange(groups_, {})) {
        earlier.reason = explain(earlier.sample);
        const auto same = std::ranges::find(groups_, earlier.reason, &Group::reason);
        if (same == groups_.end()) {
            groups_.push_back(std::move(earlier));
        } else {
            same->count += earlier.count;
        }
    }
}

std::string UnknownPackets::explain(const Sample& sample) const {
    if (!sample.known_reason.empty()) {
        return sample.known_reason;
    }
    std::string reason;
    const std::string failure = failure_from([&] {
        targets::PacketBytes bytes;
        bytes.assign(sample.head);
        const targets::Packet* match = sample.size <= kept_head_bytes ? identifiers_.identify(bytes) : nullptr;
        reason = match != nullptr ? fmt::format("it had no definition when it came; since a reload, it would be {}",
                                                match->full_name())
                                  : identifiers_.explain(bytes);
    });
    return reason + failure + (sample.size > kept_head_bytes ? " (judged by its first 64 KiB)" : "");
}

accessors::Array UnknownPackets::describe_last(std::size_t hex_bytes) const {
    accessors::Array described;
    for (std::uint64_t age = 1; age <= std::min<std::uint64_t>(count_, last_.size()); ++age) {
        const Sample& sample = last_[(count_ - age) % last_.size()];
        described.push_back(sample.describe(explain(sample), hex_bytes));
    }
    return described;
}

accessors::Array UnknownPackets::describe_reasons() const {
    constexpr std::size_t hex_bytes = 32;
    accessors::Array described;
    for (accessors::Value& sample : describe_last(hex_bytes)) {
        const auto has_its_reason = [&sample](const accessors::Value& newer) {
            return newer["reason"] == sample["reason"];
        };
        if (std::ranges::none_of(described, has_its_reason)) {
            described.push_back(std::move(sample));
        }
    }
    return described;
}

accessors::Array UnknownPackets::describe_groups(std::size_t hex_bytes) const {
    accessors::Array described;
    for (const Group& group : groups_) {
        described.emplace_back(group.sample.describe(group.reason, hex_bytes)).member("count") = group.count;
    }
    std::ranges::sort(described, std::greater(),
                      [](const accessors::Value& group) { return group["time"].to_double(); });
    return described;
}

}  // namespace groundgate::gateway
