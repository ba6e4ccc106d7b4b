#include "targets/xtce/sizes.hpp"

#include <cmath>

#include "accessors/text.hpp"
#include "targets/conversions/time_codes.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/yamcs_algorithms.hpp"

namespace groundgate::targets::xtce {
namespace {

ItemInput length_from(Draft& draft, const Element& reference) {
    const std::vector<const Leaf*> alternatives = draft.from_end().alternatives(reference);
    const Leaf& newest = *alternatives.front();
    const bool is_calibrated = reference.flag("useCalibratedValue", true);
    if (alternatives.size() == 1) {
        return {.name = newest.item.name, .converted = is_calibrated};
    }
    return draft.add_computed(reference, reading_of(alternatives, !is_calibrated || !has_calibrator(newest)));
}

ItemInput looked_up(Draft& draft, const Element& list) {
    if (!draft.arguments.empty()) {
        throw Unsupported(list, "a DiscreteLookupList in a command");
    }
    std::string code;
    for (const Element& lookup : list.children()) {
        code += fmt::format("return {} if {}\n", lookup.integer("value", 0), code_of_all(draft.from_end(), lookup));
    }
    return draft.add_computed(
        list, code + (list.has("defaultValue") ? std::to_string(list.integer("defaultValue", 0)) : "nil"));
}

/// The schema demands a DynamicValue even where there is no length, so Yamcs has this name for none.
bool is_placeholder(const Element& dynamic) {
    return dynamic["ParameterInstanceRef"].attribute("parameterRef") == "_yamcs_ignore" ||
           dynamic["ArgumentInstanceRef"].attribute("argumentRef") == "_yamcs_ignore";
}

bool states_size(const Element& holder) {
    return holder["Fixed"] || holder["FixedValue"] || holder["DiscreteLookupList"] ||
           (holder["DynamicValue"] && !is_placeholder(holder["DynamicValue"]));
}

/// For an open size, Yamcs writes -1. COSMOS writes 0, or minus the bits that are left at the end.
void set_size(Draft& draft, Item& item, const Element& holder) {
    const Amount bits = amount_of(draft, holder["Fixed"] ? holder["Fixed"] : holder);
    if (bits.length) {
        item.variable_size = {.length = *bits.length, .bits_per_count = bits.per_count, .bit_offset = bits.fixed};
    } else if (bits.fixed > 0) {
        item.field.bit_size = bits.fixed;
    } else if (bits.fixed == -1 || bits.fixed % 8 == 0) {
        item.variable_size = VariableSize{.bit_offset = bits.fixed / 8 * 8, .extent = Extent::rest};
    } else {
        throw Unsupported(holder, "a negative size that is not whole bytes");
    }
}

void set_size_tag(Item& item, std::int64_t bits, const Element& origin) {
    if (bits % 8 != 0 || bits < 0 || bits > 32) {
        throw Unsupported(origin, "a size tag that is not 1 to 4 bytes");
    }
    item.field.size_tag_bytes = static_cast<std::uint8_t>(bits / 8);
}

}  // namespace

Amount amount_of(Draft& draft, const Element& holder) {
    allow_only(holder, {"FixedValue", "DynamicValue", "DiscreteLookupList", "TerminationChar", "LeadingSize"});
    if (const Element list = holder["DiscreteLookupList"]) {
        return {.length = looked_up(draft, list)};
    }
    const Element dynamic = holder["DynamicValue"];
    if (!dynamic) {
        return {.fixed = (holder["FixedValue"] ? holder["FixedValue"] : holder).integer()};
    }
    const Element reference =
        dynamic["ArgumentInstanceRef"] ? dynamic["ArgumentInstanceRef"] : dynamic.required("ParameterInstanceRef");
    const Leaf& length = draft.from_end().get(reference);
    const double slope = dynamic["LinearAdjustment"].real("slope", 1);
    const double intercept = dynamic["LinearAdjustment"].real("intercept", 0);
    constexpr double largest = 1 << 24;
    if (!length.item.field.is_number() || slope < 1 || slope > largest || std::abs(intercept) > largest ||
        slope != std::floor(slope) || intercept != std::floor(intercept)) {
        throw Unsupported(dynamic, "a size that is not a whole, positive multiple of a number");
    }
    return {
        .fixed = std::llround(intercept), .length = length_from(draft, reference), .per_count = std::llround(slope)};
}

Amount count_of(Draft& draft, const Element& dimensions, const Type& type) {
    if (dimensions.children().empty()) {
        throw Unsupported(type.element(), "an array without dimensions");
    }
    Amount total{.fixed = 1};
    for (const Element& dimension : dimensions.children()) {
        const bool is_size = dimension.tag() == "Size";
        const Amount first = is_size ? Amount{.fixed = 1} : amount_of(draft, dimension.required("StartingIndex"));
        Amount count = amount_of(draft, is_size ? dimension : dimension.required("EndingIndex"));
        count.fixed += 1 - first.fixed;
        if (first.length || (count.length && dimensions.children().size() > 1) ||
            std::abs(total.fixed * count.fixed) > static_cast<std::int64_t>(accessors::max_packet_bytes) * 8 ||
            (!count.length && count.fixed < 0)) {
            throw Unsupported(dimension, "this Dimension");
        }
        total = {.fixed = total.fixed * count.fixed, .length = count.length, .per_count = count.per_count};
    }
    return total;
}

void read_string_size(Draft& draft, Leaf& leaf) {
    Item& item = leaf.item;
    const Element found = leaf.encoding.nearest({"Variable", "SizeInBits"});
    const Element size = found ? found : leaf.encoding.element().required("SizeInBits");
    allow_only(size, {"Fixed", "FixedValue", "DynamicValue", "DiscreteLookupList", "TerminationChar", "LeadingSize"});
    if (const Element tag = size["LeadingSize"]) {
        set_size_tag(item, tag.integer("sizeInBitsOfSizeTag", 16), tag);
    } else if (const Element terminator = size["TerminationChar"]) {
        const auto bytes = accessors::from_hex(
            std::string(2 - std::min<std::size_t>(terminator.text().size(), 2), '0') + terminator.text());
        if (!bytes || bytes->size() != 1) {
            throw Unsupported(terminator, "a terminator that is not one byte");
        }
        item.field.terminator = bytes->front();
    }
    const bool is_delimited = item.field.size_tag_bytes > 0 || item.field.terminator;
    if (states_size(size)) {
        set_size(draft, item, size);
    } else if (is_delimited || size["LeadingSize"] || size["DynamicValue"]) {
        item.variable_size = VariableSize{.extent = is_delimited ? Extent::delimited : Extent::rest};
    } else {
        throw Unsupported(size, "a string with nothing to tell its size");
    }
    if (!item.variable_size) {
        return;
    }
    item.variable_size->most_bits = size.integer("maxSizeInBits", 0);
    if (std::int64_t& most = item.variable_size->most_bits;
        most > 0 && draft.library().speaks(XtceDialect::yamcs) && !leaf.is_argument()) {
        // Yamcs counts a tag or a terminator, which the reader does not.
        most = std::max<std::int64_t>(
            most - 8 * std::int64_t{item.field.size_tag_bytes + (item.field.terminator ? 1 : 0)}, 1);
    }
    if (item.variable_size->extent == Extent::rest && draft.library().speaks(XtceDialect::cosmos)) {
        item.field.terminator.reset();  // COSMOS writes one into the file, but not into the packet.
    } else if (item.variable_size->extent == Extent::rest && is_delimited) {
        item.variable_size->extent = Extent::delimited;
    }
}

void read_binary_size(Draft& draft, Leaf& leaf) {
    Item& item = leaf.item;
    const YamcsAlgorithm algorithm(leaf);
    const Element size = leaf.encoding["SizeInBits"];
    if (algorithm.is("LeadingSizeBinary")) {
        set_size_tag(item, algorithm.number("", 16), algorithm.element);
        item.variable_size = VariableSize{.extent = item.field.size_tag_bytes > 0 ? Extent::delimited : Extent::rest};
    } else if (algorithm.is("TimeBinary") && algorithm.pfield().empty()) {
        item.variable_size = VariableSize{.extent = Extent::time_code};
    } else if (algorithm.is("TimeBinary")) {
        const Bytes pfield = algorithm.pfield();
        const std::optional<TimeCode> code = TimeCode::of(pfield);
        if (!code) {
            throw Unsupported(algorithm.element, "a P-field of neither CUC nor CDS");
        }
        item.field.bit_size =
            8 * static_cast<std::int64_t>(code->size() + (algorithm.writes_pfield() ? pfield.size() : 0));
    } else if (algorithm.is("RemainingBinary") || is_placeholder(size["DynamicValue"])) {
        item.variable_size = VariableSize{.extent = Extent::rest};
    } else {
        set_size(draft, item, size ? size : leaf.encoding.element().required("SizeInBits"));
    }
}

}  // namespace groundgate::targets::xtce
