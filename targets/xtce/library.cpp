#include "targets/xtce/library.hpp"

#include <algorithm>

#include "accessors/text.hpp"

namespace groundgate::targets::xtce {
namespace {

constexpr std::array<std::string_view, 5> shelf_names{"parameter type", "argument type", "parameter", "container",
                                                      "command"};

std::string joined(std::string_view system, std::string_view reference) {
    std::string path(reference.starts_with('/') ? "" : system);
    while (!reference.empty()) {
        const std::string_view step = reference.substr(0, reference.find('/'));
        reference.remove_prefix(std::min(reference.size(), step.size() + 1));
        if (step == "..") {
            path.resize(std::min(path.rfind('/'), path.size()));
        } else if (!step.empty() && step != ".") {
            (path += '/') += step;
        }
    }
    return path;
}

}  // namespace

std::string dotted_path(std::string_view path) {
    std::string dotted = accessors::to_upper(path);
    std::ranges::replace(dotted, '/', '.');
    return dotted;
}

std::string_view Type::kind() const {
    const std::string_view tag = element().tag();
    return tag.substr(0, std::min({tag.find("ParameterType"), tag.find("ArgumentType"),
                                   tag.find("AgumentType")}));  // As 1.1 misspells one.
}

Library::Library(const XtceSources& sources) : dialect_(sources.dialect) {
    for (const XtceFile& file : sources.files) {
        const Element root = files_.emplace_back(file.path, sources.read(file.path), file.parent_system).root();
        if (root.tag() != "SpaceSystem") {
            throw ConfigError(root.where(), "this is not XTCE: its outermost element is {}, not SpaceSystem",
                              root.tag());
        }
        add_system(root);
    }
}

void Library::add_system(const Element& system) {
    reports.leave_out_others(system, {"TelemetryMetaData", "CommandMetaData", "SpaceSystem"});
    for (const Element& part : system.children()) {
        if (part.tag() == "SpaceSystem") {
            add_system(part);
        }
        if (!part.tag().ends_with("MetaData")) {
            continue;
        }
        reports.leave_out_others(part, {"ParameterTypeSet", "ArgumentTypeSet", "ParameterSet", "ContainerSet",
                                        "CommandContainerSet", "MetaCommandSet", "AlgorithmSet"});
        for (const Element& set : part.children()) {
            if (set.tag().ends_with("TypeSet")) {
                add_set(set, set.tag() == "ArgumentTypeSet" ? Shelf::argument_type : Shelf::parameter_type, {});
            } else if (set.tag() == "ParameterSet") {
                add_set(set, Shelf::parameter, {"Parameter"});
            } else if (set.tag().ends_with("ContainerSet")) {
                add_set(set, Shelf::container, {"SequenceContainer", "CommandContainer"});
            } else if (set.tag() == "MetaCommandSet") {
                add_set(set, Shelf::command, {"MetaCommand", "BlockMetaCommand"});
            } else if (set.tag() == "AlgorithmSet") {
                std::ranges::copy(set.children(), std::back_inserter(algorithms_));
            }
        }
    }
}

/// With no `tags`, it holds types.
void Library::add_set(const Element& set, Shelf shelf, Names tags) {
    for (const Element& element : set.children()) {
        if (tags.size() == 0 ? !element.tag().ends_with("Type") : std::ranges::count(tags, element.tag()) == 0) {
            reports.leave_out(Unsupported(element), "it is left out");
            continue;
        }
        add(element, shelf);
        if (const Element container = element["CommandContainer"]; container && container.attribute("name")) {
            add(container, Shelf::container);
        }
    }
}

void Library::add(const Element& element, Shelf shelf) {
    const auto index = static_cast<std::size_t>(shelf);
    // A CommandContainer may have the same name as a telemetry container, so its key ends in a space.
    const std::string path = element.path() + (element.tag() == "CommandContainer" ? " " : "");
    const auto [entry, is_new] = by_path_[index].try_emplace(path, element);
    if (!is_new && element.tag() == "CommandContainer") {
        entry->second = {};  // Harmless, unless something refers to it.
    } else if (!is_new) {
        throw ConfigError(element.where(), "there is already a {} {}", shelf_names[index], element.name());
    }
    in_order_[index].push_back(element);
}

/// A name that is not absolute is looked for in the systems around this one too.
Element Library::find(std::string_view from_system, std::string_view reference, Shelf shelf) const {
    const auto& named = by_path_[static_cast<std::size_t>(shelf)];
    for (std::string_view system = from_system;; system = system.substr(0, system.rfind('/'))) {
        if (const auto found = named.find(joined(system, reference)); found != named.end()) {
            return found->second;
        }
        if (system.empty() || reference.starts_with('/') || reference.starts_with('.')) {
            return {};
        }
    }
}

/// Several commands may give their containers one name, and that of a base is then the one that is meant.
Element Library::container_of_base_command(const Element& referrer, std::string_view reference) const {
    Element command = referrer.parent().parent();
    if (command.tag().ends_with("Set")) {
        return {};  // It is not in a command, and searching a whole set for a child would be slow.
    }
    for (std::size_t depth = 0; referrer.tag() == "BaseContainer" && command["BaseMetaCommand"] && depth < max_nesting;
         ++depth) {
        command = follow(command["BaseMetaCommand"], "metaCommandRef", Shelf::command);
        if (command["CommandContainer"].attribute("name") == reference.substr(reference.rfind('/') + 1)) {
            return command["CommandContainer"];
        }
    }
    return {};
}

Element Library::follow(const Element& referrer, const char* attribute, Shelf shelf) const {
    const std::string reference = referrer.required_attribute(attribute);
    const std::string system = referrer.system();
    if (const Element own = shelf == Shelf::container ? container_of_base_command(referrer, reference) : Element()) {
        return own;
    }
    Element around = referrer;
    while (around && !around.tag().ends_with("MetaData")) {
        around = around.parent();
    }
    const bool is_of_commands = around.tag() == "CommandMetaData";
    Element found = shelf == Shelf::container && is_of_commands ? find(system, reference + " ", shelf) : Element();
    found = found ? found : find(system, reference, shelf);
    if (!found && shelf <= Shelf::argument_type) {
        found = find(system, reference, shelf == Shelf::argument_type ? Shelf::parameter_type : Shelf::argument_type);
    }
    if (!found) {
        std::vector<std::string> names;
        for (const Element& element : all(shelf)) {
            names.push_back(element.name());
        }
        const bool is_ambiguous = by_path_[static_cast<std::size_t>(shelf)].contains(joined(system, reference + " "));
        throw ConfigError(referrer.where(), "there is {} {} '{}'{}", is_ambiguous ? "more than one" : "no",
                          shelf_names[static_cast<std::size_t>(shelf)], reference,
                          is_ambiguous ? "" : did_you_mean(reference, {names.begin(), names.end()}));
    }
    return found;
}

Type Library::type(const Element& referrer, const char* attribute) const {
    const bool is_of_argument = referrer.tag() == "Argument" || referrer.tag().ends_with("ArgumentType") ||
                                referrer.parent().parent().tag().ends_with("ArgumentType");
    const Shelf shelf = is_of_argument ? Shelf::argument_type : Shelf::parameter_type;
    std::vector<Element> chain{follow(referrer, attribute, shelf)};
    while (chain.back().attribute("baseType")) {
        if (chain.size() == max_nesting) {
            throw ConfigError(chain.front().where(), "this type is its own base, or has over {} bases", max_nesting);
        }
        chain.push_back(follow(chain.back(), "baseType", shelf));
    }
    return Type{std::move(chain)};
}

Library::Member Library::find_parameter(const Element& referrer, std::string_view reference) const {
    const std::string system = referrer.system();
    for (std::size_t end = reference.size(); end != 0 && end != std::string_view::npos;
         end = reference.find_last_of("/.[", end - 1)) {
        if (const Element parameter = find(system, reference.substr(0, end), Shelf::parameter)) {
            return {parameter, dotted_path(reference.substr(end))};
        }
    }
    return {};
}

std::span<const Element> Library::inheritors_of(const Element& container) {
    if (!inheritors_) {
        inheritors_.emplace();
        for (const Element& other : all(Shelf::container)) {
            if (const auto base = other["BaseContainer"].attribute("containerRef");
                base && other.parent().tag() == "ContainerSet") {
                (*inheritors_)[find(other.system(), *base, Shelf::container)].push_back(other);
            }
        }
    }
    const auto found = inheritors_->find(container);
    return found != inheritors_->end() ? found->second : std::span<const Element>();
}

bool Library::is_never_set(const Element& parameter) {
    if (!settable_) {
        settable_.emplace();
        const auto add_all = [this](const std::vector<Element>& referrers, const char* attribute) {
            for (const Element& referrer : referrers) {
                settable_->insert(find_parameter(referrer, referrer.attribute(attribute).value_or("")).parameter);
            }
        };
        for (const Element& container : all(Shelf::container)) {
            add_all(container["EntryList"].children(), "parameterRef");
        }
        for (const Element& algorithm : algorithms_) {
            add_all(algorithm.children(), "outputParameterRef");
            add_all(algorithm["OutputSet"].children(), "parameterRef");
        }
    }
    const std::string source = parameter["ParameterProperties"].attribute("dataSource").value_or("telemetered");
    return !settable_->contains(parameter) && (source == "constant" || source == "telemetered");
}

std::string Library::name_of(const Element& element, Qualified qualified) {
    constexpr std::size_t longest = 255;
    const std::string path = qualified == Qualified::no ? "" : element.path();
    const std::size_t inner = path.find('/', 1);
    const bool drops_outermost = qualified == Qualified::partly && path.find('/', inner + 1) != std::string::npos;
    std::string name = dotted_path(path.empty() ? element.name() : path.substr(drops_outermost ? inner + 1 : 1));
    std::ranges::replace(name, ' ', '_');
    if (name.empty() || name.size() > longest || name.find_first_of("'\"{}") != std::string::npos ||
        accessors::printable(name, longest) != name) {
        throw ConfigError(element.where(), "a name has 1 to {} bytes, and no quote, brace or control code", longest);
    }
    return name;
}

std::vector<std::string> Library::aliases_of(const Element& element, std::string_view member) {
    std::vector<std::string> aliases;
    if (element.tag() != "Argument") {
        aliases.push_back(accessors::to_upper(element.path()).append(member));
    }
    for (const Element& alias : element["AliasSet"].children()) {
        aliases.push_back(accessors::to_upper(alias.attribute("alias").value_or("")).append(member));
    }
    return aliases;
}

void Library::note_disagreement(const Element& element, std::string_view subject, std::string_view choice) {
    if (speaks(XtceDialect::unnamed)) {
        reports.warn(
            element.where(),
            fmt::format("tools differ on {}, and here {}; name the file's dialect, with XTCE_DIALECT in operations.txt",
                        subject, choice));
    }
}

}  // namespace groundgate::targets::xtce
