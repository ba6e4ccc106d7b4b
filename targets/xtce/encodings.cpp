#include "targets/xtce/encodings.hpp"

#include <algorithm>
#include <utility>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/xtce/sizes.hpp"
#include "targets/xtce/yamcs_algorithms.hpp"

namespace groundgate::targets::xtce {
namespace {

using accessors::Coding;

/// An encoding adds to that of its base type, as long as they are of one kind.
Inherited find_encoding(const Type& type) {
    std::vector<Element> chain;
    for (const Element& link : type.chain()) {
        const Element own =
            Inherited({link, link["Encoding"]})
                .nearest({"IntegerDataEncoding", "FloatDataEncoding", "StringDataEncoding", "BinaryDataEncoding"});
        if (own && !chain.empty() && own.tag() != chain.front().tag()) {
            break;
        }
        if (own) {
            chain.push_back(own);
        }
    }
    if (chain.empty()) {
        throw Unsupported(type.element(), "a type without an encoding");
    }
    return Inherited(std::move(chain));
}

void read_integer_coding(Field& field, const Inherited& encoding) {
    const std::string name = encoding.attribute("encoding").value_or("unsigned");
    // Version 1.1 spells it Compliment.
    field.coding = name == "unsigned" || name == "signed" || name.starts_with("twosCompl") ? Coding::packed
                   : name == "signMagnitude"                                               ? Coding::sign_magnitude
                   : name.starts_with("onesCompl")                                         ? Coding::ones_complement
                   : name == "BCD"                                                         ? Coding::bcd
                   : name == "packedBCD"                                                   ? Coding::packed_bcd
                                                                                           : Coding::cosmos;
    field.type = name == "unsigned" || name.ends_with("BCD") ? DataType::unsigned_int : DataType::signed_int;
    if (field.coding == Coding::cosmos) {
        throw Unsupported(encoding.element(), "the encoding " + name);
    }
}

/// Before XTCE 1.2, the byte order is a ByteOrderList. COSMOS puts that in the type, beside the encoding.
ByteOrder byte_order_of(const Leaf& leaf) {
    const Element own_list = leaf.encoding["ByteOrderList"];
    std::vector<std::int64_t> significances;
    for (const Element& byte : (own_list ? own_list : (*leaf.type)["ByteOrderList"]).children()) {
        significances.push_back(byte.integer("byteSignificance", 0));
    }
    std::string name = leaf.encoding.attribute("byteOrder").value_or("");
    if (name.find_first_not_of("0123456789,") == std::string::npos) {
        std::ranges::replace(name, ',', ' ');
        for (const std::string& number : accessors::split_words(std::exchange(name, ""))) {
            significances.push_back(parse_number(number).integer());
        }
    }
    if (name == "leastSignificantByteFirst" || (significances.size() > 1 && std::ranges::is_sorted(significances))) {
        return ByteOrder::little_endian;
    }
    if ((!name.empty() && name != "mostSignificantByteFirst") ||
        !std::ranges::is_sorted(significances, std::greater())) {
        throw Unsupported(leaf.encoding.element(), "a mixed byte order");
    }
    return ByteOrder::big_endian;
}

/// Checks that the encoding suits the type. A binary encoding may hold a string or an unsigned number, and a string
/// encoding anything but a time.
void fit_field_to_kind(Leaf& leaf) {
    Field& field = leaf.item.field;
    const std::string_view kind = leaf.type->kind();
    const bool is_whole = kind == "Integer" || kind == "Enumerated" || kind == "Boolean";
    const YamcsAlgorithm algorithm(leaf);
    if (field.type == DataType::block &&
        (kind == "String" || (is_whole && !leaf.item.variable_size && field.bit_size <= 64))) {
        field.type = is_whole ? DataType::unsigned_int : DataType::string;
    } else if (field.type == DataType::string && kind == "Binary" && !field.terminator) {
        field.type = DataType::block;
    }
    const bool fits = algorithm.is("TimeBinary")      ? kind == "AbsoluteTime"
                      : field.is_number()             ? is_whole || kind == "Float" || kind.ends_with("Time")
                      : field.type == DataType::block ? kind == "Binary"
                                                      : is_whole || kind == "Float" || kind == "String";
    if (!fits) {
        throw Unsupported(leaf.type->element(),
                          fmt::format("{} with a {}", leaf.type->element().tag(), leaf.encoding.element().tag()));
    }
}

void read_representation(Library& library, Leaf& leaf) {
    const Element encoding = leaf.encoding.element();
    Field& field = leaf.item.field;
    for (const Element& link : leaf.encoding.chain()) {
        allow_only(link, {"SizeInBits", "Variable", "ByteOrderList", "DefaultCalibrator", "ContextCalibratorList",
                          "ErrorDetectCorrect", "FromBinaryTransformAlgorithm", "ToBinaryTransformAlgorithm"});
    }
    if (const YamcsAlgorithm algorithm(leaf); !algorithm.is_understood()) {
        throw Unsupported(algorithm.element);
    }
    const bool is_by_the_standard = !library.speaks(XtceDialect::yamcs) && !library.speaks(XtceDialect::cosmos);
    if (leaf.encoding.attribute("bitOrder") == "leastSignificantBitFirst" && is_by_the_standard) {
        library.note_disagreement(encoding, "bitOrder, which Yamcs never reads", "it is not passed over");
        throw Unsupported(encoding, "leastSignificantBitFirst");
    }
    const std::string name = leaf.encoding.attribute("encoding").value_or("");
    if (encoding.tag() == "IntegerDataEncoding") {
        read_integer_coding(field, leaf.encoding);
    } else if (!name.empty() && !name.starts_with("IEEE") && name != "UTF-8" && name != "US-ASCII" &&
               name != "ISO-8859-1" && name != "Windows-1252") {
        throw Unsupported(encoding, "the encoding " + name);
    }
    field.order = byte_order_of(leaf);
    fit_field_to_kind(leaf);
    // Which bits a little-endian number takes is judged once it has its place.
    Field in_any_order = field;
    in_any_order.order =
        field.is_number() && field.bit_size <= 64 && !is_by_the_standard ? ByteOrder::big_endian : field.order;
    if (const auto problem = layout_problem(in_any_order)) {
        throw Unsupported(encoding, fmt::format("this {} ({})", encoding.tag(), *problem));
    }
}

/// Puts labels in upper case, unless that would make two of them the same, as with mW and MW.
void capitalise(std::vector<State>& states) {
    std::map<std::string, std::set<std::string>> spellings;
    for (const State& state : states) {
        spellings[accessors::to_upper(state.name)].insert(state.name);
    }
    for (State& state : states) {
        if (std::string upper = accessors::to_upper(state.name); spellings[upper].size() == 1) {
            state.name = std::move(upper);
        }
    }
}

/// Appends the value to a label that several values share, since an operator must be able to name each.
void tell_labels_apart(std::vector<State>& states) {
    std::map<std::string, int> uses;
    for (const State& state : states) {
        ++uses[state.name];
    }
    for (State& state : states) {
        state.name += uses[state.name] > 1 ? "_" + accessors::plain_text(state.value) : "";
    }
}

}  // namespace

void read_states(Leaf& leaf) {
    const Type& type = *leaf.type;
    std::vector<State>& states = leaf.item.states;
    if (type.kind() == "Boolean") {
        for (const bool is_true : {false, true}) {
            const std::string label =
                type.attribute(is_true ? "oneStringValue" : "zeroStringValue").value_or(is_true ? "True" : "False");
            states.push_back(
                {.name = label,
                 .value = leaf.is_argument() && leaf.is_spelt_out() ? Value(label) : Value(is_true ? 1 : 0)});
        }
        if (leaf.item.field.bit_size > 1 && !leaf.is_argument()) {
            states.back().last_value = integer_range(DataType::unsigned_int, 64).highest;
        }
    }
    for (const Element& entry : type["EnumerationList"].children()) {
        entry.required_attribute("value");
        states.push_back({.name = entry.required_attribute("label"),
                          .value = entry.number("value"),
                          .last_value = entry.number("maxValue")});
    }
    capitalise(states);
    if (leaf.is_argument()) {
        tell_labels_apart(states);
    }
}

std::optional<Unsupported> read_encoding(Draft& draft, Leaf& leaf) {
    leaf.encoding = find_encoding(*leaf.type);
    const std::string_view tag = leaf.encoding.element().tag();
    Field& field = leaf.item.field;
    field.coding = Coding::packed;
    if (tag == "StringDataEncoding") {
        field.type = DataType::string;
        read_string_size(draft, leaf);
    } else if (tag == "BinaryDataEncoding") {
        field.type = DataType::block;
        read_binary_size(draft, leaf);
    } else {
        field.type = tag == "FloatDataEncoding" ? DataType::floating : DataType::unsigned_int;
        field.bit_size =
            leaf.encoding.holder_of("sizeInBits").integer("sizeInBits", field.type == DataType::floating ? 32 : 8);
        if (field.bit_size <= 0) {
            throw Unsupported(leaf.encoding.element(), "a size that is not positive");
        }
    }
    try {
        read_representation(draft.library(), leaf);
    } catch (const Unsupported& reason) {
        if (leaf.item.variable_size) {
            throw;
        }
        return reason;
    }
    read_states(leaf);
    return std::nullopt;
}

}  // namespace groundgate::targets::xtce
