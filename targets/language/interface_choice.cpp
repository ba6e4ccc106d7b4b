#include "targets/language/interface_choice.hpp"

#include <algorithm>
#include <set>

#include "accessors/text.hpp"

namespace groundgate::targets {
namespace {

std::set<std::string> mapped_by(const Interface& interface) {
    std::set<std::string> names;
    for (const auto* mapped : {&interface.telemetry_targets, &interface.command_targets}) {
        for (const MappedTarget& target : *mapped) {
            names.insert(target.name);
        }
    }
    return names;
}

}  // namespace

void choose_interfaces(const std::vector<std::string>& names, const SourceLocation& where, Plugin& plugin,
                       std::vector<Target>& targets) {
    std::set<std::string> chosen;
    std::set<std::string> served;
    for (const std::string& given : names) {
        const std::string name = accessors::to_upper(given);
        const auto found = std::ranges::find(plugin.interfaces, name, &Interface::name);
        if (found == plugin.interfaces.end()) {
            throw ConfigError(where, "there is no INTERFACE {}{}", name, did_you_mean_one_of(name, plugin.interfaces));
        }
        chosen.insert(name);
        served.merge(mapped_by(*found));
    }
    std::erase_if(plugin.interfaces,
                  [&chosen](const Interface& interface) { return !chosen.contains(interface.name); });
    std::erase_if(targets, [&served](const Target& target) { return !served.contains(target.name); });
    std::erase_if(plugin.routers, [&](const Interface& router) {
        const std::set<std::string> needed = mapped_by(router);
        const bool is_whole = std::ranges::includes(served, needed);
        if (!is_whole && std::ranges::find_first_of(needed, served) != needed.end()) {
            plugin.warnings.add(router.where, "{} does not start: some of its targets are on other interfaces",
                                router.name);
        }
        return !is_whole;
    });
}

}  // namespace groundgate::targets
