#include "targets/xtce/draft.hpp"

#include <algorithm>

#include "accessors/text.hpp"

namespace groundgate::targets::xtce {

void Draft::add(Leaf leaf) {
    newest_[{leaf.owner, leaf.path}] = leaves_.size();
    leaves_.push_back(std::move(leaf));
}

const Leaf* Draft::find(const Element& reference) const {
    Library::Member member;
    if (const auto name = reference.attribute("argumentRef")) {
        const std::size_t end = std::min(name->find_first_of("/.["), name->size());
        const auto argument = arguments.find(name->substr(0, end));
        member = {argument != arguments.end() ? argument->second : Element(), accessors::to_upper(name->substr(end))};
        std::ranges::replace(member.path, '/', '.');
    } else {
        member = library_.find_parameter(reference, reference.required_attribute("parameterRef"));
    }
    const auto found = newest_.find({member.parameter, member.path});
    return found != newest_.end() ? &leaves_[found->second] : nullptr;
}

const Leaf& Draft::get(const Element& reference) const {
    const Leaf* leaf = find(reference);
    if (reference.integer("instance", 0) != 0) {
        throw Unsupported(reference, "an instance other than 0");
    }
    if (leaf == nullptr || leaf->item.is_derived() || leaf->item.field.array_bits) {
        throw Unsupported(reference, "a reference to anything but one readable value of the same packet");
    }
    return *leaf;
}

void Draft::move_into(Packet& packet) {
    packet.items.reserve(leaves_.size());
    for (Leaf& leaf : leaves_) {
        const std::string& name = leaf.item.name;
        if (const Item* other = packet.find(name);
            other != nullptr || std::ranges::count(receipt_item_names, name) > 0) {
            throw ConfigError(
                leaf.item.where, "in {}, the name {} {}", packet.name, name,
                other == nullptr ? "is reserved" : fmt::format("clashes with that of line {}", other->where.line));
        }
        packet.add(std::move(leaf.item));
    }
    for (const Item& item : packet.items) {
        const bool is_like_a_key =
            item.name.ends_with("__C") || item.name.ends_with("__F") || item.name.ends_with("__L");
        if (is_like_a_key && packet.find(item.name.substr(0, item.name.size() - 3)) != nullptr) {
            throw ConfigError(item.where, "in {}, the name {} clashes with a key of another item's values", packet.name,
                              item.name);
        }
    }
}

}  // namespace groundgate::targets::xtce
