#pragma once

#include "targets/xtce/draft.hpp"

namespace groundgate::targets::xtce {

/// A container and its bases, the outermost base first. Throws ConfigError.
std::vector<Element> lineage_of(const Library& library, const Element& container);

struct Layout {
    Draft draft;
    std::optional<Unsupported> first_problem;
    bool has_known_end = true;
};

/// Unfolds a container's entries into leaves, and places them. What cannot be read is reported, and is null, as is all
/// whose place then cannot be known. `arguments` are for a command. Throws ConfigError.
Layout lay_out(Library& library, const Element& container, const std::map<std::string, Element>* arguments = nullptr);

}  // namespace groundgate::targets::xtce
