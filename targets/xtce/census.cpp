#include "targets/xtce/census.hpp"

#include <algorithm>

#include "targets/xtce/command_outline.hpp"
#include "targets/xtce/encodings.hpp"
#include "targets/xtce/sizes.hpp"

namespace groundgate::targets::xtce {
namespace {

constexpr std::int64_t most_entries = 4'000'000;
constexpr std::int64_t most_labels = 16'000'000;

/// Each figure stops just past its limit, so that none overflows.
struct Tally {
    std::int64_t entries = 0;
    std::int64_t labels = 0;

    Tally& add(const Tally& more, std::int64_t times = 1) {
        entries = std::min(entries + more.entries * times, most_entries + 1);
        labels = std::min(labels + more.labels * times, most_labels + 1);
        return *this;
    }
};

/// Counts as the unfolding does, but visits each container and each type once. A count that is not fixed is taken
/// for 1.
class Census {
public:
    explicit Census(Library& library) : library_(library) {}

    Tally of_container(const Element& container, std::size_t depth) {
        Tally total;
        for (const Element& link : lineage_of(library_, container)) {
            total.add(once(link, [&] {
                Tally own;
                for (const Element& entry : link["EntryList"].children()) {
                    own.add(of_entry(entry, depth));
                }
                return own;
            }));
        }
        return total;
    }

    /// What an argument's entry means depends on the command, so arguments are counted where they are declared.
    Tally of_command(const Element& command) {
        Tally total;
        Element container;
        for (const Element& link : command_lineage_of(library_, command)) {
            container = link["CommandContainer"] ? link["CommandContainer"] : container;
            total.add(once(link, [&] {
                Tally own;
                for (const Element& argument : link["ArgumentList"].children()) {
                    own.add(of_value(library_.type(argument, "argumentTypeRef"), {}, 0).all);
                }
                return own;
            }));
        }
        return container ? total.add(of_container(container, 0)) : Tally();
    }

private:
    struct Shape {
        Tally all;
        bool is_plain = false;  ///< An array of it is one item.
    };

    template <typename Count>
    Tally once(const Element& element, const Count& count) {
        const auto known = tallies_.find(element);
        return known != tallies_.end() ? known->second : tallies_.emplace(element, count()).first->second;
    }

    template <typename Read>
    std::int64_t fixed_count(const Read& read) {
        try {
            Draft nothing(library_);
            return std::max<std::int64_t>(read(nothing).fixed, 0);
        } catch (const Unsupported&) {
            return 1;
        }
    }

    Tally of_entry(const Element& entry, std::size_t depth) {
        check_nesting(entry, depth);
        const Element repeat = entry["RepeatEntry"]["Count"];
        const std::int64_t repeats = repeat ? fixed_count([&](Draft& draft) { return amount_of(draft, repeat); }) : 1;
        Tally total{.entries = 1};
        if (entry.tag() == "ContainerRefEntry" && repeats > 0) {
            const Element container = library_.follow(entry, "containerRef", Shelf::container);
            total.add(of_container(container, depth + 1).add({.entries = 1}), repeats);
        } else if (entry.tag().ends_with("ParameterRefEntry")) {
            const Type type =
                library_.type(library_.follow(entry, "parameterRef", Shelf::parameter), "parameterTypeRef");
            const Shape one = of_value(type, entry["DimensionList"], depth);
            total.add(repeat ? of_array(one, repeats) : one.all);
        }
        return total;
    }

    static Tally of_array(const Shape& element, std::int64_t count) {
        return element.is_plain ? Tally{.labels = element.all.labels} : Tally().add(element.all, count);
    }

    Shape of_value(const Type& type, const Element& subset, std::size_t depth) {
        const std::pair key(type.element(), subset);
        const auto known = shapes_.find(key);
        return known != shapes_.end() ? known->second
                                      : shapes_.emplace(key, measure(type, subset, depth)).first->second;
    }

    Shape measure(const Type& type, const Element& subset, std::size_t depth) {
        check_nesting(type.element(), depth);
        Shape shape{.all = {.entries = 1}};
        if (type.kind() == "Aggregate") {
            for (const Element& member : type["MemberList"].children()) {
                shape.all.add(of_value(library_.type(member, "typeRef"), {}, depth + 1).all);
            }
        } else if (type.kind() == "Array") {
            const Element dimensions = subset ? subset : type["DimensionList"];
            const Type element = library_.type(type.holder_of("arrayTypeRef"), "arrayTypeRef");
            shape.all.add(of_array(of_value(element, {}, depth + 1),
                                   fixed_count([&](Draft& draft) { return count_of(draft, dimensions, type); })));
        } else {
            Leaf leaf{.type = type};
            shape.is_plain = has_fixed_size(leaf);
            shape.all.labels = std::ssize(leaf.item.states);
        }
        return shape;
    }

    bool has_fixed_size(Leaf& leaf) {
        try {
            Draft nothing(library_);
            return !read_encoding(nothing, leaf) && !leaf.item.variable_size;
        } catch (const Unsupported&) {
            // With an encoding, its size comes from another value. Without one, the whole array is one null item.
            return !leaf.encoding.element();
        }
    }

    Library& library_;
    std::map<Element, Tally> tallies_;
    std::map<std::pair<Element, Element>, Shape> shapes_;
};

}  // namespace

void check_entry_count(std::int64_t entries, const Element& latest) {
    if (entries > most_entries) {
        throw ConfigError(latest.where(), "the containers unfold to over {} entries", most_entries);
    }
}

void take_census(Library& library, std::span<const Element> containers, std::span<const Element> commands) {
    Census census(library);
    Tally total;
    for (const bool are_commands : {false, true}) {
        for (const Element& packet : are_commands ? commands : containers) {
            try {
                total.add(are_commands ? census.of_command(packet) : census.of_container(packet, 0));
            } catch (const ConfigError&) {
                return;  // The unfolding reports this mistake, in its proper order, if it matters.
            }
            check_entry_count(total.entries, packet);
            if (total.labels > most_labels) {
                throw ConfigError(packet.where(), "the items have over {} labels in all", most_labels);
            }
        }
    }
}

}  // namespace groundgate::targets::xtce
