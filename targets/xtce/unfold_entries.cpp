#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/xtce/census.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/unfolder.hpp"

namespace groundgate::targets::xtce {

Layout Unfolder::unfold(Library& library, const Task& task, const std::function<void(Unfolder&)>& fill) {
    Namer namer(library, task.whole);
    const std::int64_t entries_before = library.entries;
    const auto one_go = [&] {
        library.entries = entries_before;  // A second pass must not count the same entries again.
        Layout layout{Draft(library)};
        if (task.command != nullptr) {
            layout.draft.arguments = task.command->arguments;
        }
        Unfolder unfolder(layout, namer, task);
        try {
            fill(unfolder);
        } catch (const Unsupported& reason) {
            unfolder.placer_.lose_place(reason);
        }
        namer.start_again();
        return layout;
    };
    Layout first = one_go();
    return namer.needs_second_go ? one_go() : std::move(first);
}

void Unfolder::count_entry(const Element& entry) {
    check_entry_count(++library_.entries, entry);
}

void Unfolder::add_containers(const std::vector<Element>& containers, const std::string& suffix, std::size_t depth) {
    const bool is_included = depth > 0;
    const Origin origin = placer_.origin(!is_included);
    std::int64_t furthest = origin.cursor.value_or(0);
    Element size;
    open_.insert(open_.end(), containers.begin(), containers.end());
    for (const Element& link : containers) {
        layout_.containers.insert(link);
        const Element own_size = is_included && !is_command() ? link["BinaryEncoding"]["SizeInBits"] : Element();
        size = own_size ? own_size : size;
        if (!is_included) {
            for (const Element& conjunct : conjuncts_of(link["BaseContainer"]["RestrictionCriteria"])) {
                layout_.restrictions.push_back({conjunct, layout_.draft.leaves().size()});
            }
            placer_.leave_trailer();
        }
        const std::optional<std::int64_t> start = placer_.cursor();
        for (const Element& entry : link["EntryList"].children()) {
            add_entry(entry, origin, suffix, depth);
            if (!entry["IncludeCondition"]) {
                furthest = std::max(furthest, placer_.cursor().value_or(furthest));
            }
        }
        check_container(link, is_included, own_size || has_its_size(link, start, origin));
    }
    if (is_included) {
        add_inheritors(containers.back(), origin, suffix, depth);
        placer_.end_inclusion(containers.back(), origin, furthest, size);
    }
    open_.resize(open_.size() - containers.size());
}

/// Whether the size that it states is that of its entries, with or without those of its bases. Yamcs does not look.
bool Unfolder::has_its_size(const Element& container, std::optional<std::int64_t> start, const Origin& origin) const {
    const Element size = container["BinaryEncoding"]["SizeInBits"]["FixedValue"];
    const std::optional<std::int64_t> end = placer_.cursor();
    return library_.speaks(XtceDialect::yamcs) ||
           (size && end && start &&
            (*end - *start == size.integer() || *end - origin.cursor.value_or(0) == size.integer()));
}

void Unfolder::check_container(const Element& container, bool is_included, bool is_size_used) {
    const Element encoding = container["BinaryEncoding"];
    std::vector<Unsupported> unchecked;
    for (const Element& other : {container.stranger({"EntryList", "BaseContainer", "BinaryEncoding"}),
                                 is_size_used ? encoding.stranger({"SizeInBits"}) : encoding}) {
        if (other) {
            unchecked.emplace_back(other);
        }
    }
    if (const Element criteria = container["BaseContainer"]["RestrictionCriteria"]; criteria && is_included) {
        unchecked.emplace_back(criteria, "RestrictionCriteria of an included container");
    }
    for (const Unsupported& reason : unchecked) {
        is_command() ? placer_.note(reason, "") : library_.reports.leave_out(reason, "it is not checked");
    }
}

/// An included container goes on with the first of those derived from it whose restrictions hold.
void Unfolder::add_inheritors(const Element& base, const Origin& origin, const std::string& suffix, std::size_t depth) {
    const bool is_yamcs = library_.speaks(XtceDialect::yamcs);
    std::vector<Element> inheritors;
    for (const Element& inheritor : is_command() ? std::span<const Element>() : library_.inheritors_of(base)) {
        if (std::ranges::count(open_, inheritor) > 0) {
            continue;
        }
        if (is_yamcs || (base.flag("abstract", false) && inheritor["BaseContainer"]["RestrictionCriteria"])) {
            inheritors.push_back(inheritor);
        } else {
            library_.note_disagreement(base, "an included container from which others are derived",
                                       "their entries are not included");
        }
    }
    std::vector<std::string> conditions;
    try {
        conditions = conditions_of(inheritors);
    } catch (const Unsupported& reason) {
        placer_.lose_place(reason);
    }
    for (std::size_t index = 0; index < conditions.size(); ++index) {
        const Element& inheritor = open_.emplace_back(inheritors[index]);
        check_nesting(inheritor, depth);
        count_entry(inheritor);
        add_if(inheritors[index], conditions[index], [&] {
            for (const Element& entry : inheritors[index]["EntryList"].children()) {
                add_entry(entry, origin, suffix, depth);
            }
            add_inheritors(inheritors[index], origin, suffix, depth + 1);
        });
        open_.pop_back();
    }
}

/// The condition for each inheritor. Each excludes those before it, so at most one holds.
std::vector<std::string> Unfolder::conditions_of(const std::vector<Element>& inheritors) const {
    const Viewpoint view = layout_.draft.from_end();
    std::vector<std::string> conditions;
    std::vector<std::map<const Leaf*, Value>> equalities;
    std::vector<std::string> own;
    for (const Element& inheritor : inheritors) {
        const Element criteria = inheritor["BaseContainer"]["RestrictionCriteria"];
        auto& required = equalities.emplace_back();
        for (const Element& conjunct : conjuncts_of(criteria)) {
            if (const std::optional<Equality> equality = as_equality(view, conjunct)) {
                required.emplace(equality->leaf, equality->raw);
            }
        }
        std::string& condition = conditions.emplace_back(own.emplace_back(code_of_all(view, criteria)));
        for (std::size_t earlier = 0; earlier + 1 < own.size(); ++earlier) {
            const bool are_apart = std::ranges::any_of(equalities[earlier], [&required](const auto& theirs) {
                return required.contains(theirs.first) && !(required.at(theirs.first) == theirs.second);
            });
            condition += are_apart ? "" : " && !" + own[earlier];
            if (constexpr std::size_t most_code = 16'384; condition.size() > most_code) {
                throw Unsupported(inheritor, "a choice among so many containers that may overlap");
            }
        }
    }
    return conditions;
}

void Unfolder::add_if(const Element& origin, const std::string& code, const std::function<void()>& add) {
    const std::string outer = layout_.draft.condition;
    const bool had_place = placer_.cursor().has_value();
    try {
        if (!code.empty()) {
            const std::string condition = outer + (outer.empty() ? "" : " && ") + code;
            compile(origin, condition);  // Each leaf compiles this again, so find out now if it is too large.
            layout_.draft.condition = condition;
        }
    } catch (const Unsupported& reason) {
        placer_.lose_place(reason);
    }
    add();
    placer_.end_entry(origin, had_place, !code.empty());
    layout_.draft.condition = outer;
}

/// Whether a command includes the entry, if the definition alone decides its IncludeCondition.
std::optional<bool> Unfolder::settled_condition(const Element& entry) {
    const Element criteria = entry["IncludeCondition"];
    if (!criteria || !is_command()) {
        return std::nullopt;
    }
    if (library_.speaks(XtceDialect::yamcs) && entry.tag() != "ContainerRefEntry") {
        library_.reports.warn(criteria.where(),
                              "Yamcs passes over an IncludeCondition in a command, so the entry is always sent");
        return true;
    }
    bool is_settled = true;
    for (const Element& conjunct : conjuncts_of(criteria)) {
        const std::optional<Equality> equality = as_equality(layout_.draft.from_end(), conjunct);
        const Value fixed = equality ? task_.command->fixed_value_of(*equality->leaf) : Value();
        if (!fixed.is_null() && !(fixed == equality->raw)) {
            return false;
        }
        is_settled = is_settled && !fixed.is_null();
    }
    return is_settled ? std::optional(true) : std::nullopt;
}

void Unfolder::add_entry(const Element& entry, const Origin& origin, const std::string& suffix, std::size_t depth) {
    check_nesting(entry, depth);
    count_entry(entry);
    layout_.draft.subject = {};
    std::string condition;
    try {
        allow_only(entry, {"LocationInContainerInBits", "RepeatEntry", "IncludeCondition", "DimensionList",
                           "ParameterInstance"});
        const std::optional<bool> is_there = settled_condition(entry);
        if (is_there == false) {
            layout_.has_omissions = true;
            return;
        }
        condition = !is_there && entry["IncludeCondition"] ? "true" : "";
        condition = condition.empty() ? "" : code_of_all(layout_.draft.from_end(), entry["IncludeCondition"]);
    } catch (const Unsupported& reason) {
        placer_.lose_place(reason);
    }
    add_if(entry, condition, [&] {
        std::optional<Amount> repeats = entry["RepeatEntry"] ? std::optional(Amount{.fixed = 1}) : std::nullopt;
        try {
            placer_.locate(entry, origin);
            repeats = repeats_of(entry);
        } catch (const Unsupported& reason) {
            placer_.lose_place(reason);
        }
        add_content(entry, repeats, suffix, depth);
    });
}

std::optional<Amount> Unfolder::repeats_of(const Element& entry) {
    const Element repeat = entry["RepeatEntry"];
    if (!repeat) {
        return std::nullopt;
    }
    if (is_command() && library_.speaks(XtceDialect::yamcs)) {
        throw Unsupported(repeat, "a RepeatEntry in a command, which Yamcs passes over,");
    }
    if (const Amount gap = repeat["Offset"] ? amount_of(layout_.draft, repeat["Offset"]) : Amount{};
        gap.length || gap.fixed != 0) {
        throw Unsupported(repeat, "a RepeatEntry with an Offset");
    }
    return amount_of(layout_.draft, repeat.required("Count"));
}

void Unfolder::add_content(const Element& entry, const std::optional<Amount>& repeats, const std::string& suffix,
                           std::size_t depth) {
    const std::string_view tag = entry.tag();
    const bool is_argument = is_command() && tag.ends_with("ArgumentRefEntry");
    try {
        if (tag == "ContainerRefEntry") {
            add_included(entry, repeats, suffix, depth);
        } else if (tag == "FixedValueEntry" && !repeats) {
            add_fixed_value(entry);
        } else if (tag == "IndirectParameterRefEntry" && !repeats && !is_command()) {
            add_indirect(entry, suffix, depth);
        } else if (tag == "ParameterRefEntry" || tag == "ArrayParameterRefEntry" || is_argument) {
            if (tag == "ArrayArgumentRefEntry" && library_.speaks(XtceDialect::yamcs)) {
                library_.reports.warn(
                    entry.where(),
                    "Yamcs passes over an ArrayArgumentRefEntry, but groundgate sends it, as the standard says");
            }
            const Leaf seed = seed_of(
                is_argument ? argument_of(entry) : library_.follow(entry, "parameterRef", Shelf::parameter), suffix);
            repeats ? add_array(seed, *repeats, {}, entry["DimensionList"], depth)
                    : add_value(seed, entry["DimensionList"], depth);
        } else {
            throw Unsupported(entry);
        }
    } catch (const Unsupported& reason) {
        library_.reports.leave_out(
            reason, is_command() ? "the commands that have it are refused" : "it and what follows it are null");
        placer_.lose_place(reason);
    }
}

void Unfolder::add_included(const Element& entry, const std::optional<Amount>& repeats, const std::string& suffix,
                            std::size_t depth) {
    const Element container = library_.follow(entry, "containerRef", Shelf::container);
    const std::vector<Element> lineage = lineage_of(library_, container);
    if (is_command() && library_.speaks(XtceDialect::yamcs)) {
        throw Unsupported(entry, "a ContainerRefEntry in a command, which Yamcs passes over,");
    }
    placer_.settle(entry);
    if (repeats && repeats->length) {
        Leaf array{.item = Item{.where = container.where(), .description = container.description()},
                   .owner = container,
                   .path = suffix,
                   .repeat = suffix};
        add_records(std::move(array), *repeats,
                    [&](Unfolder& record) { record.add_containers(lineage, "", depth + 1); });
        return;
    }
    for (std::int64_t index = 0; index < (repeats ? repeats->fixed : 1); ++index) {
        count_entry(entry);
        add_containers(lineage, repeats ? fmt::format("{}[{}]", suffix, index) : suffix, depth + 1);
    }
}

/// An IndirectParameterRefEntry holds the parameter whose alias equals the value of another. So each parameter that has
/// such an alias is added as a conditional entry.
void Unfolder::add_indirect(const Element& entry, const std::string& suffix, std::size_t depth) {
    const Element reference = entry.required("ParameterInstance");
    const std::string chooser =
        reading_of(layout_.draft.from_end().alternatives(reference), !reference.flag("useCalibratedValue", true)) +
        ".to_s";
    std::map<std::string, Element> by_alias;
    for (const Element& parameter : library_.all(Shelf::parameter)) {
        for (const Element& alias : parameter["AliasSet"].children()) {
            count_entry(entry);
            if (entry.has("aliasNameSpace") && alias.attribute("nameSpace") == entry.attribute("aliasNameSpace")) {
                by_alias.emplace(literal_of(accessors::to_upper(alias.required_attribute("alias"))), parameter);
            }
        }
    }
    if (by_alias.empty()) {
        throw Unsupported(entry, "an IndirectParameterRefEntry without aliases to choose from");
    }
    std::vector<std::string> aliases;
    placer_.settle(entry);
    for (const auto& choice : by_alias) {
        aliases.push_back(choice.first);
        add_if(entry, fmt::format("({}.upcase == {})", chooser, choice.first),
               [&] { add_value(seed_of(choice.second, suffix), {}, depth); });
    }
    placer_.require(entry, fmt::format("[{}].include?({}.upcase)", accessors::join(aliases, ", "), chooser));
}

Element Unfolder::argument_of(const Element& entry) const {
    const std::string name = entry.required_attribute(entry.attribute("parameterRef") ? "parameterRef" : "argumentRef");
    const auto found = layout_.draft.arguments.find(name);
    if (found == layout_.draft.arguments.end()) {
        throw ConfigError(entry.where(), "the command has no argument '{}'", name);
    }
    return found->second;
}

}  // namespace groundgate::targets::xtce
