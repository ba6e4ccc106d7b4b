#include "targets/xtce/xtce_files.hpp"

#include <algorithm>

#include "targets/xtce/layout.hpp"
#include "targets/xtce/packets.hpp"

namespace groundgate::targets {
namespace {

using xtce::Element;
using xtce::Library;
using xtce::Shelf;

/// Those that can be a whole packet, in the order in which they are tried: the most derived first.
std::vector<Element> telemetry_containers(const Library& library) {
    std::set<Element> included;
    std::vector<std::pair<std::size_t, Element>> by_depth;
    for (const Element& container : library.all(Shelf::container)) {
        for (const Element& entry : container["EntryList"].children()) {
            if (entry.tag() == "ContainerRefEntry") {
                included.insert(library.follow(entry, "containerRef", Shelf::container));
            }
        }
        if (container.parent().tag() == "ContainerSet" && !container.flag("abstract", false)) {
            by_depth.emplace_back(lineage_of(library, container).size(), container);
        }
    }
    std::ranges::stable_sort(by_depth, std::greater(), [](const auto& entry) { return entry.first; });
    std::vector<Element> containers;
    for (const auto& [depth, container] : by_depth) {
        if (!included.contains(container) || container["BaseContainer"]["RestrictionCriteria"]) {
            containers.push_back(container);
        }
    }
    return containers;
}

void add_packets(Library& library, const std::vector<Element>& elements, PacketKind kind, Target& target) {
    std::map<std::string, int> uses;
    for (const Element& element : elements) {
        ++uses[Library::name_of(element, false)];
    }
    for (const Element& element : elements) {
        Packet packet{.kind = kind,
                      .target_name = target.name,
                      .name = Library::name_of(element, uses[Library::name_of(element, false)] > 1),
                      .where = element.where(),
                      .description = element.description()};
        if (const Packet* other = target.packets(kind).find(packet.name)) {
            throw ConfigError(packet.where, "the name {} clashes with that of line {}", packet.name, other->where.line);
        }
        packet.is_from_xtce = true;
        packet.ignore_overlap = true;
        (kind == PacketKind::command ? xtce::read_command : xtce::read_telemetry)(library, element, packet);
        target.packets(kind).add(std::move(packet));
    }
}

}  // namespace

void read_xtce_files(std::span<const std::string> paths, Target& target, Warnings& warnings) {
    Library library(paths);
    target.name = target.name.empty() ? Library::name_of(library.first_system(), false) : target.name;
    std::vector<Element> commands = library.all(Shelf::command);
    std::erase_if(commands, [](const Element& command) { return command.flag("abstract", false); });
    add_packets(library, telemetry_containers(library), PacketKind::telemetry, target);
    add_packets(library, commands, PacketKind::command, target);
    library.add_warnings(warnings);
}

}  // namespace groundgate::targets
