#include "targets/xtce/argument_values.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "accessors/dates.hpp"
#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/xtce/calibrators.hpp"
#include "targets/xtce/characters.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/times.hpp"

namespace groundgate::targets::xtce {
namespace {

struct Bounds {
    Value lowest;
    Value highest;
};

/// The first value on the inner side of an exclusive bound that `field` can hold, so that rounding cannot cross it.
Value first_within(const Value& excluded, int inward, const Field& field) {
    if (const auto* whole = excluded.get_if<Integer>(); whole != nullptr && field.is_integer()) {
        return *whole + inward;
    }
    const double bound = excluded.to_double().value_or(0);
    if (field.type != DataType::floating || field.bit_size != 32 ||
        std::abs(bound) > std::numeric_limits<float>::max()) {
        return std::nextafter(bound, inward * HUGE_VAL);
    }
    const auto nearest = static_cast<float>(bound);
    return double{(nearest - bound) * inward > 0 ? nearest
                                                 : std::nextafter(nearest, static_cast<float>(inward) * HUGE_VALF)};
}

Bounds bounds_of(const Element& range, const Field& field) {
    const auto bound = [&](const char* inclusive, const char* exclusive, int inward) {
        const Value excluded = range.number(exclusive);
        return excluded.is_null() ? range.number(inclusive) : first_within(excluded, inward, field);
    };
    return {bound("minInclusive", "minExclusive", 1), bound("maxInclusive", "maxExclusive", -1)};
}

/// XTCE cannot limit the size of a binary argument, so Yamcs does that in ancillary data.
Bounds yamcs_lengths_of(const Type& type) {
    Bounds lengths;
    for (const Element& entry :
         type.kind() == "Binary" ? type["AncillaryDataSet"].children() : std::vector<Element>()) {
        const std::string text = entry.attribute("name") == "Yamcs" ? entry.text() : "";
        if (text.starts_with("minLength=") || text.starts_with("maxLength=")) {
            (text.starts_with("min") ? lengths.lowest : lengths.highest) =
                parse_number(text.substr(text.find('=') + 1));
        }
    }
    return lengths;
}

std::string code_within(const std::vector<Bounds>& ranges, std::string_view subject) {
    std::vector<std::string> tests;
    tests.reserve(ranges.size());
    for (const auto& [lowest, highest] : ranges) {
        tests.push_back(fmt::format("{}.between?({}, {})", subject, literal_of(lowest.is_null() ? -HUGE_VAL : lowest),
                                    literal_of(highest.is_null() ? HUGE_VAL : highest)));
    }
    return accessors::join(tests, " || ");
}

}  // namespace

void read_conversion_and_ranges(const Draft& draft, Leaf& leaf) {
    const Type& type = *leaf.type;
    Item& item = leaf.item;
    const Element set = type.nearest({"ValidRangeSet", "ValidRange"});
    item.write_conversion = set ? nullptr : time_conversion_of(draft.library(), leaf);
    if (item.write_conversion) {
        return;
    }
    std::string code = write_code_of(draft, leaf);
    const bool is_of_raw =
        !code.empty() && !(set.flag("validRangeAppliesToCalibrated", true) &&
                           type.holder_of("validRangeAppliesToCalibrated").flag("validRangeAppliesToCalibrated", true));
    const Field calibrated{.bit_size = 64, .type = DataType::floating};
    std::vector<Bounds> ranges;
    for (const Element& range : set.tag() == "ValidRange" ? std::vector{set} : set.children()) {
        ranges.push_back(bounds_of(range, code.empty() || is_of_raw ? item.field : calibrated));
    }
    if (ranges.size() == 1 && !is_of_raw && !item.field.array_bits) {
        item.minimum = ranges.front().lowest;
        item.maximum = ranges.front().highest;
    } else if (!ranges.empty()) {
        code = fmt::format("raw = ({})\nraw if {}", code.empty() ? "value" : code,
                           code_within(ranges, is_of_raw ? "raw" : "value"));
    } else if (const Element size = type["SizeRangeInCharacters"]) {
        code = "value if " + code_within({bounds_of(size, Field{})}, "value.to_s.size");
    } else if (const Bounds bytes = yamcs_lengths_of(type); !bytes.lowest.is_null() || !bytes.highest.is_null()) {
        code = fmt::format(R"({} ? value : raise("that is too few or too many bytes"))",
                           code_within({bytes}, "value.bytesize"));
    }
    if (leaf.is_spelt_out() && item.minimum.is_null() && item.states.empty()) {
        item.minimum = std::numeric_limits<double>::lowest();  // So that it is known to take a number.
    }
    if (is_one_byte_text(leaf)) {
        code = "return nil unless value.to_s.bytes.all? { |byte| byte < 128 }\n" + (code.empty() ? "value" : code);
    }
    if (code.empty() && item.field.is_integer() && !item.field.array_bits) {
        const accessors::IntegerRange range = integer_range(item.field.type, item.field.bit_size);
        item.minimum = item.minimum.is_null() ? range.lowest : item.minimum;
        item.maximum = item.maximum.is_null() ? range.highest : item.maximum;
    }
    item.write_conversion = code.empty() ? nullptr : compile(leaf.encoding.element(), code);
}

GivenText::GivenText(std::string text)
    : text_(std::move(text)), json_(accessors::parse_json(text_).value_or(Value())) {}

void GivenText::add_parts(const std::string& path, const Value& whole) {
    parts_.emplace(path, &whole);
    for (const auto& [key, member] : whole.members()) {
        add_parts(fmt::format("{}.{}", path, accessors::to_upper(key)), member);
    }
    for (std::size_t index = 0; index < whole.elements().size(); ++index) {
        add_parts(fmt::format("{}[{}]", path, index), whole.elements()[index]);
    }
}

Value GivenText::value_for(const Leaf& leaf, std::string_view path, const Element& origin) {
    Value value;
    if (path.empty()) {
        value = leaf.item.field.array_bits || leaf.record ? json_ : Value(text_);
    } else {
        if (parts_.empty()) {
            add_parts("", json_);
        }
        const auto found = parts_.find(path);
        value = found != parts_.end() ? *found->second : Value();
    }
    if (leaf.record && value.get_if<Array>() != nullptr) {
        return value;
    }
    const auto convert = [&](const Value& part) {
        Value result = part.is_null() || leaf.record ? Value() : value_from_text(leaf, plain_text(part));
        if (result.is_null() && leaf.type->kind().ends_with("Time")) {
            const std::string_view word = accessors::trim(part.text());
            result = leaf.type->kind() == "RelativeTime" ? seconds_of_duration(word)
                     : accessors::parse_date(word)       ? Value(word)
                                                         : Value();
        }
        if (result.is_null() ||
            (leaf.item.field.is_integer() && !leaf.item.write_conversion && result.get_if<Integer>() == nullptr)) {
            throw Unsupported(origin,
                              fmt::format("the value '{}' for {}", accessors::printable(text_), leaf.item.name));
        }
        return result;
    };
    if (!leaf.item.field.array_bits || value.get_if<Array>() == nullptr) {
        return convert(leaf.item.field.array_bits ? Value() : value);
    }
    for (Value& element : value.become<Array>()) {
        element = convert(element);
    }
    return value;
}

Value initial_text_of(Library& library, const Leaf& leaf, const std::string& text) {
    const bool is_cosmos = library.speaks(XtceDialect::cosmos);
    const bool is_quoted = text.size() > 1 && text.starts_with('"') && text.ends_with('"');
    if (is_quoted && library.speaks(XtceDialect::yamcs)) {
        library.reports.warn(
            leaf.initial_value.where(),
            "the quotes of this initialValue are sent, as Yamcs sends them; remove them if COSMOS wrote it");
    } else if (is_quoted && !library.speaks(XtceDialect::standard)) {
        library.note_disagreement(leaf.initial_value, "an initialValue in quotes", "they are not sent, as in COSMOS");
        return text.substr(1, text.size() - 2);
    } else if (const auto bytes = accessors::from_hex_literal(text)) {
        library.note_disagreement(leaf.initial_value, "a string's initialValue that starts with 0x",
                                  "it is text, though COSMOS means bytes");
        return is_cosmos ? Value(Blob{*bytes}) : Value(text);
    }
    return is_cosmos || library.speaks(XtceDialect::yamcs) ? text : unescaped(text, leaf.owner);
}

bool is_valid(const Leaf& leaf, const Value& value) {
    const Item& item = leaf.item;
    if (const auto* elements = value.get_if<Array>()) {
        return std::ranges::all_of(*elements, [&leaf](const Value& element) { return is_valid(leaf, element); });
    }
    return (item.states.empty() || leaf.labels.of_value(item, value) != nullptr) &&
           (item.minimum.is_null() || std::is_gteq(compare_numbers(value, item.minimum))) &&
           (item.maximum.is_null() || std::is_lteq(compare_numbers(value, item.maximum)));
}

}  // namespace groundgate::targets::xtce
