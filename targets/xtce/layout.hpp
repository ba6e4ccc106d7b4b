#pragma once

#include <functional>

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

/// Throws ConfigError if entries or types nest too deep.
void check_nesting(const Element& element, std::size_t depth);

/// A container, or a command, and its bases, the outermost base first. These throw ConfigError.
std::vector<Element> lineage_of(const Library& library, const Element& container);
std::vector<Element> command_lineage_of(const Library& library, const Element& command);

/// One of the comparisons by which a container narrows its base.
struct Restriction {
    Element conjunct;
    std::size_t end_of_base;  ///< How many leaves the base has. A later instance of a parameter plays no part.

    Viewpoint viewpoint(const Draft& draft) const { return {.draft = &draft, .position = end_of_base}; }
};

struct Layout {
    Draft draft;
    std::optional<Unsupported> first_problem;
    bool has_known_end = true;
    bool has_omissions = false;    ///< Of a command: entries whose conditions can never hold.
    std::set<Element> containers;  ///< All whose entries it has.
    std::vector<Restriction> restrictions;
};

/// What the unfolding of a command needs of it.
struct CommandOutline {
    std::map<std::string, Element> arguments;
    std::vector<Element> containers;  ///< Whose entries follow each other.
    /// The raw value that the definition gives a leaf, or null.
    std::function<Value(const Leaf&)> fixed_value_of;
};

// These turn entries into leaves, and give each its offset. An item that cannot be read is reported, and becomes null,
// as do those whose offsets then cannot be known. They throw ConfigError.
Layout lay_out(Library& library, const Element& container);
Layout lay_out(Library& library, const CommandOutline& command);

}  // namespace groundgate::targets::xtce
