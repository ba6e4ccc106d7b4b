#include "targets/model/packet.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace groundgate::targets {
namespace {

void index_items(Packet& packet) {
    for (std::size_t position = 0; position < packet.items.size(); ++position) {
        packet.item_positions[packet.items[position].name] = position;
    }
}

}  // namespace

bool Packet::has_secrets() const {
    return std::ranges::any_of(items, &Item::obfuscate);
}

std::string Packet::topic() const {
    const auto line = std::ranges::find(meta, "TOPIC", &accessors::Member::key);
    return line != meta.end() && !line->value.elements().empty() ? std::string(line->value.elements().front().text())
                                                                 : "";
}

bool Packet::has_identifiers() const {
    return std::ranges::any_of(items, &Item::is_identifier);
}

const Item* Packet::find(std::string_view item_name) const {
    const auto found = item_positions.find(item_name);
    return found != item_positions.end() ? &items[found->second] : nullptr;
}

const Item* Packet::resolve(std::string_view item_name) const {
    const Item* item = find(item_name);
    return item != nullptr ? item : find_by_alias(items, item_name);
}

bool Packet::descends_from(std::string_view container) const {
    const std::string ending = '/' + std::string(container);
    const auto is_it = [&](const std::string& path) { return path == container || path.ends_with(ending); };
    return name == container || std::ranges::any_of(aliases, is_it) || std::ranges::any_of(bases, is_it);
}

bool Packet::has_item(std::string_view item_name) const {
    return find(item_name) != nullptr || std::ranges::count(receipt_item_names, item_name) > 0;
}

Item& Packet::add(Item item) {
    remove(item.name);
    if (const Field& field = item.field; field.bit_offset < 0) {
        tail_bits = std::max(tail_bits, -field.bit_offset);
    } else if (field.is_little_endian_bit_field() && field.bit_size > 64 && !field.array_bits) {
        head_bits = std::max(head_bits, field.bit_offset / 8 * 8 + 8);  // Its offset is in its last byte.
    } else {
        head_bits = std::max(head_bits, field.bit_offset + std::max<std::int64_t>(field.total_bits(), 0));
    }
    item_positions.emplace(item.name, items.size());
    return items.emplace_back(std::move(item));
}

void Packet::remove(std::string_view item_name) {
    if (const auto found = item_positions.find(item_name); found != item_positions.end()) {
        items.erase(items.begin() + static_cast<std::ptrdiff_t>(found->second));
        item_positions.erase(found);
        index_items(*this);
    }
}

void Packet::sort_items() {
    // Items are large, so their positions are sorted and each is moved once.
    std::vector<std::size_t> positions(items.size());
    std::iota(positions.begin(), positions.end(), 0);
    std::ranges::sort(positions, {}, [this](std::size_t position) {
        const Item& item = items[position];
        return std::tuple(!item.is_derived(), item.field.bit_offset < 0, item.field.bit_offset, position);
    });
    std::vector<Item> sorted;
    sorted.reserve(items.size());
    for (const std::size_t position : positions) {
        sorted.push_back(std::move(items[position]));
    }
    items = std::move(sorted);
    index_items(*this);
}

}  // namespace groundgate::targets
