#include "targets/language/identity_checks.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "accessors/json_writer.hpp"
#include "targets/packets/identifier.hpp"

namespace groundgate::targets {
namespace {

std::string identity_of(const Packet& packet) {
    std::string identity;
    for (const Item& item : packet.items) {
        if (item.is_identifier()) {
            identity += identity.empty() && packet.text_template ? packet.template_bytes.value_or("") : "";
            identity += fmt::format(" {} {} {} {} {};", item.key, item.field.bit_offset, item.field.bit_size,
                                    name_of(item.field.order), to_json(item.id_value));
        }
    }
    return identity;
}

/// The links that read the target's telemetry. Empty if none has a ROOT_CONTAINER, since all then see the same packets.
std::vector<const Interface*> links_with_roots(const Target& target, std::span<const Interface> links) {
    std::vector<const Interface*> own;
    for (const Interface& link : links) {
        if (std::ranges::count(link.telemetry_targets, target.name, &MappedTarget::name) > 0) {
            own.push_back(&link);
        }
    }
    return std::ranges::all_of(own, [](const Interface* link) { return link->root_containers.empty(); })
               ? std::vector<const Interface*>()
               : own;
}

}  // namespace

void warn_of_identity_clashes(const Target& target, std::span<const Interface> all_links, Warnings& warnings) {
    const PacketList& telemetry = target.telemetry;
    const std::vector<const Interface*> links = links_with_roots(target, all_links);
    std::map<std::string, const Packet*> by_identity;
    std::set<std::pair<const Interface*, std::string>> taken;
    std::optional<bool> later_wins;
    for (const Packet& packet : telemetry) {
        const std::string identity = identity_of(packet);
        if (!packet.is_identifiable() || (packet.is_response && identity.empty())) {
            continue;
        }
        bool is_read = links.empty();
        bool is_alone_on_a_link = false;
        for (const Interface* link : links) {
            if (is_under_a_root(packet, link->root_containers)) {
                is_read = true;
                is_alone_on_a_link = (!packet.criteria && taken.emplace(link, identity).second) || is_alone_on_a_link;
            }
        }
        if (!is_read) {
            warnings.left_out.push_back({LeftOut::Kind::packet, packet.full_name(), packet.where,
                                         "it is not derived from the ROOT_CONTAINER of any link"});
        }
        if (!is_read || packet.criteria || (identity.empty() && !packet.topic().empty())) {
            continue;
        }
        if (identity.empty() && !packet.catch_all && !packet.is_from_xtce && telemetry.size() > 1) {
            warnings.add(packet.where, "{} has no ID item, so it matches any bytes; add CATCHALL if that is meant",
                         packet.full_name());
            continue;
        }
        const auto [entry, is_new] = by_identity.try_emplace(identity, &packet);
        if (is_new || is_alone_on_a_link) {
            continue;
        }
        warnings.add(packet.where, "{} has the same ID values as {}, so only one of them is ever identified",
                     packet.full_name(), entry->second->name);
        later_wins = later_wins.has_value() ? *later_wins : Identifier(telemetry).prefers_later();
        const Packet& hidden = *later_wins ? *std::exchange(entry->second, &packet) : packet;
        // A reply is told apart by the query that it answers.
        if (!hidden.is_response) {
            warnings.left_out.push_back({LeftOut::Kind::packet, hidden.full_name(), hidden.where,
                                         "it has the same ID values as " + entry->second->name});
        }
    }
}

}  // namespace groundgate::targets
