#include "targets/packets/identifier.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {
namespace {

std::vector<const Item*> identifiers_of(const Packet& packet) {
    std::vector<const Item*> items;
    for (const Item& item : packet.items) {
        if (item.is_identifier()) {
            items.push_back(&item);
        }
    }
    return items;
}

/// The same for any two lists of items that read the same values from the same bytes.
std::string layout_key(const std::vector<const Item*>& items) {
    std::string key;
    for (const Item* item : items) {
        const Field& field = item->field;
        if (item->accessor == Accessor::binary) {
            key += fmt::format("{} {} {} {};", field.bit_offset, field.bit_size, name_of(field.type),
                               name_of(field.order));
            key += fmt::format("{} {} {} {};", static_cast<int>(field.coding), field.counts_from_lowest_bit,
                               field.size_tag_bytes, static_cast<int>(field.terminator.value_or(0)));
        } else {
            key += fmt::format("{} {} {} {};", static_cast<int>(item->accessor), item->key_or_name(),
                               name_of(field.type), static_cast<const void*>(item->path_as<accessors::TextTemplate>()));
        }
    }
    return key;
}

/// Whether the packets agree on their ID items, names included. COSMOS then resolves ties in another way.
bool identified_alike(const std::vector<const Packet*>& packets) {
    std::set<std::string> kinds;
    for (const Packet* packet : packets) {
        const std::vector<const Item*> items = identifiers_of(*packet);
        std::string kind = layout_key(items);
        for (const Item* item : items) {
            kind += fmt::format("{} {} {};", item->key_or_name(), item->field.bit_offset, item->field.bit_size);
        }
        if (!items.empty()) {
            kinds.insert(std::move(kind));
        }
    }
    return kinds.size() <= 1;
}

void append_key(std::string& key, const Value& value) {
    if (const auto* whole = value.get_if<Integer>(); whole != nullptr && static_cast<std::int64_t>(*whole) == *whole) {
        const auto bytes = std::bit_cast<std::array<char, 8>>(static_cast<std::int64_t>(*whole));
        key.append(1, '#').append(bytes.data(), bytes.size());
    } else if (const auto bytes = value.to_bytes()) {
        accessors::append_integer(key += '$', static_cast<Integer>(bytes->size()));
        key.append(1, ':').append(*bytes);
    } else {
        accessors::append_json(key += '=', value);
        key += ';';
    }
}

bool meets_criteria(const Packet& packet, PacketBytes& bytes) {
    return !packet.criteria || packet.criteria->convert({}, PacketReader(packet, bytes)).is_true();
}

/// 1 for a match, 0 for a value that could not be read, and in between for one that is merely wrong.
double closeness_of(const Value& seen, const Value& wanted) {
    if (seen.is_null() || seen == wanted) {
        return seen.is_null() ? 0 : 1;
    }
    const double distance = std::abs(seen.to_double().value_or(0) - wanted.to_double().value_or(0));
    return 0.2 + (std::isnan(distance) ? 0 : 0.1 / (1 + distance));
}

}  // namespace

bool is_under_a_root(const Packet& packet, std::span<const std::string> roots) {
    return roots.empty() || !packet.is_from_xtce || packet.kind == PacketKind::command ||
           std::ranges::any_of(roots, [&packet](const std::string& root) { return packet.descends_from(root); });
}

Identifier::Identifier(const PacketList& packets, Replies replies) : Identifier(packets, replies, {}) {}

Identifier::Identifier(const PacketList& packets, Replies replies, std::span<const std::string> roots) {
    for (const Packet& packet : packets) {
        if (packet.is_identifiable() && is_under_a_root(packet, roots) &&
            (replies == Replies::included || !packet.is_response || packet.has_identifiers())) {
            packets_.push_back(&packet);
        }
    }
    prefers_later_ = std::ranges::none_of(packets_, &Packet::is_from_xtce) && identified_alike(packets_);
    next_alike_.assign(packets_.size(), packets_.size());
    NameIndex layout_positions;
    std::map<std::size_t, std::size_t> last_alike;  // By the first of them.
    for (; reachable_ < packets_.size(); ++reachable_) {
        const std::vector<const Item*> items = identifiers_of(*packets_[reachable_]);
        if (items.empty() && !packets_[reachable_]->is_from_xtce) {
            catch_all_ = packets_[reachable_];
            if (!prefers_later_ || reachable_ == 0) {
                break;
            }
            continue;
        }
        const auto [entry, is_new] = layout_positions.try_emplace(layout_key(items), layouts_.size());
        if (is_new) {
            layouts_.push_back(
                {.items = items, .values = std::vector<Value>(items.size()), .first_position = reachable_});
        }
        std::string key;
        for (const Item* item : items) {
            append_key(key, item->id_value);
        }
        NameIndex& positions = layouts_[entry->second].positions;
        if (prefers_later_ || !positions.contains(key)) {
            positions[key] = reachable_;
        } else {
            const std::size_t first = positions[key];
            next_alike_[std::exchange(last_alike.try_emplace(first, first).first->second, reachable_)] = reachable_;
        }
    }
}

const Packet* Identifier::identify(PacketBytes& bytes) {
    std::size_t best = reachable_;
    for (Layout& layout : layouts_) {
        if (layout.first_position > best) {
            break;
        }
        key_.clear();
        std::size_t read = 0;
        for (; read < layout.items.size(); ++read) {
            bytes.read_within(*layout.items[read], layout.values[read], accessors::max_held_values);
            if (layout.values[read].is_null()) {
                break;
            }
            append_key(key_, layout.values[read]);
        }
        if (read == layout.items.size()) {
            const auto found = layout.positions.find(key_);
            std::size_t position = found != layout.positions.end() ? found->second : best;
            while (position < best && !meets_criteria(*packets_[position], bytes)) {
                position = next_alike_[position];
            }
            best = std::min(best, position);
        }
    }
    return best < reachable_ ? packets_[best] : catch_all_;
}

Identifier::Mismatch Identifier::explain(PacketBytes& bytes) const {
    Mismatch best;
    for (const Packet* packet : packets_) {
        const std::vector<const Item*> items = identifiers_of(*packet);

        std::vector<std::string> seen;
        std::vector<std::string> wanted;
        double closeness = bytes.looks_like(packet->accessor) ? 1 : 0;
        for (const Item* item : items) {
            Value value;
            bytes.read_within(*item, value, accessors::max_held_values);
            closeness += closeness_of(value, item->id_value) / static_cast<double>(items.size());
            seen.push_back(value.is_null() ? "no " + item->name : item->name + " = " + quote_value(value));
            wanted.push_back(item->name + " = " + quote_value(item->id_value));
        }
        if (packet->criteria) {
            wanted.emplace_back("other restrictions");
        }
        if (closeness > best.closeness) {
            const std::string problem = bytes.problem_as(*packet);
            const std::string found = problem.empty() ? "saw " + accessors::join(seen, ", ") : problem;
            best = {closeness, fmt::format("{}; the nearest definition is {}, which has {}", found, packet->full_name(),
                                           accessors::join(wanted, ", "))};
        }
    }
    return best;
}

void Identifier::append_identity(std::string& key, PacketBytes& bytes) const {
    Value value;
    for (const Layout& layout : layouts_) {
        for (const Item* item : layout.items) {
            bytes.read_within(*item, value, accessors::max_held_values);
            append_key(key, value);
        }
    }
}

std::string IdentifierChain::identity_of(PacketBytes& bytes) const {
    std::string key;
    for (const Identifier* identifier : identifiers_) {
        identifier->append_identity(key, bytes);
    }
    return key;
}

const Packet* IdentifierChain::identify(PacketBytes& bytes) const {
    for (Identifier* identifier : identifiers_) {
        if (const Packet* packet = identifier->identify(bytes)) {
            return packet;
        }
    }
    return nullptr;
}

std::string IdentifierChain::explain(PacketBytes& bytes) const {
    Identifier::Mismatch best{.reason = "no telemetry is defined for it to match"};
    for (const Identifier* identifier : identifiers_) {
        if (Identifier::Mismatch mismatch = identifier->explain(bytes); mismatch.closeness > best.closeness) {
            best = std::move(mismatch);
        }
    }
    return best.reason;
}

}  // namespace groundgate::targets
