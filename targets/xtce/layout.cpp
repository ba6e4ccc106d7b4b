#include "targets/xtce/layout.hpp"

#include <algorithm>
#include <utility>

#include "accessors/text.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/encodings.hpp"

namespace groundgate::targets::xtce {
namespace {

constexpr std::size_t most_items = 100'000;
constexpr auto most_bits = static_cast<std::int64_t>(accessors::max_packet_bytes) * 8;

/// Short names, where they are enough. That shows only once a container has been unfolded, so it may take a second go.
class Namer {
public:
    std::string name_for(const Leaf& leaf) {
        const bool is_fixed = leaf.owner.tag() == "FixedValueEntry";
        const std::string own =
            is_fixed && !leaf.owner.attribute("name") ? "FIXED" : Library::name_of(leaf.owner, false);
        const bool is_shared = owners_[own].size() > 1;
        owners_[own].insert(leaf.owner);
        const std::string name =
            (is_shared && leaf.owner.tag() == "Parameter" ? Library::name_of(leaf.owner, true) : own) + leaf.path;
        // Of a parameter that comes more than once, the last instance is its value.
        const Key key{is_fixed ? Element() : leaf.owner, own + leaf.path};
        const int instance = ++seen_[key];
        needs_second_go = needs_second_go || instance > 1 || owners_[own].size() > 1;
        return instance < totals_[key] || (is_fixed && is_shared) ? fmt::format("{}.{}", name, instance) : name;
    }

    void start_again() { totals_ = std::exchange(seen_, {}); }

    bool needs_second_go = false;

private:
    using Key = std::pair<Element, std::string>;
    std::map<std::string, std::set<Element>> owners_;
    std::map<Key, int> seen_;
    std::map<Key, int> totals_;
};

class Unfolder {
public:
    Unfolder(Library& library, const std::map<std::string, Element>* arguments, Namer& namer)
        : layout{Draft(library)}, library_(library), namer_(namer), is_command_(arguments != nullptr) {
        if (is_command_) {
            layout.draft.arguments = *arguments;
        }
    }

    /// `suffix` tells the repeats of a container apart.
    void add_container(const Element& container, const std::string& suffix, std::size_t depth) {
        const Origin origin{.cursor = cursor_, .moves_before = moves_, .is_whole_packet = depth == 0};
        for (const Element& link : lineage_of(library_, container)) {
            for (const Element& other : {link.stranger({"EntryList", "BaseContainer"}),
                                         depth > 0 ? link["BaseContainer"]["RestrictionCriteria"] : Element()}) {
                if (other) {
                    note(Unsupported(
                             other,
                             fmt::format("{}{}", other.tag(),
                                         other.tag() == "RestrictionCriteria" ? " of an included container" : "")),
                         "it is not checked");
                }
            }
            // A base may end in a trailer, and what is derived from it goes before that.
            if (depth == 0 && std::exchange(counts_from_end_, false)) {
                cursor_ = before_trailer_;
            }
            for (const Element& entry : link["EntryList"].children()) {
                add_entry(entry, origin, suffix, depth);
            }
        }
    }

    Layout layout;

private:
    struct Origin {
        std::optional<std::int64_t> cursor;
        int moves_before;
        bool is_whole_packet;
    };

    void note(const Unsupported& reason, std::string_view consequence) {
        library_.report(reason, is_command_ ? "the commands that have it are refused" : consequence);
        if (!layout.first_problem) {
            layout.first_problem = reason;
        }
    }

    void lose_place(const Unsupported& reason) {
        note(reason, "it and what follows it are null");
        cursor_.reset();
        layout.has_known_end = false;
    }

    static void check_nesting(const Element& element, std::size_t depth) {
        if (depth >= Library::max_nesting) {
            throw ConfigError(element.where(), "this holds itself, or nests over {} deep", Library::max_nesting);
        }
    }

    void add_entry(const Element& entry, const Origin& origin, const std::string& suffix, std::size_t depth) {
        check_nesting(entry, depth);
        library_.count_entry(entry);
        const std::string outer_condition = condition_;
        Amount repeats{.fixed = 1};
        try {
            allow_only(entry, {"LocationInContainerInBits", "RepeatEntry", "IncludeCondition", "DimensionList"});
            locate(entry["LocationInContainerInBits"], origin);
            if (const Element criteria = entry["IncludeCondition"]) {
                condition_ += (condition_.empty() ? "" : " && ") + code_of_all(layout.draft, criteria);
            }
            if (const Element repeat = entry["RepeatEntry"]) {
                repeats = repeats_of(repeat, entry);
            }
        } catch (const Unsupported& reason) {
            lose_place(reason);
        }
        add_content(entry, entry["RepeatEntry"] ? std::optional(repeats) : std::nullopt, suffix, depth);
        if (end_gap_) {
            end_gap_.reset();
            lose_place(Unsupported(entry, "containerEnd for an entry with no value"));
        }
        condition_ = outer_condition;
    }

    Amount repeats_of(const Element& repeat, const Element& entry) const {
        const Amount gap = repeat["Offset"] ? amount_of(layout.draft, repeat["Offset"]) : Amount{};
        Amount count = amount_of(layout.draft, repeat.required("Count"));
        if (gap.length || gap.fixed != 0 || (count.length && entry.tag() == "ContainerRefEntry")) {
            throw Unsupported(repeat, "a RepeatEntry with an Offset, or of a container by a dynamic count");
        }
        return count;
    }

    void locate(const Element& location, const Origin& origin) {
        if (!location) {
            return;
        }
        const Amount offset = amount_of(layout.draft, location);
        const std::string from = location.attribute("referenceLocation").value_or("previousEntry");
        const bool is_from_start = from == "containerStart" && offset.fixed >= 0 &&
                                   (origin.moves_before == 0 || origin.moves_before == moves_);
        if (offset.length || (from != "previousEntry" && !is_from_start &&
                              (from != "containerEnd" || !origin.is_whole_packet || offset.fixed < 0))) {
            throw Unsupported(location, offset.length ? "a dynamic location" : fmt::format("this use of {}", from));
        }
        if (from == "containerEnd") {
            end_gap_ = offset.fixed;
            return;
        }
        const std::optional<std::int64_t> base = is_from_start ? origin.cursor : cursor_;
        if (base && *base >= 0 && *base + offset.fixed < 0) {
            throw Unsupported(location, "a location before the packet");
        }
        is_anchored_ = is_anchored_ || (is_from_start && origin.moves_before == 0);
        cursor_ = base ? std::optional(*base + offset.fixed) : std::nullopt;
    }

    void add_content(const Element& entry, const std::optional<Amount>& repeats, const std::string& suffix,
                     std::size_t depth) {
        const std::string_view tag = entry.tag();
        if (tag == "ContainerRefEntry") {
            const Element container = library_.follow(entry, "containerRef", Shelf::container);
            for (std::int64_t index = 0; index < (repeats ? repeats->fixed : 1); ++index) {
                library_.count_entry(entry);
                add_container(container, repeats ? fmt::format("{}[{}]", suffix, index) : suffix, depth + 1);
            }
        } else if (tag == "FixedValueEntry" && !repeats) {
            add_fixed_value(entry);
        } else if (tag == "ParameterRefEntry" || tag == "ArrayParameterRefEntry" ||
                   (is_command_ && tag.ends_with("ArgumentRefEntry"))) {
            const bool is_argument = tag.ends_with("ArgumentRefEntry");
            const Element owner =
                is_argument ? argument_of(entry) : library_.follow(entry, "parameterRef", Shelf::parameter);
            const Leaf seed{.item = Item{.where = owner.where(), .description = owner.description()},
                            .owner = owner,
                            .path = suffix,
                            .type = library_.type(owner, is_argument ? "argumentTypeRef" : "parameterTypeRef"),
                            .initial_value = owner.attribute("initialValue")};
            repeats ? add_array(seed, *repeats, entry["DimensionList"], depth)
                    : add_value(seed, entry["DimensionList"], depth);
        } else {
            lose_place(Unsupported(entry));
        }
    }

    Element argument_of(const Element& entry) const {
        const std::string name =
            entry.required_attribute(entry.attribute("parameterRef") ? "parameterRef" : "argumentRef");
        const auto found = layout.draft.arguments.find(name);
        if (found == layout.draft.arguments.end()) {
            throw ConfigError(entry.where(), "the command has no argument '{}'", name);
        }
        return found->second;
    }

    void add_fixed_value(const Element& entry) {
        const std::string digits = entry.required_attribute("binaryValue");
        const auto bytes = accessors::from_hex_literal(accessors::has_hex_prefix(digits) ? digits : "0x" + digits);
        const std::int64_t bits = entry.integer("sizeInBits", bytes ? static_cast<std::int64_t>(bytes->size()) * 8 : 0);
        if (!bytes || bits < 1 || bits > most_bits) {
            throw ConfigError(entry.where(),
                              "a FixedValueEntry needs a binaryValue in hexadecimal and a positive size");
        }
        const auto size = static_cast<std::size_t>((bits + 7) / 8);
        Bytes content = (Bytes(size, '\0') + *bytes).substr(bytes->size());
        content[0] = static_cast<char>(content[0] & 0xFF >> (-bits & 7));
        Integer number = 0;
        for (const char byte : content.substr(0, 8)) {
            number = number << 8 | static_cast<std::uint8_t>(byte);
        }
        Leaf leaf{.item = {.where = entry.where(),
                           .field = {.bit_size = bits,
                                     .type = bits <= 64 ? DataType::unsigned_int : DataType::block,
                                     .coding = accessors::Coding::packed}},
                  .owner = entry};
        leaf.item.default_value = bits <= 64 ? Value(number) : Value(Blob{content});
        place(std::move(leaf), true);
    }

    void add_value(Leaf leaf, const Element& dimensions, std::size_t depth) {
        const Type type = *leaf.type;
        check_nesting(type.element(), depth);
        library_.count_entry(type.element());
        leaf.initial_value =
            leaf.initial_value ? leaf.initial_value : type.holder_of("initialValue").attribute("initialValue");
        if (type.kind() == "Aggregate") {
            for (const Element& member : type["MemberList"].children()) {
                Leaf part = leaf;
                part.path += "." + Library::name_of(member, false);
                part.type = library_.type(member, "typeRef");
                part.initial_value = leaf.initial_value ? std::nullopt : member.attribute("initialValue");
                part.item.description = member.description().empty() ? part.item.description : member.description();
                add_value(std::move(part), {}, depth + 1);
            }
            return;
        }
        try {
            if (type.kind() == "Array") {
                const Amount count = count_of(dimensions ? dimensions : type["DimensionList"], type);
                leaf.type = library_.type(type.holder_of("arrayTypeRef"), "arrayTypeRef");
                add_array(leaf, count, {}, depth + 1);
                return;
            }
            const std::optional<Unsupported> problem = read_encoding(layout.draft, leaf);
            if (problem) {
                note(*problem, "its value is null");
            }
            place(std::move(leaf), !problem);
        } catch (const Unsupported& reason) {
            lose_place(reason);
            place(std::move(leaf), false);
        }
    }

    /// Several dimensions are read as one, in the order of their bits.
    Amount count_of(const Element& dimensions, const Type& type) const {
        if (dimensions.children().empty()) {
            throw Unsupported(type.element(), "an array without dimensions");
        }
        Amount total{.fixed = 1};
        for (const Element& dimension : dimensions.children()) {
            const bool is_size = dimension.tag() == "Size";
            const Amount first =
                is_size ? Amount{.fixed = 1} : amount_of(layout.draft, dimension.required("StartingIndex"));
            Amount count = amount_of(layout.draft, is_size ? dimension : dimension.required("EndingIndex"));
            count.fixed += 1 - first.fixed;
            if (first.length || (count.length && dimensions.children().size() > 1) ||
                std::abs(total.fixed * count.fixed) > most_bits || (!count.length && count.fixed < 0)) {
                throw Unsupported(dimension, "this Dimension");
            }
            total = {.fixed = total.fixed * count.fixed, .length = count.length, .per_count = count.per_count};
        }
        return total;
    }

    /// One item if the elements are plain values of one size. Otherwise each is unfolded by itself.
    void add_array(const Leaf& element, const Amount& count, const Element& inner_dimensions, std::size_t depth) {
        Leaf leaf = element;
        try {
            const bool is_plain = leaf.type->kind() != "Aggregate" && leaf.type->kind() != "Array" &&
                                  !read_encoding(layout.draft, leaf) && !leaf.item.variable_size;
            const std::int64_t bits = leaf.item.field.bit_size;
            if (count.length &&
                (!is_plain || bits * count.per_count > most_bits || std::abs(bits * count.fixed) > most_bits)) {
                throw Unsupported(leaf.type->element(), "a dynamic count of anything but plain values");
            }
            if (is_plain && (count.length || count.fixed > 0)) {
                leaf.item.field.array_bits = count.length ? 0 : bits * count.fixed;
                leaf.item.variable_size =
                    count.length
                        ? std::optional(VariableSize{*count.length, bits * count.per_count, bits * count.fixed})
                        : std::nullopt;
                place(std::move(leaf), true);
                return;
            }
        } catch (const Unsupported& reason) {
            lose_place(reason);
            place(element, false);
            return;
        }
        for (std::int64_t index = 0; index < count.fixed; ++index) {
            leaf = element;
            leaf.path += fmt::format("[{}]", index);
            leaf.initial_value.reset();
            add_value(std::move(leaf), inner_dimensions, depth + 1);
        }
    }

    void place(Leaf leaf, bool is_readable) {
        Item& item = leaf.item;
        Field& field = item.field;
        if (layout.draft.leaves().size() == most_items ||
            std::abs(cursor_.value_or(0)) + field.total_bits() > most_bits) {
            throw ConfigError(item.where, "a packet has at most {} items and {} bytes", most_items,
                              accessors::max_packet_bytes);
        }
        item.name = namer_.name_for(leaf);
        if (const auto gap = std::exchange(end_gap_, std::nullopt)) {
            const bool is_simple = field.total_bits() > 0 && leaf.path.empty();
            before_trailer_ = counts_from_end_ ? before_trailer_ : cursor_;
            cursor_ = -*gap - field.total_bits();
            counts_from_end_ = true;
            if (*gap >= field.total_bits()) {
                library_.report(Unsupported(leaf.owner, "containerEnd as the distance to an entry's start"),
                                "it is taken to its end, as the standard has it");
            }
            if (!is_simple) {
                lose_place(Unsupported(leaf.owner, "containerEnd for anything but one value of fixed size"));
            }
        } else if (counts_from_end_ && !is_anchored_ && cursor_ &&
                   (item.variable_size || *cursor_ + field.total_bits() > 0)) {
            lose_place(Unsupported(leaf.owner, "an entry beyond the container's end"));
        }
        counts_from_end_ = counts_from_end_ && !is_anchored_;
        if (cursor_) {
            field.bit_offset = *cursor_;
            *cursor_ += field.total_bits();
            set_dynamics(leaf);
        }
        if (!cursor_ || !is_readable) {
            make_unreadable(leaf);
        }
        layout.draft.add(std::move(leaf));
    }

    void set_dynamics(Leaf& leaf) {
        Item& item = leaf.item;
        item.is_anchored = std::exchange(is_anchored_, false) && moves_ > 0;
        if (!condition_.empty()) {
            item.presence = {.condition = compile(leaf.owner, condition_), .bits = *cursor_ - last_end_};
        }
        if (is_command_ && (item.is_anchored || item.presence)) {
            note(Unsupported(leaf.owner, "in a command, IncludeCondition or a location after a dynamic size"), "");
        }
        last_end_ = counts_from_end_ ? last_end_ : *cursor_;
        moves_ += item.presence || item.variable_size ? 1 : 0;
        leaf.has_fixed_place = moves_ == 0;
    }

    /// Where it has a place, hidden bits keep that, since the items after it may depend on them.
    void make_unreadable(Leaf& leaf) {
        if (cursor_) {
            Leaf filler{.item = leaf.item};
            filler.item.name += ".BITS";
            filler.item.field = {.bit_offset = leaf.item.field.bit_offset,
                                 .bit_size = leaf.item.field.total_bits(),
                                 .type = DataType::block,
                                 .coding = accessors::Coding::packed};
            filler.item.hidden = true;
            layout.draft.add(std::move(filler));
        }
        leaf.item = {.name = leaf.item.name,
                     .where = leaf.item.where,
                     .field = {.type = DataType::derived},
                     .read_conversion = std::make_shared<UnsupportedConversion>("XTCE"),
                     .description = leaf.item.description};
    }

    Library& library_;
    Namer& namer_;
    bool is_command_;
    /// Where the next leaf starts if every condition holds and every dynamic size is 0. Nothing once that is lost.
    std::optional<std::int64_t> cursor_ = 0;
    std::int64_t last_end_ = 0;
    int moves_ = 0;  ///< The leaves so far that can move those after them.
    bool is_anchored_ = false;
    bool counts_from_end_ = false;
    std::optional<std::int64_t> before_trailer_;
    std::optional<std::int64_t> end_gap_;  ///< From the end of the next leaf to that of the packet.
    std::string condition_;
};

}  // namespace

std::vector<Element> lineage_of(const Library& library, const Element& container) {
    std::vector<Element> lineage{container};
    while (const Element base = lineage.front()["BaseContainer"]) {
        if (lineage.size() == Library::max_nesting) {
            throw ConfigError(container.where(), "this container is its own base, or has over {} bases",
                              Library::max_nesting);
        }
        lineage.insert(lineage.begin(), library.follow(base, "containerRef", Shelf::container));
    }
    return lineage;
}

Layout lay_out(Library& library, const Element& container, const std::map<std::string, Element>* arguments) {
    Namer namer;
    const auto unfold = [&] {
        Unfolder unfolder(library, arguments, namer);
        try {
            unfolder.add_container(container, "", 0);
        } catch (const Unsupported& reason) {
            throw ConfigError(reason.where, "{} is not supported", reason.what());
        }
        namer.start_again();
        return std::move(unfolder.layout);
    };
    Layout first = unfold();
    return namer.needs_second_go ? unfold() : std::move(first);
}

}  // namespace groundgate::targets::xtce
