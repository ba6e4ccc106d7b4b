#include "targets/xtce/layout.hpp"

#include "targets/xtce/unfolder.hpp"

namespace groundgate::targets::xtce {

void check_nesting(const Element& element, std::size_t depth) {
    if (depth >= Library::max_nesting) {
        throw ConfigError(element.where(), "this holds itself, or nests over {} deep", Library::max_nesting);
    }
}

std::vector<Element> lineage_of(const Library& library, const Element& container) {
    std::vector<Element> lineage{container};
    while (const Element base = lineage.front()["BaseContainer"]) {
        if (lineage.size() == Library::max_nesting) {
            throw ConfigError(container.where(), "this container is its own base, or has over {} bases",
                              Library::max_nesting);
        }
        lineage.insert(lineage.begin(), library.follow(base, "containerRef", Shelf::container));
    }
    return lineage;
}

Layout lay_out(Library& library, const Element& container) {
    const std::vector<Element> lineage = lineage_of(library, container);
    return Unfolder::unfold(library, {}, [&lineage](Unfolder& packet) { packet.add_containers(lineage, "", 0); });
}

Layout lay_out(Library& library, const CommandOutline& command) {
    return Unfolder::unfold(library, {.command = &command},
                            [&command](Unfolder& packet) { packet.add_containers(command.containers, "", 0); });
}

}  // namespace groundgate::targets::xtce
