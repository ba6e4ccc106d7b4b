#include "targets/xtce/command_outline.hpp"

#include <algorithm>

namespace groundgate::targets::xtce {
namespace {

bool includes(const Library& library, const Element& container, const Element& other) {
    return std::ranges::any_of(container["EntryList"].children(), [&](const Element& entry) {
        return entry.tag() == "ContainerRefEntry" &&
               std::ranges::count(lineage_of(library, library.follow(entry, "containerRef", Shelf::container)), other) >
                   0;
    });
}

}  // namespace

std::vector<Element> command_containers_of(Library& library, const std::vector<Element>& lineage) {
    // By the standard, only BaseContainer brings in entries. In Yamcs only BaseMetaCommand does, while there is one.
    const bool is_yamcs = library.speaks(XtceDialect::yamcs);
    std::vector<Element> containers;
    for (auto command = lineage.rbegin(); command != lineage.rend(); ++command) {
        const Element own = (*command)["CommandContainer"];
        const auto has_it = [&](const Element& later) { return later == own || includes(library, later, own); };
        if (!own || std::ranges::any_of(containers, has_it)) {
            continue;
        }
        if (!containers.empty() && !is_yamcs) {
            // The base command's container is not put in front if the dialect is the standard's, if it is empty, or if
            // the derived container already names a base that is no command's own.
            if (library.speaks(XtceDialect::standard) ||
                (own["EntryList"].children().empty() && !own["BaseContainer"]) ||
                std::ranges::none_of(
                    lineage, [&](const Element& link) { return link["CommandContainer"] == containers.front(); })) {
                continue;
            }
            library.note_disagreement(containers.front(), "a command container without a BaseContainer",
                                      "it follows that of the base command, as in Yamcs");
        }
        const std::vector<Element> more =
            is_yamcs && command + 1 != lineage.rend() ? std::vector{own} : lineage_of(library, own);
        containers.insert(containers.begin(), more.begin(), more.end());
    }
    return containers;
}

}  // namespace groundgate::targets::xtce
