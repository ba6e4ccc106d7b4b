#pragma once

#include <map>
#include <optional>

#include "targets/model/packet.hpp"
#include "targets/xtce/labels.hpp"
#include "targets/xtce/library.hpp"

namespace groundgate::targets::xtce {

struct Layout;

/// One item of a packet: a value, or an array of plain values. Unfolding an entry's aggregates, arrays and included
/// containers ends in these.
struct Leaf {
    Item item;
    Element owner;       ///< A Parameter, an Argument, a FixedValueEntry, or a container that is repeated.
    std::string path;    ///< Within that, as in `[2].X`.
    std::string repeat;  ///< The start of `path`, which tells the repeats of its containers apart.
    std::optional<Type> type;
    Inherited encoding;
    Labels labels;
    Element initial_value;                ///< The element that has the `initialValue` attribute, if any has.
    std::size_t initial_value_depth = 0;  ///< How much of `path` leads to the whole that has that value.
    std::string condition;                ///< The code that says whether it is in a packet. Empty if it always is.
    /// The earlier instance of the same parameter, which is used if this one is absent.
    std::optional<std::size_t> earlier;
    bool has_fixed_place = false;
    std::shared_ptr<Layout> record;  ///< For an array of records: one element.

    bool is_argument() const { return owner.tag() == "Argument"; }
    /// Whether it is a number, an enumeration or a boolean that is encoded as a string.
    bool is_spelt_out() const { return item.field.type == DataType::string && type && type->kind() != "String"; }
};

class Draft;

/// A parameter may be in a packet more than once. This is the place from which a reference is made, which decides the
/// instance that it means.
struct Viewpoint {
    const Draft* draft;
    std::size_t position;  ///< The number of leaves before it.
    std::string repeat;
    std::string condition;  ///< What is known to hold here.

    /// What an element's `parameterRef` or `argumentRef` names: the instance in the same repeat, or else the newest
    /// before this point, or else the next. Null if it is not in the packet.
    const Leaf* find(const Element& reference) const;
    /// The same, but it throws Unsupported.
    const Leaf& get(const Element& reference) const;
    /// That instance, followed by the earlier ones to fall back on if it is absent. Throws Unsupported.
    std::vector<const Leaf*> alternatives(const Element& reference) const;
    bool may_lack(const Leaf& leaf) const { return !condition.starts_with(leaf.condition); }
};

/// A packet while its entries are read.
class Draft {
public:
    explicit Draft(Library& library) : library_(&library) {}

    Library& library() const { return *library_; }
    std::vector<Leaf>& leaves() { return leaves_; }
    const std::vector<Leaf>& leaves() const { return leaves_; }
    void add(Leaf leaf);
    bool has(const Element& parameter) const;
    /// For a hidden item that is added next.
    std::string hidden_name() const { return fmt::format(".{}", leaves_.size()); }

    /// Adds a hidden item whose value is that of some code. Throws Unsupported.
    ItemInput add_computed(const Element& origin, const std::string& code);

    /// The positions of all the leaves that a reference names.
    std::span<const std::size_t> instances(const Element& reference) const;
    Viewpoint from_end() const { return {this, leaves_.size(), "", condition}; }
    Viewpoint from(const Leaf& leaf) const;

    /// Throws ConfigError if two names are the same in upper case.
    void move_into(Packet& packet);

    std::map<std::string, Element> arguments;  ///< Of a command.
    std::string condition;                     ///< The code that says whether the entry being read is present.
    /// The owner and the path of the value that is being read, whose size may come from a member beside it.
    std::pair<Element, std::string> subject;

private:
    std::span<const std::size_t> instances_of(const Element& owner, const std::string& path) const;
    std::span<const std::size_t> members_beside_subject(const std::string& name) const;

    Library* library_;
    std::vector<Leaf> leaves_;
    std::map<std::pair<Element, std::string>, std::vector<std::size_t>> instances_;
};

}  // namespace groundgate::targets::xtce
