#include "targets/xtce/algorithms.hpp"

#include <algorithm>

#include "targets/xtce/criteria.hpp"
#include "targets/xtce/encodings.hpp"
#include "targets/xtce/math_operations.hpp"

namespace groundgate::targets::xtce {
namespace {

Element output_of(const Library& library, const Element& algorithm) {
    const auto reference = algorithm["MathOperation"].attribute("outputParameterRef");
    const Library::Member member = reference ? library.find_parameter(algorithm, *reference) : Library::Member();
    return member.path.empty() ? member.parameter : Element();
}

/// Whether the packet has a parameter that triggers the operation, or that is one of its inputs.
bool is_set_off(const Draft& draft, const Element& operation) {
    const auto is_here = [&draft](const Element& part) {
        const auto reference = part.attribute("parameterRef");
        const Element parameter = reference ? draft.library().find_parameter(part, *reference).parameter : Element();
        return parameter && draft.has(parameter);
    };
    return std::ranges::any_of(operation["TriggerSet"].children(), is_here) ||
           std::ranges::any_of(operation.children(), is_here);
}

/// A parameter that nothing ever sets keeps its initial value.
std::string operand_code(const Draft& draft, const Element& reference) {
    const Viewpoint view = draft.from_end();
    if (view.find(reference) == nullptr) {
        const Library::Member member =
            draft.library().find_parameter(reference, reference.required_attribute("parameterRef"));
        const Value initial = parse_number(member.parameter.attribute("initialValue").value_or(""));
        if (initial.is_number() && draft.library().is_never_set(member.parameter)) {
            return literal_of(initial);
        }
    }
    const Leaf& leaf = view.get(reference);
    return reading_of(view.alternatives(reference),
                      !reference.flag("useCalibratedValue", true) || !has_calibrator(leaf));
}

void add_output(Draft& draft, const Element& operation, const Element& output) {
    Library& library = draft.library();
    Leaf leaf{.item = Item{.name = Library::name_of(output),
                           .where = output.where(),
                           .field = {.type = DataType::derived},
                           .description = output.description(),
                           .aliases = Library::aliases_of(output)},
              .owner = output,
              .type = library.type(output, "parameterTypeRef")};
    const std::string_view kind = leaf.type->kind();
    if (kind != "Float" && kind != "Integer" && kind != "Enumerated" && kind != "Boolean") {
        throw Unsupported(operation, "an output that is no number");
    }
    if (std::ranges::any_of(draft.leaves(), [&leaf](const Leaf& other) { return other.item.name == leaf.item.name; })) {
        leaf.item.name = Library::name_of(output, Qualified::fully);
    }
    const std::string code =
        math_code(operation, [&draft](const Element& reference) { return operand_code(draft, reference); });
    leaf.item.read_conversion = compile(operation, code + (kind == "Float"     ? ""
                                                           : kind == "Boolean" ? " == 0 ? 0 : 1"
                                                                               : ".to_i"));
    read_states(leaf);
    draft.add(std::move(leaf));
}

}  // namespace

void add_algorithm_outputs(Draft& draft) {
    Library& library = draft.library();
    // One may need the output of another that comes after it.
    for (std::size_t before = 0, round = 0; before != draft.leaves().size() && round < Library::max_nesting; ++round) {
        before = draft.leaves().size();
        for (const Element& algorithm : library.algorithms()) {
            const Element output = output_of(library, algorithm);
            try {
                if (output && !draft.has(output) && is_set_off(draft, algorithm["MathOperation"])) {
                    add_output(draft, algorithm["MathOperation"], output);
                }
            } catch (const Unsupported&) {
                continue;  // Another packet may have all that it needs. If none has, it is reported at the end.
            }
        }
    }
}

void leave_out_unplaced(Library& library, std::string_view target_name) {
    std::set<Element> outputs;
    for (const Element& algorithm : library.algorithms()) {
        const Element output = output_of(library, algorithm);
        if (output && library.placed_parameters.contains(output)) {
            continue;
        }
        library.reports.leave_out(
            output ? Unsupported(algorithm, "a MathAlgorithm that is not plain arithmetic on one packet")
                   : Unsupported(algorithm),
            "it is left out", LeftOut::Kind::other, "the algorithm " + algorithm.attribute("name").value_or(""));
        outputs.insert(output);
        for (const Element& result : algorithm["OutputSet"].children()) {
            outputs.insert(library.find_parameter(result, result.attribute("parameterRef").value_or("")).parameter);
        }
    }
    for (const Element& parameter : library.all(Shelf::parameter)) {
        const std::string source =
            outputs.contains(parameter)
                ? "derived"
                : parameter["ParameterProperties"].attribute("dataSource").value_or("telemetered");
        if (source != "telemetered" && !library.placed_parameters.contains(parameter)) {
            library.reports.leave_out(
                Unsupported(parameter, fmt::format("a {} parameter that is in no packet", source)), "it cannot be read",
                LeftOut::Kind::item, fmt::format("{} {}", target_name, parameter.path()));
        }
    }
}

}  // namespace groundgate::targets::xtce
