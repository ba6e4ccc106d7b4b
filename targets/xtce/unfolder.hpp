#pragma once

#include "targets/xtce/placer.hpp"
#include "targets/xtce/sizes.hpp"

namespace groundgate::targets::xtce {

/// Unfolds containers: expands their bases, inclusions, repeats and aggregates into the flat list of leaves of one
/// Layout. Entries are read in unfold_entries.cpp, and the values that they name in unfold_values.cpp.
class Unfolder {
public:
    struct Task {
        const CommandOutline* command = nullptr;  ///< Null for telemetry.
        Element whole;                            ///< As for a Namer.
        std::size_t record_depth = 0;
    };

    /// Has `fill` add to a new layout, twice if the names need that.
    static Layout unfold(Library& library, const Task& task, const std::function<void(Unfolder&)>& fill);

    /// `containers` are one container and its bases. `suffix` tells its repeats apart, and `depth` is 0 unless it is
    /// included in another.
    void add_containers(const std::vector<Element>& containers, const std::string& suffix, std::size_t depth);

private:
    using Origin = Placer::Origin;

    Unfolder(Layout& layout, Namer& namer, const Task& task)
        : layout_(layout), library_(layout.draft.library()), task_(task), placer_(layout, namer, is_command()) {}

    bool is_command() const { return task_.command != nullptr; }
    void count_entry(const Element& entry);

    void check_container(const Element& container, bool is_included, bool is_size_used);
    bool has_its_size(const Element& container, std::optional<std::int64_t> start, const Origin& origin) const;
    void add_inheritors(const Element& base, const Origin& origin, const std::string& suffix, std::size_t depth);
    std::vector<std::string> conditions_of(const std::vector<Element>& inheritors) const;
    /// Whatever `add` adds is present in a packet only if `code` is true. Empty code means always.
    void add_if(const Element& origin, const std::string& code, const std::function<void()>& add);
    void add_entry(const Element& entry, const Origin& origin, const std::string& suffix, std::size_t depth);
    std::optional<bool> settled_condition(const Element& entry);
    std::optional<Amount> repeats_of(const Element& entry);
    void add_content(const Element& entry, const std::optional<Amount>& repeats, const std::string& suffix,
                     std::size_t depth);
    void add_included(const Element& entry, const std::optional<Amount>& repeats, const std::string& suffix,
                      std::size_t depth);
    void add_indirect(const Element& entry, const std::string& suffix, std::size_t depth);
    Element argument_of(const Element& entry) const;

    void add_fixed_value(const Element& entry);
    Leaf seed_of(const Element& owner, const std::string& suffix) const;
    void add_value(Leaf leaf, const Element& dimensions, std::size_t depth);
    void add_array(const Leaf& element, const Amount& count, const Element& subset, const Element& inner_dimensions,
                   std::size_t depth);
    std::int64_t start_of(const Element& subset, bool has_names);
    /// `fill` adds one of them. Throws Unsupported.
    void add_records(Leaf array, const Amount& count, const std::function<void(Unfolder&)>& fill);

    Layout& layout_;
    Library& library_;
    Task task_;
    Placer placer_;
    std::vector<Element> open_;  ///< The containers whose entries are being read.
};

}  // namespace groundgate::targets::xtce
