#include "targets/xtce/draft.hpp"

#include <algorithm>

#include "targets/xtce/criteria.hpp"

namespace groundgate::targets::xtce {
namespace {

constexpr std::size_t most_alternatives = 32;

/// How many levels of repeats the two are both in.
std::ptrdiff_t shared_depth(std::string_view one, std::string_view other) {
    return std::count(one.begin(), std::ranges::mismatch(one, other).in1, ']');
}

void check_readable(const Leaf* leaf, const Element& reference) {
    if (leaf == nullptr ||
        (leaf->item.is_derived() &&
         (!leaf->item.read_conversion || is_unsupported(leaf->item.read_conversion.get()))) ||
        leaf->item.field.array_bits || leaf->record) {
        throw Unsupported(reference, "a reference to anything but one readable value of the same packet");
    }
}

}  // namespace

const Leaf* Viewpoint::find(const Element& reference) const {
    const std::vector<Leaf>& leaves = draft->leaves();
    const std::span<const std::size_t> instances = draft->instances(reference);
    auto next = std::ranges::lower_bound(instances, position);
    const Leaf* before = next != instances.begin() ? &leaves[*std::prev(next)] : nullptr;
    if (next == instances.end() ||
        (before != nullptr && shared_depth(before->repeat, repeat) >= shared_depth(leaves[*next].repeat, repeat))) {
        return before;
    }
    // If the instances ahead are in alternative branches, take the last. Its `earlier` chain leads to the others.
    for (std::size_t count = 0; count < most_alternatives && may_lack(leaves[*next]) &&
                                std::next(next) != instances.end() && leaves[*std::next(next)].earlier == *next;
         ++count) {
        ++next;
    }
    return &leaves[*next];
}

const Leaf& Viewpoint::get(const Element& reference) const {
    const Leaf* leaf = find(reference);
    if (reference.integer("instance", 0) != 0) {
        throw Unsupported(reference, "an instance other than 0");
    }
    check_readable(leaf, reference);
    return *leaf;
}

std::vector<const Leaf*> Viewpoint::alternatives(const Element& reference) const {
    std::vector<const Leaf*> found{&get(reference)};
    while (const std::optional<std::size_t> earlier = may_lack(*found.back()) ? found.back()->earlier : std::nullopt) {
        if (found.size() == most_alternatives) {
            throw Unsupported(reference, fmt::format("a reference into over {} branches", most_alternatives));
        }
        check_readable(found.emplace_back(&draft->leaves()[*earlier]), reference);
    }
    return found;
}

void Draft::add(Leaf leaf) {
    if (leaf.type) {
        std::vector<std::size_t>& instances = instances_[{leaf.owner, leaf.path.substr(leaf.repeat.size())}];
        leaf.earlier = instances.empty() ? std::nullopt : std::optional(instances.back());
        // An instance in another repeat of the container is no fallback for this one.
        while (leaf.earlier && !leaf.repeat.starts_with(leaves_[*leaf.earlier].repeat)) {
            leaf.earlier = leaves_[*leaf.earlier].earlier;
        }
        instances.push_back(leaves_.size());
    }
    leaves_.push_back(std::move(leaf));
}

bool Draft::has(const Element& parameter) const {
    const auto first = instances_.lower_bound({parameter, ""});
    return first != instances_.end() && first->first.first == parameter;
}

Viewpoint Draft::from(const Leaf& leaf) const {
    return {this, static_cast<std::size_t>(&leaf - leaves_.data()) + 1, leaf.repeat, leaf.condition};
}

ItemInput Draft::add_computed(const Element& origin, const std::string& code) {
    Leaf leaf;
    leaf.item.name = hidden_name();
    leaf.item.where = origin.where();
    leaf.item.field.type = DataType::derived;
    leaf.item.read_conversion = compile(origin, code);
    leaf.item.hidden = true;
    add(std::move(leaf));
    return {.name = leaves_.back().item.name};
}

std::span<const std::size_t> Draft::instances_of(const Element& owner, const std::string& path) const {
    const auto found = instances_.find({owner, path});
    return found != instances_.end() ? found->second : std::span<const std::size_t>();
}

/// The innermost aggregate is searched first.
std::span<const std::size_t> Draft::members_beside_subject(const std::string& name) const {
    for (std::string_view path = subject.second; path.find('.') != std::string_view::npos;) {
        path = path.substr(0, path.rfind('.'));
        if (const auto found = instances_of(subject.first, fmt::format("{}.{}", path, name)); !found.empty()) {
            return found;
        }
    }
    return {};
}

std::span<const std::size_t> Draft::instances(const Element& reference) const {
    const bool is_of_argument = reference.has("argumentRef");
    const std::string name = reference.required_attribute(is_of_argument ? "argumentRef" : "parameterRef");
    if (const Library::Member member = is_of_argument ? Library::Member() : library_->find_parameter(reference, name);
        member.parameter) {
        return instances_of(member.parameter, member.path);
    }
    // Before XTCE 1.2, an argument too was named by parameterRef.
    const std::string path = dotted_path(name);
    const auto beside = members_beside_subject(path);
    const std::size_t end = std::min(name.find_first_of("/.["), name.size());
    const auto argument = arguments.find(name.substr(0, end));
    return beside.empty() && argument != arguments.end() ? instances_of(argument->second, path.substr(end)) : beside;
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
        library_->placed_parameters.insert(leaf.owner);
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
