#include "tools/cli/check_summary.hpp"

#include <array>
#include <set>

#include "accessors/text.hpp"

namespace groundgate::tools {
namespace {

std::string counted(std::size_t count, std::string_view thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

struct Shortfall {
    std::string_view heading;
    std::string_view advice;
};

/// By LeftOut::Kind.
constexpr auto shortfalls = std::to_array<Shortfall>({
    {"Links that do not start",
     "Use a TCP, UDP, serial or MQTT interface with built-in protocols, or put a bridge in front of one."},
    {"Commands that are refused",
     "Remove or rewrite what the warning names: a conversion, an accessor, a VALIDATOR or an XTCE element."},
    {"Packets that are never identified",
     "`groundgate check --json` says why: an accessor, an XTCE element, the same IDs as another, or no link's root."},
    {"Items whose converted value is null",
     "Mend what the warning names, write the conversion as arithmetic, or work it out from the packet in Redis."},
    {"Alarms that are not checked", "One that is a single number can have LIMITS, in a .txt file beside the XTCE."},
    {"Classes that are left out", "Do their work in a program that reads the streams in Redis."},
    {"Screens that are not shown", "The console shows each packet as a table."},
    {"Other parts", "`groundgate check --json` gives the place of each, and the reason."},
});

std::string list_of(const Survey& survey, std::size_t kind) {
    constexpr std::size_t width = 120;
    std::string text;
    std::size_t line_start = 0;
    std::set<std::string_view> named;
    for (const targets::LeftOut& part : survey.left_out) {
        if (static_cast<std::size_t>(part.kind) != kind || !named.insert(part.what).second) {
            continue;
        }
        const std::string name = accessors::printable(part.what, 1000);
        if (text.empty()) {
            text = fmt::format("  {}: ", shortfalls[kind].heading);
        } else if (text.size() - line_start + name.size() + 3 > width) {
            line_start = text.size() + 2;
            text += ",\n      ";
        } else {
            text += ", ";
        }
        text += name;
    }
    return text.empty() ? "" : fmt::format("{}\n    {}\n", text, shortfalls[kind].advice);
}

}  // namespace

std::string summarise(const Survey& survey) {
    std::string text = fmt::format(
        "Will run: {}, {} and {}.\n{}\n", counted(survey.packets, "telemetry packet"),
        counted(survey.commands, "command"), counted(survey.links, "link"),
        survey.left_out.empty() ? "Nothing is left out." : "Will not run (the warnings give each file and line):");
    for (std::size_t kind = 0; kind < shortfalls.size(); ++kind) {
        text += list_of(survey, kind);
    }
    return text;
}

accessors::Array left_out_as_json(const Survey& survey) {
    accessors::Array parts;
    for (const targets::LeftOut& part : survey.left_out) {
        parts.emplace_back(accessors::Object{
            {"kind", part.kind_name()}, {"what", part.what}, {"where", part.where.text()}, {"why", part.why}});
    }
    return parts;
}

}  // namespace groundgate::tools
