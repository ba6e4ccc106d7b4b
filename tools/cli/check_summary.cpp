#include "tools/cli/check_summary.hpp"

#include <algorithm>

#include "accessors/text.hpp"

namespace groundgate::tools {
namespace {

std::string counted(std::size_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

struct Shortfall {
    std::string_view heading;
    std::string_view advice;
    std::vector<std::string> names;

    std::string text() const {
        constexpr std::size_t most_named = 5;
        std::vector<std::string> shown(names.begin(),
                                       names.begin() + static_cast<std::ptrdiff_t>(std::min(names.size(), most_named)));
        if (names.size() > most_named) {
            shown.push_back(fmt::format("and {} more", names.size() - most_named));
        }
        return names.empty() ? ""
                             : fmt::format("  {}: {}\n    {}\n", heading,
                                           accessors::printable(accessors::join(shown, ", "), 1000), advice);
    }
};

struct Survey {
    std::size_t packets = 0;
    std::size_t commands = 0;
    std::size_t links = 0;
    Shortfall stopped_links{
        "Links that do not start",
        "Use a TCP, UDP or serial interface with built-in protocols, or put a bridge in front of one."};
    Shortfall refused_commands{
        "Commands that are refused",
        "Remove or rewrite what the warning names: a conversion, an accessor, a VALIDATOR or an XTCE element."};
    Shortfall unread_packets{"Packets that are never identified",
                             "Use a built-in accessor, or simplify what the warning names."};
    Shortfall null_items{"Items whose converted value is null",
                         "Write the conversion as arithmetic, or work it out from the raw value in Redis."};
    Shortfall skipped_classes{"Classes that are left out",
                              "Do their work in a program that reads the streams in Redis."};

    void add_command(const targets::Packet& command) {
        const auto needs_code = [](const targets::Item& item) { return is_unsupported(item.write_conversion.get()); };
        if (!command.obstacle.empty() || std::ranges::any_of(command.items, needs_code)) {
            refused_commands.names.push_back(command.full_name());
        } else {
            commands += command.is_virtual || command.disabled ? 0 : 1;
        }
    }

    void add_telemetry(const targets::Packet& packet) {
        for (const std::string& name : packet.skipped_classes) {
            if (std::ranges::count(skipped_classes.names, name) == 0) {
                skipped_classes.names.push_back(name);
            }
        }
        if (!packet.obstacle.empty() || packet.subpacket) {
            unread_packets.names.push_back(packet.full_name());
            return;
        }
        packets += packet.is_virtual ? 0 : 1;
        for (const targets::Item& item : packet.items) {
            if (is_unsupported(item.read_conversion.get())) {
                null_items.names.push_back(packet.full_name() + " " + item.name);
            }
        }
    }
};

}  // namespace

std::string summarise(const LoadedPlugin& loaded) {
    Survey survey;
    for (const targets::Packet* packet : loaded.plugin.catalog->packets()) {
        if (packet->target_name != targets::unknown_name) {
            packet->kind == targets::PacketKind::command ? survey.add_command(*packet) : survey.add_telemetry(*packet);
        }
    }
    for (const gateway::LinkConfig& link : loaded.links) {
        if (link.obstacle.empty()) {
            ++survey.links;
        } else {
            survey.stopped_links.names.push_back(link.name());
        }
    }
    const std::string shortfalls = survey.stopped_links.text() + survey.refused_commands.text() +
                                   survey.unread_packets.text() + survey.null_items.text() +
                                   survey.skipped_classes.text();
    return fmt::format("Will run: {}, {} and {}.\n{}{}", counted(survey.packets, "telemetry packet"),
                       counted(survey.commands, "command"), counted(survey.links, "link"),
                       shortfalls.empty() ? "Nothing is left out.\n"
                                          : "Will not run (the warnings give each file and line):\n" + shortfalls,
                       loaded.plugin.interfaces.empty()
                           ? "To reach an instrument, add TARGET, INTERFACE and MAP_TARGET lines to plugin.txt.\n"
                           : "");
}

}  // namespace groundgate::tools
