#include <algorithm>

#include "accessors/text.hpp"
#include "targets/xtce/encodings.hpp"
#include "targets/xtce/unfolder.hpp"

namespace groundgate::targets::xtce {
namespace {

constexpr std::int64_t most_bits = Placer::most_bits;

/// The outermost `initialValue` wins: an aggregate's overrides those of its members.
void take_initial_value(Leaf& leaf, const Element& holder) {
    if (!leaf.initial_value) {
        leaf.initial_value = holder.has("initialValue") ? holder : Element();
        leaf.initial_value_depth = leaf.path.size();
    }
}

}  // namespace

void Unfolder::add_fixed_value(const Element& entry) {
    const std::string digits = entry.required_attribute("binaryValue");
    const auto bytes = accessors::from_hex_literal(accessors::has_hex_prefix(digits) ? digits : "0x" + digits);
    const std::int64_t bits = entry.integer("sizeInBits", bytes ? static_cast<std::int64_t>(bytes->size()) * 8 : 0);
    if (!bytes || bits < 1 || bits > most_bits) {
        throw ConfigError(entry.where(), "a FixedValueEntry needs a binaryValue in hexadecimal and a positive size");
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
    placer_.place(std::move(leaf), true);
}

Leaf Unfolder::seed_of(const Element& owner, const std::string& suffix) const {
    return {.item = Item{.where = owner.where(), .description = owner.description()},
            .owner = owner,
            .path = suffix,
            .repeat = suffix,
            .type = library_.type(owner, owner.tag() == "Argument" ? "argumentTypeRef" : "parameterTypeRef"),
            .initial_value = owner.has("initialValue") ? owner : Element(),
            .initial_value_depth = suffix.size()};
}

void Unfolder::add_value(Leaf leaf, const Element& dimensions, std::size_t depth) {
    const Type type = *leaf.type;
    check_nesting(type.element(), depth);
    count_entry(type.element());
    take_initial_value(leaf, type.holder_of("initialValue"));
    if (type.kind() == "Aggregate") {
        for (const Element& member : type["MemberList"].children()) {
            Leaf part = leaf;
            part.path += "." + Library::name_of(member);
            part.type = library_.type(member, "typeRef");
            take_initial_value(part, member);
            part.item.description = member.description().empty() ? part.item.description : member.description();
            add_value(std::move(part), {}, depth + 1);
        }
        return;
    }
    layout_.draft.subject = {leaf.owner, leaf.path.substr(leaf.repeat.size())};
    std::optional<Unsupported> problem;
    try {
        if (type.kind() == "Array") {
            const Amount count = count_of(layout_.draft, dimensions ? dimensions : type["DimensionList"], type);
            leaf.type = library_.type(type.holder_of("arrayTypeRef"), "arrayTypeRef");
            add_array(leaf, count, dimensions, {}, depth + 1);
            return;
        }
        problem = read_encoding(layout_.draft, leaf);
        if (problem) {
            placer_.note(*problem, "its value is null");
        }
    } catch (const Unsupported& reason) {
        placer_.lose_place(reason);
    }
    placer_.place(std::move(leaf), !problem);
}

/// The index of the first element of a subset, where its elements can have their own indices for names.
std::int64_t Unfolder::start_of(const Element& subset, bool has_names) {
    for (const Element& dimension : subset.children()) {
        const Element start = dimension["StartingIndex"];
        if (const std::int64_t index = start ? amount_of(layout_.draft, start).fixed : 0; index != 0) {
            if (has_names && subset.children().size() == 1) {
                return index;
            }
            placer_.note(Unsupported(start, "the StartingIndex of this subset"), "its elements are counted from 0");
        }
    }
    return 0;
}

/// One item if the elements are plain values of one size, or if their count varies. Otherwise each is unfolded by
/// itself.
void Unfolder::add_array(const Leaf& element, const Amount& count, const Element& subset,
                         const Element& inner_dimensions, std::size_t depth) {
    Leaf leaf = element;
    try {
        const bool is_plain = leaf.type->kind() != "Aggregate" && leaf.type->kind() != "Array" &&
                              !read_encoding(layout_.draft, leaf) && !leaf.item.variable_size;
        const std::int64_t bits = leaf.item.field.bit_size;
        if (count.length && !is_plain) {
            const Leaf seed{.item = element.item, .owner = element.owner, .type = element.type};
            add_records(element, count, [&](Unfolder& record) { record.add_value(seed, inner_dimensions, depth + 1); });
            return;
        }
        if (count.length && (bits * count.per_count > most_bits || std::abs(bits * count.fixed) > most_bits)) {
            throw Unsupported(leaf.type->element(), "so large a dynamic count");
        }
        if (is_plain && (count.length || count.fixed > 0)) {
            leaf.item.field.array_bits = count.length ? 0 : bits * count.fixed;
            leaf.item.variable_size =
                count.length ? std::optional(VariableSize{*count.length, bits * count.per_count, bits * count.fixed})
                             : std::nullopt;
            start_of(subset, false);
            placer_.place(std::move(leaf), true);
            return;
        }
    } catch (const Unsupported& reason) {
        placer_.lose_place(reason);
        placer_.place(element, false);
        return;
    }
    const std::int64_t start = start_of(subset, true);
    for (std::int64_t index = 0; index < count.fixed; ++index) {
        leaf = element;
        leaf.path += fmt::format("[{}]", start + index);
        add_value(std::move(leaf), inner_dimensions, depth + 1);
    }
}

void Unfolder::add_records(Leaf array, const Amount& count, const std::function<void(Unfolder&)>& fill) {
    constexpr std::size_t deepest = 8;
    if (task_.record_depth == deepest) {
        throw Unsupported(array.owner, fmt::format("nesting over {} arrays of dynamic count", deepest));
    }
    std::int64_t bits = 0;
    const Task task{.command = task_.command, .whole = array.owner, .record_depth = task_.record_depth + 1};
    array.record = std::make_shared<Layout>(unfold(library_, task, [&](Unfolder& record) {
        fill(record);
        bits = record.placer_.cursor().value_or(0);
    }));
    const Layout& record = *array.record;
    const bool is_rigid = std::ranges::all_of(record.draft.leaves(), &Leaf::has_fixed_place);
    if (record.first_problem && (is_command() || !record.has_known_end)) {
        throw Unsupported(*record.first_problem);
    }
    if (placer_.cursor().value_or(0) % 8 != 0 || (is_rigid && (bits % 8 != 0 || bits <= 0))) {
        throw Unsupported(array.owner, "a dynamic count of elements that are neither plain values nor whole bytes");
    }
    array.item.field = {.type = DataType::array, .coding = accessors::Coding::packed};
    array.item.variable_size = VariableSize{count.length.value_or(ItemInput()), count.per_count, count.fixed};
    placer_.place(std::move(array), true);
}

}  // namespace groundgate::targets::xtce
