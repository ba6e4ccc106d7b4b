#include "targets/xtce/xtce_files.hpp"

#include <algorithm>
#include <map>

#include "accessors/text.hpp"
#include "targets/xtce/algorithms.hpp"
#include "targets/xtce/census.hpp"
#include "targets/xtce/command_checks.hpp"
#include "targets/xtce/command_outline.hpp"
#include "targets/xtce/packets.hpp"

namespace groundgate::targets {
namespace {

using xtce::Element;
using xtce::Library;
using xtce::Qualified;
using xtce::Shelf;

/// Runs `step`. If a dialect is named, another tool has loaded these files, so an error here (such as a reference to a
/// file that could not be imported) should cost only its own packet: its message is returned. Without a dialect, the
/// error is thrown.
template <typename Step>
std::string mistake_in(const Library& library, const Element& element, const Step& step) {
    try {
        step();
        return "";
    } catch (const ConfigError& error) {
        if (library.speaks(XtceDialect::unnamed)) {
            throw;
        }
        xtce::check_entry_count(library.entries, element);
        return error.what();
    }
}

std::set<Element> included_in(const Library& library, std::span<const Element> containers) {
    std::set<Element> included;
    for (const Element& container : containers) {
        for (const Element& entry : container["EntryList"].children()) {
            if (entry.tag() == "ContainerRefEntry") {
                mistake_in(library, entry,
                           [&] { included.insert(library.follow(entry, "containerRef", Shelf::container)); });
            }
        }
    }
    return included;
}

/// Yamcs reads an abstract container like any other, and stops there if nothing that is derived from it matches. One
/// that has no criteria would match any bytes, and is better left UNKNOWN.
bool can_be_the_last(Library& library, const Element& container) {
    const auto has_criteria = [](const Element& own) {
        return !own["BaseContainer"]["RestrictionCriteria"].children().empty();
    };
    const auto& inheritors = library.inheritors_of(container);
    return inheritors.empty() ? static_cast<bool>(container["BaseContainer"])
                              : has_criteria(container) && std::ranges::all_of(inheritors, has_criteria);
}

/// The containers that can be a whole packet, in the order in which they are tried: the most derived first. One that is
/// derived from an included container is most likely part of another packet, so it comes after other derived ones. It
/// comes last of all if the first root container includes its base, since Yamcs starts at that root.
std::vector<Element> telemetry_containers(Library& library) {
    const std::vector<Element>& all = library.all(Shelf::container);
    const auto root = std::ranges::find_if(all, [](const Element& container) { return !container["BaseContainer"]; });
    const std::set<Element> included = included_in(library, all);
    const std::set<Element> in_root = included_in(library, {root, root != all.end() ? root + 1 : root});
    std::multimap<std::tuple<bool, bool, std::size_t>, Element, std::greater<>> ranked;
    for (const Element& container : all) {
        const bool is_concrete = !container.flag("abstract", false) ||
                                 (library.speaks(XtceDialect::yamcs) && can_be_the_last(library, container));
        std::vector<Element> lineage{container};
        if (container.parent().tag() == "ContainerSet" && is_concrete) {
            mistake_in(library, container, [&] { lineage = lineage_of(library, container); });
            if (!included.contains(container) || container["BaseContainer"]["RestrictionCriteria"]) {
                ranked.emplace(std::tuple(!in_root.contains(lineage.front()),
                                          lineage.size() > 1 && !included.contains(lineage.front()), lineage.size()),
                               container);
            }
        }
    }
    std::vector<Element> containers;
    containers.reserve(ranked.size());
    for (const auto& [rank, container] : ranked) {
        containers.push_back(container);
    }
    return containers;
}

/// Each has as little of its path as tells it from the others, and failing that a number.
std::vector<std::string> names_for(const std::vector<Element>& elements) {
    std::vector<std::string> names(elements.size());
    std::map<std::string, int> uses{{"", 2}};
    for (const Qualified qualified : {Qualified::no, Qualified::partly, Qualified::fully}) {
        std::map<std::string, int> new_uses;
        for (std::size_t index = 0; index < elements.size(); ++index) {
            ++new_uses[names[index] =
                           uses[names[index]] > 1 ? Library::name_of(elements[index], qualified) : names[index]];
        }
        uses = std::move(new_uses);
    }
    std::map<std::string, int> seen;
    for (std::string& name : names) {
        name += uses[name] > 1 ? fmt::format(".{}", ++seen[name]) : "";
    }
    return names;
}

void read_packet(Library& library, const Element& element, Packet& packet, xtce::CheckReader& checks) {
    if (packet.kind == PacketKind::command) {
        read_command(library, element, packet);
        for (const Element& link : command_lineage_of(library, element)) {
            checks.read(link, packet);
        }
        return;
    }
    for (const Element& link : lineage_of(library, element)) {
        if (link != element) {
            packet.bases.push_back(accessors::to_upper(link.path()));
        }
    }
    read_telemetry(library, element, packet);
}

std::vector<Packet> read_packets(Library& library, const std::vector<Element>& elements, PacketKind kind,
                                 const Target& target) {
    const std::vector<std::string> names = names_for(elements);
    xtce::CheckReader checks(library, target);
    std::vector<Packet> packets;
    packets.reserve(elements.size());
    for (const Element& element : elements) {
        const Packet blank{.kind = kind,
                           .target_name = target.name,
                           .name = names[packets.size()],
                           .where = element.where(),
                           .description = element.description(),
                           .is_from_xtce = true,
                           .ignore_overlap = true,
                           .aliases = Library::aliases_of(element)};
        Packet& packet = packets.emplace_back(blank);
        if (std::string mistake = mistake_in(library, element, [&] { read_packet(library, element, packet, checks); });
            !mistake.empty()) {
            library.reports.warn(element.where(), fmt::format("this {} is left out: {}", element.tag(), mistake));
            packet = blank;
            packet.unsupported = std::move(mistake);
        }
    }
    return packets;
}

void add_packet(Packet packet, PacketList& list) {
    if (const Packet* other = list.find(packet.name)) {
        throw ConfigError(packet.where, "the name {} clashes with that of line {}", packet.name, other->where.line);
    }
    list.add(std::move(packet));
}

void warn_if_hazard_has_a_way_round(const Packet& command, const Packet& base, Warnings& warnings) {
    const bool can_be_as_long =
        base.defined_bytes() == command.defined_bytes() ||
        std::ranges::any_of(base.items, [](const Item& item) { return item.variable_size.has_value(); });
    if (command.hazard && !base.hazard && base.unsupported.empty() && can_be_as_long) {
        warnings.add(base.where, "{} is not hazardous, but can make the bytes of {}, which is; should it be abstract?",
                     base.full_name(), command.name);
    }
}

/// Bytes are identified as the first command that matches. So a command goes before any base that has fewer ID values.
void add_commands(Library& library, const std::vector<Element>& elements, Target& target, Warnings& warnings) {
    std::vector<Packet> commands = read_packets(library, elements, PacketKind::command, target);
    std::map<Element, const Packet*> by_element;
    for (std::size_t index = 0; index < elements.size(); ++index) {
        by_element[elements[index]] = &commands[index];
    }
    const auto identifiers = [](const Packet& packet) {
        return std::ranges::count_if(packet.items, &Item::is_identifier);
    };
    std::multimap<int, Packet*, std::greater<>> by_narrowed_bases;
    for (std::size_t index = 0; index < elements.size(); ++index) {
        int narrowed = 0;
        std::vector<Element> lineage;
        mistake_in(library, elements[index], [&] { lineage = command_lineage_of(library, elements[index]); });
        for (const Element& link : lineage) {
            if (const auto base = by_element.find(link); base != by_element.end()) {
                narrowed += identifiers(*base->second) < identifiers(commands[index]) ? 1 : 0;
                warn_if_hazard_has_a_way_round(commands[index], *base->second, warnings);
            }
        }
        by_narrowed_bases.emplace(narrowed, &commands[index]);
    }
    for (const auto& [narrowed, command] : by_narrowed_bases) {
        add_packet(std::move(*command), target.commands);
    }
}

}  // namespace

void read_xtce_files(const XtceSources& sources, Target& target, Warnings& warnings) {
    Library library(sources);
    target.name = target.name.empty() ? Library::name_of(library.first_system()) : target.name;
    const std::vector<Element> containers = telemetry_containers(library);
    std::vector<Element> commands = library.all(Shelf::command);
    std::erase_if(commands, [](const Element& command) { return command.flag("abstract", false); });
    take_census(library, containers, commands);
    for (Packet& packet : read_packets(library, containers, PacketKind::telemetry, target)) {
        add_packet(std::move(packet), target.telemetry);
    }
    add_commands(library, commands, target, warnings);
    leave_out_unplaced(library, target.name);
    library.reports.move_into(warnings);
}

std::string outermost_system_in(const XtceSources& sources) {
    return Library(sources).first_system().path().substr(1);
}

std::vector<std::string> root_containers_in(const XtceSources& sources) {
    const Library library(sources);
    // Those of the outermost systems come first.
    std::vector<std::string> roots;
    std::vector<std::string> inner;
    for (const Element& container : library.all(Shelf::container)) {
        if (container.parent().tag() == "ContainerSet" && !container["BaseContainer"]) {
            std::string path = container.path();
            (std::ranges::count(path, '/') == 2 ? roots : inner).push_back(std::move(path));
        }
    }
    roots.insert(roots.end(), inner.begin(), inner.end());
    return roots;
}

}  // namespace groundgate::targets
