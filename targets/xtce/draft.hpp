#pragma once

#include <map>
#include <optional>

#include "targets/model/packet.hpp"
#include "targets/xtce/library.hpp"

namespace groundgate::targets::xtce {

/// A value, or an array of values, that an entry comes down to.
struct Leaf {
    Item item;
    Element owner;     ///< A Parameter, an Argument or a FixedValueEntry.
    std::string path;  ///< Within that, as in `[2].X`.
    std::optional<Type> type;
    Element encoding;
    std::optional<std::string> initial_value;
    bool has_fixed_place = false;
};

/// A packet while its entries are read.
class Draft {
public:
    explicit Draft(Library& library) : library_(library) {}

    Library& library() const { return library_; }
    std::vector<Leaf>& leaves() { return leaves_; }
    void add(Leaf leaf);

    /// The newest instance of what an element's `parameterRef` or `argumentRef` names. Null if it is not here.
    const Leaf* find(const Element& reference) const;
    /// The same, but it throws Unsupported.
    const Leaf& get(const Element& reference) const;

    /// Throws ConfigError if two names are the same in upper case.
    void move_into(Packet& packet);

    std::map<std::string, Element> arguments;  ///< Of a command.

private:
    Library& library_;
    std::vector<Leaf> leaves_;
    std::map<std::pair<Element, std::string>, std::size_t> newest_;
};

}  // namespace groundgate::targets::xtce
