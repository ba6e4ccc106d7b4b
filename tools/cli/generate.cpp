#include "tools/cli/generate.hpp"

#include <map>

#include "accessors/text.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/usage.hpp"

namespace groundgate::tools {
namespace {

Argument argument_of(const CLI::Option& option) {
    Argument argument;
    argument.help = option.get_description();
    argument.variable = option.get_envname();
    argument.is_required = option.get_required();
    argument.repeats = option.get_expected_max() > 1;
    for (const std::string& name : option.get_snames()) {
        argument.names.push_back("-" + name);
    }
    for (const std::string& name : option.get_lnames()) {
        argument.names.push_back("--" + name);
    }
    if (argument.names.empty()) {
        argument.names.push_back(option.get_single_name());
    }
    if (option.get_items_expected_max() > 0) {
        // CLI11 gives out a set of choices only as text: `NAME:{text,json}`.
        const std::string type = option.get_type_name();
        const std::size_t set = type.find(":{");
        argument.value = type.substr(0, set);
        if (set != std::string::npos) {
            argument.choices = CLI::detail::split(type.substr(set + 2, type.find('}', set) - set - 2), ',');
        }
    }
    return argument;
}

Usage usage_of(const CLI::App& app) {
    Usage usage;
    usage.name = app.get_name();
    usage.summary = app.get_description();
    constexpr std::string_view example_heading = "Example:";
    if (const std::string footer = app.get_footer(); footer.starts_with(example_heading)) {
        usage.example = accessors::trim(std::string_view(footer).substr(example_heading.size()));
    }
    for (const CLI::Option* option : app.get_options()) {
        if (!option->get_group().empty()) {
            (option->nonpositional() ? usage.options : usage.positionals).push_back(argument_of(*option));
        }
    }
    for (const CLI::App* subcommand : app.get_subcommands([](const auto* one) { return !one->get_group().empty(); })) {
        usage.subcommands.push_back(usage_of(*subcommand));
    }
    return usage;
}

}  // namespace

int generate(const CLI::App& program, const std::string& kind) {
    const std::map<std::string, std::string (*)(const Usage&)> writers{
        {"man", man_page}, {"bash", bash_completion}, {"zsh", zsh_completion}, {"fish", fish_completion}};
    print(writers.at(kind)(usage_of(program)));
    return 0;
}

}  // namespace groundgate::tools
