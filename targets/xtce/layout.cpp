#include "targets/xtce/layout.hpp"

#include "targets/xtce/unfolder.hpp"

namespace groundgate::targets::xtce {
namespace {

std::vector<Element> with_bases(const Library& library, const Element& derived, std::string_view noun,
                                const char* base_tag, const char* reference, Shelf shelf) {
    std::vector<Element> lineage{derived};
    while (const Element base = lineage.front()[base_tag]) {
        if (lineage.size() == Library::max_nesting) {
            throw ConfigError(derived.where(), "this {} is its own base, or has over {} bases", noun,
                              Library::max_nesting);
        }
        lineage.insert(lineage.begin(), library.follow(base, reference, shelf));
    }
    return lineage;
}

}  // namespace

void check_nesting(const Element& element, std::size_t depth) {
    if (depth >= Library::max_nesting) {
        throw ConfigError(element.where(), "this holds itself, or nests over {} deep", Library::max_nesting);
    }
}

std::vector<Element> lineage_of(const Library& library, const Element& container) {
    return with_bases(library, container, "container", "BaseContainer", "containerRef", Shelf::container);
}

std::vector<Element> command_lineage_of(const Library& library, const Element& command) {
    return with_bases(library, command, "command", "BaseMetaCommand", "metaCommandRef", Shelf::command);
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
