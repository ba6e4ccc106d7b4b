#include "tools/recording/coverage.hpp"

#include <algorithm>

namespace groundgate::recording {

void Coverage::add(const gateway::FoundPacket& found) {
    using gateway::Duration;
    const gateway::Record& record = found.record;
    Type& type = types_.get(*found.definitions, record.packet_index,
                            [](const targets::Packet& packet) { return Type{.name = packet.full_name()}; });
    type.times.include(record.received_time());
    const bool is_injected = record.extra == R"({"injected":true})";
    ++(is_injected ? type.injected : record.stored ? type.stored : type.live);
    const std::string_view name = found.definitions->link(record);
    if (is_injected || name.empty()) {
        return;
    }
    const auto known = links_.find(name);
    Link& link = known != links_.end() ? known->second : links_[std::string(name)];
    // A clock that was set back makes no silence.
    const std::int64_t time = std::max(record.received_time().nanoseconds, link.contact.times.last);
    if (link.contact.packets > 0 &&
        Duration(time - link.contact.times.last) > std::max(link.cadence.patience(), least_break)) {
        end_contact(link);
    }
    if (link.contact.packets++ == 0) {
        link.contact.link = name;
    }
    link.contact.times.include(accessors::Time{time});
    link.cadence.note(gateway::Instant(Duration(time)));
    if (record.stored || found.packet().target_name == targets::unknown_name) {
        return;
    }
    type.skipped += link.sequences.observe(record.bytes).missing;
    std::int64_t& last = link.last_times.try_emplace(&type, time).first->second;
    note_silence(type, std::exchange(last, time), time);
    type.cadence.note(gateway::Instant(Duration(time)));
}

void Coverage::note_silence(Type& type, std::int64_t from, std::int64_t to) {
    // A type whose period is not known yet may not have one.
    if (!type.cadence.period() || gateway::Duration(to - from) <= type.cadence.patience()) {
        return;
    }
    ++type.gaps;
    if (gaps.size() < most_listed) {
        gaps.push_back({type.name, {from, to}});
    } else {
        ++gaps_left_out;
    }
}

void Coverage::end_contact(Link& link) {
    for (const auto& [type, last] : std::exchange(link.last_times, {})) {
        note_silence(*type, last, link.contact.times.last);
    }
    if (contacts.size() < most_listed) {
        contacts.push_back(link.contact);
    } else {
        ++contacts_left_out;
    }
    link.contact = {};
    link.sequences = {};
}

void Coverage::finish() {
    for (auto& [name, link] : links_) {
        end_contact(link);
    }
    std::ranges::sort(contacts, {}, [](const Contact& contact) { return std::tie(contact.times.first, contact.link); });
    std::ranges::sort(gaps, {}, [](const Gap& gap) { return std::tie(gap.times.first, gap.packet); });
}

}  // namespace groundgate::recording
