#include "targets/xtce/criteria.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/conversions/scripted.hpp"
#include "targets/xtce/characters.hpp"
#include "targets/xtce/times.hpp"

namespace groundgate::targets::xtce {
namespace {

bool is_calibrated(const Element& reference, const Leaf& leaf) {
    return reference.flag("useCalibratedValue", true) && has_calibrator(leaf);
}

/// A label that stands for several values has to be compared as text.
const State* shared_label(const Leaf& leaf, const Comparison& comparison) {
    const State* state =
        comparison.left.flag("useCalibratedValue", true) ? leaf.labels.named(leaf.item, comparison.value) : nullptr;
    const bool is_shared = state != nullptr && (state->value.is_null() || !state->last_value.is_null() ||
                                                leaf.labels.namesakes(leaf.item, *state).size() > 1);
    return is_shared ? state : nullptr;
}

Value compared_value(const Leaf& leaf, const Comparison& comparison) {
    // When the raw value is compared, a number means that number, even if a label is spelt the same.
    Value value = comparison.left.flag("useCalibratedValue", true) || !leaf.item.field.is_number()
                      ? Value()
                      : parse_number(comparison.value);
    if (leaf.type->kind() == "RelativeTime" && is_calibrated(comparison.left, leaf)) {
        value = seconds_of_duration(comparison.value);
    }
    value = value.is_null() ? value_from_text(leaf, comparison.exact_value) : value;
    if (leaf.is_spelt_out() && !is_calibrated(comparison.left, leaf)) {
        value = comparison.left.flag("useCalibratedValue", true) ? Value() : Value(comparison.exact_value);
    }
    if (value.is_null() || (is_one_byte_text(leaf) && !is_ascii(value.text())) ||
        (leaf.type->kind() == "AbsoluteTime" && is_calibrated(comparison.left, leaf))) {
        throw Unsupported(comparison.left, fmt::format("comparing {} with '{}'", leaf.item.name, comparison.value));
    }
    const Field& field = leaf.item.field;
    const bool is_narrow = field.type == DataType::floating && field.bit_size == 32 &&
                           !is_calibrated(comparison.left, leaf) &&
                           std::abs(*value.to_double()) <= std::numeric_limits<float>::max();
    return is_narrow ? Value(double{static_cast<float>(*value.to_double())}) : value;
}

/// For a parameter that is in no packet, and never changes.
std::optional<std::string> code_of_constant(const Viewpoint& view, const Comparison& comparison) {
    const auto reference = comparison.left.attribute("parameterRef");
    const Library::Member member =
        reference ? view.draft->library().find_parameter(comparison.left, *reference) : Library::Member();
    if (!member.parameter || !member.path.empty() || comparison.right ||
        member.parameter["ParameterProperties"].attribute("dataSource") != "constant") {
        return std::nullopt;
    }
    const Type type = view.draft->library().type(member.parameter, "parameterTypeRef");
    const Element holder =
        member.parameter.attribute("initialValue") ? member.parameter : type.holder_of("initialValue");
    const auto constant = holder.attribute("initialValue");
    const bool is_string = type.kind() == "String";
    const bool are_numbers =
        constant && !is_string && !parse_number(*constant).is_null() && !parse_number(comparison.value).is_null();
    if (!constant || !comparison.left.flag("useCalibratedValue", true) ||
        (!are_numbers && comparison.operation != "==" && comparison.operation != "!=")) {
        return std::nullopt;
    }
    if (is_string) {
        return fmt::format("({} {} {})",
                           literal_of(unescaped(holder.exact_attribute("initialValue").value_or(""), holder)),
                           comparison.operation, literal_of(comparison.exact_value));
    }
    const auto literal = [are_numbers](const std::string& text) {
        return literal_of(are_numbers ? parse_number(text) : Value(accessors::to_upper(text)));
    };
    return fmt::format("({} {} {})", literal(*constant), comparison.operation, literal(comparison.value));
}

/// Code to put before a comparison, which makes it false where a condition has left its parameter out.
std::string presence_guard(const Viewpoint& view, const Element& reference) {
    const std::vector<const Leaf*> alternatives = view.alternatives(reference);
    if (!view.may_lack(*alternatives.back())) {
        return "";
    }
    std::vector<std::string> conditions;
    conditions.reserve(alternatives.size());
    for (const Leaf* leaf : alternatives) {
        conditions.push_back(leaf->condition);
    }
    return fmt::format("({}) && ", accessors::join(conditions, " || "));
}

std::string code_of_comparison(const Viewpoint& view, const Comparison& comparison) {
    if (const auto constant =
            view.find(comparison.left) == nullptr ? code_of_constant(view, comparison) : std::nullopt) {
        return *constant;
    }
    const Leaf& leaf = view.get(comparison.left);
    const State* label = comparison.right ? nullptr : shared_label(leaf, comparison);
    if (label != nullptr && comparison.operation != "==" && comparison.operation != "!=") {
        throw Unsupported(comparison.left, "ordering by a label that has several values");
    }
    const std::string left =
        reading_of(view.alternatives(comparison.left), label == nullptr && !is_calibrated(comparison.left, leaf));
    const std::string right =
        comparison.right ? reading_of(view.alternatives(comparison.right),
                                      !is_calibrated(comparison.right, view.get(comparison.right)))
                         : literal_of(label != nullptr ? Value(label->name) : compared_value(leaf, comparison));
    const std::string guards =
        presence_guard(view, comparison.left) + (comparison.right ? presence_guard(view, comparison.right) : "");
    if (constexpr std::size_t most_code = 16'384; guards.size() + left.size() + right.size() > most_code) {
        throw Unsupported(comparison.left, "a comparison that rests on so many conditions");
    }
    // The code uses <=>, which fails for a value that cannot be read, where == or != would give an answer.
    return label != nullptr ? fmt::format("({}{}.to_s {} {})", guards, left, comparison.operation, right)
                            : fmt::format("({}({} <=> {}) {} 0)", guards, left, right, comparison.operation);
}

std::string joined_code(const Viewpoint& view, const std::vector<Element>& parts, bool needs_all) {
    std::vector<std::string> codes;
    codes.reserve(parts.size());
    for (const Element& part : parts) {
        codes.push_back(code_of(view, part));
    }
    return codes.empty() ? "true" : fmt::format("({})", accessors::join(codes, needs_all ? " && " : " || "));
}

}  // namespace

Comparison::Comparison(const Element& element) {
    if (element.tag() == "Comparison") {
        left = element;
        operation = element.attribute("comparisonOperator").value_or("==");
        value = element.required_attribute("value");
        exact_value = element.exact_attribute("value").value_or("");
    } else {
        const std::vector<Element> parts = element.children();
        if (element.tag() != "Condition" || parts.size() != 3 || !parts[0].tag().ends_with("InstanceRef")) {
            throw Unsupported(element);
        }
        left = parts[0];
        operation = element.required("ComparisonOperator").text();
        right = parts[2].tag() == "Value" ? Element() : parts[2];
        value = parts[2].text();
        exact_value = parts[2].exact_text();
    }
    if (constexpr std::array<std::string_view, 6> known{"==", "!=", "<", "<=", ">", ">="};
        std::ranges::count(known, operation) == 0) {
        throw ConfigError(element.where(), "there is no comparison operator '{}'", operation);
    }
}

std::vector<Element> conjuncts_of(const Element& criteria) {
    std::vector<Element> conjuncts;
    for (const Element& child : criteria.children()) {
        const bool is_list =
            child.tag() == "ComparisonList" || child.tag() == "BooleanExpression" || child.tag() == "ANDedConditions";
        std::ranges::copy(is_list ? conjuncts_of(child) : std::vector{child}, std::back_inserter(conjuncts));
    }
    return conjuncts;
}

std::string code_of(const Viewpoint& view, const Element& conjunct) {
    if (conjunct.tag() == "ANDedConditions" || conjunct.tag() == "ORedConditions") {
        return joined_code(view, conjunct.children(), conjunct.tag() == "ANDedConditions");
    }
    return code_of_comparison(view, Comparison(conjunct));
}

std::string code_of_all(const Viewpoint& view, const Element& criteria) {
    return joined_code(view, conjuncts_of(criteria), true);
}

std::optional<Equality> as_equality(const Viewpoint& view, const Element& conjunct) {
    if (conjunct.tag() != "Comparison" && conjunct.tag() != "Condition") {
        return std::nullopt;
    }
    const Comparison comparison(conjunct);
    if (comparison.operation != "==" || comparison.right || view.find(comparison.left) == nullptr) {
        return std::nullopt;
    }
    const Leaf& leaf = view.get(comparison.left);
    if (is_calibrated(comparison.left, leaf) || shared_label(leaf, comparison) != nullptr) {
        return std::nullopt;
    }
    return Equality{&leaf, compared_value(leaf, comparison)};
}

Value value_from_text(const Leaf& leaf, const std::string& text) {
    const Item& item = leaf.item;
    if (item.field.type == DataType::string && !leaf.is_spelt_out()) {
        return text;
    }
    const std::string word(accessors::trim(text));
    if (item.field.type == DataType::block && leaf.type->kind() == "Binary") {
        const auto bytes = accessors::from_hex(word);
        return bytes ? Value(Blob{*bytes}) : Value();
    }
    if (const State* state = leaf.labels.named(item, word)) {
        return state->value;
    }
    const auto flag = leaf.type->kind() == "Boolean" ? accessors::parse_boolean(word) : std::nullopt;
    return flag && !item.states.empty() ? item.states[*flag ? 1 : 0].value : parse_number(word);
}

bool has_calibrator(const Leaf& leaf) {
    const std::string_view kind = leaf.type->kind();
    return kind.ends_with("Time") ||
           ((kind == "Integer" || kind == "Float") &&
            (leaf.encoding.nearest({"DefaultCalibrator", "ContextCalibratorList"}) || leaf.is_spelt_out()));
}

std::string literal_of(const Value& value) {
    if (const auto* real = value.get_if<double>(); real != nullptr && std::isinf(*real)) {
        return *real > 0 ? "Float::INFINITY" : "(-Float::INFINITY)";
    }
    if (value.is_number()) {
        return plain_text(value).starts_with('-') ? fmt::format("({})", plain_text(value)) : plain_text(value);
    }
    std::string text = "\"";
    for (const char character : value.text()) {
        const bool is_plain =
            character >= ' ' && character <= '~' && character != '"' && character != '\\' && character != '#';
        text += is_plain ? std::string(1, character) : fmt::format("\\x{:02x}", static_cast<std::uint8_t>(character));
    }
    return text += '"';
}

std::string reading_of(const Leaf& leaf, bool is_raw) {
    return fmt::format("packet.read({}{})", literal_of(leaf.item.name), is_raw ? ", :RAW" : "");
}

std::string reading_of(const std::vector<const Leaf*>& alternatives, bool is_raw) {
    std::string code = reading_of(*alternatives.back(), is_raw);
    for (auto newer = std::next(alternatives.rbegin()); newer != alternatives.rend(); ++newer) {
        code = fmt::format("({} ? {} : {})", (*newer)->condition, reading_of(**newer, is_raw), code);
    }
    return code;
}

std::shared_ptr<Conversion> compile(const Element& origin, const std::string& code) {
    try {
        return std::make_shared<ScriptedConversion>(
            Object{{"class", ScriptedConversion::generic_class}, {"language", "ruby"}, {"source", code}});
    } catch (const script::ScriptError&) {
        throw Unsupported(origin, fmt::format("so large a {}", origin.tag()));
    }
}

std::shared_ptr<Conversion> null_conversion(const Unsupported& reason) {
    return std::make_shared<UnsupportedConversion>("XTCE", reason.where, reason.reason());
}

}  // namespace groundgate::targets::xtce
