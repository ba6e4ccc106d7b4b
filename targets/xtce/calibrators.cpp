#include "targets/xtce/calibrators.hpp"

#include <algorithm>
#include <cmath>

#include "accessors/text.hpp"
#include "targets/conversions/polynomial.hpp"
#include "targets/xtce/characters.hpp"
#include "targets/xtce/criteria.hpp"
#include "targets/xtce/math_operations.hpp"
#include "targets/xtce/times.hpp"

namespace groundgate::targets::xtce {
namespace {

std::vector<double> coefficients_of(const Element& polynomial) {
    constexpr int highest_power = 32;
    allow_only(polynomial, {"Term"});
    std::vector<double> coefficients(1);
    for (const Element& term : polynomial.children()) {
        term.required_attribute("coefficient");
        term.required_attribute("exponent");
        const double exponent = term.real("exponent", 0);
        if (exponent < 0 || exponent > highest_power || exponent != std::floor(exponent)) {
            throw Unsupported(term, fmt::format("an exponent other than 0 to {}", highest_power));
        }
        const auto power = static_cast<std::size_t>(exponent);
        coefficients.resize(std::max(coefficients.size(), power + 1));
        coefficients[power] += term.real("coefficient", 0);
    }
    return coefficients;
}

std::string polynomial_code(const Element& polynomial) {
    const std::vector<double> coefficients = coefficients_of(polynomial);
    std::string code = literal_of(coefficients.front());
    for (std::size_t power = 1; power < coefficients.size(); ++power) {
        code += fmt::format(" + {} * value.to_f ** {}", literal_of(coefficients[power]), power);
    }
    return code;
}

/// Outside its points it has no value, unless it extrapolates. In Yamcs it always does, along straight lines.
std::string spline_code(const Element& spline, bool is_yamcs) {
    constexpr std::size_t most_points = 10'000;
    struct Point {
        double raw;
        double calibrated;
        std::int64_t order;
    };
    allow_only(spline, {"SplinePoint"});
    std::vector<Point> points;
    for (const Element& point : spline.children()) {
        point.required_attribute("raw");
        point.required_attribute("calibrated");
        points.push_back({point.real("raw", 0), point.real("calibrated", 0),
                          is_yamcs ? 1 : point.integer("order", spline.integer("order", 1))});
        if (points.back().order != 0 && points.back().order != 1) {
            throw Unsupported(spline, "a spline of an order above 1");
        }
    }
    // Two points at one raw value make a step, so they keep their order.
    for (auto point = points.begin(); point != points.end() && points.size() <= most_points; ++point) {
        std::rotate(std::ranges::upper_bound(points.begin(), point, point->raw, {}, &Point::raw), point, point + 1);
    }
    if (points.size() < 2 || points.size() > most_points || points.front().raw == points.back().raw) {
        throw Unsupported(spline, fmt::format("a spline without 2 to {} different points", most_points));
    }
    const auto line = [](const Point& from, const Point& to, const Point& anchor) {
        return from.order == 0 || from.raw == to.raw
                   ? literal_of(anchor.calibrated)
                   : fmt::format("{} + {} * (value - {}) / {}", literal_of(anchor.calibrated),
                                 literal_of(to.calibrated - from.calibrated), literal_of(anchor.raw),
                                 literal_of(to.raw - from.raw));
    };
    const bool extrapolates = is_yamcs || spline.flag("extrapolate", false);
    std::string code = fmt::format("if value < {} then {}\n", literal_of(points.front().raw),
                                   extrapolates ? line(points[0], points[1], points[0]) : "nil");
    for (std::size_t index = 1; index < points.size(); ++index) {
        code += fmt::format("elsif value < {} then {}\n", literal_of(points[index].raw),
                            line(points[index - 1], points[index], points[index - 1]));
    }
    return code + fmt::format("elsif value {} {} then {}\nend",
                              extrapolates ? ">=" : "==", literal_of(points.back().raw),
                              line(points[points.size() - 2], points.back(), points.back()));
}

std::string calibrator_code(const Draft& draft, const Leaf& leaf, const Element& calibrator) {
    allow_only(calibrator, {"PolynomialCalibrator", "SplineCalibrator", "MathOperationCalibrator"});
    if (const Element operation = calibrator["MathOperationCalibrator"]) {
        return math_code(operation, [&](const Element& reference) {
            const Leaf& other = draft.from(leaf).get(reference);
            const bool is_raw = !reference.flag("useCalibratedValue", true) || !has_calibrator(other);
            if (leaf.is_argument() || (&other == &leaf && !is_raw)) {
                throw Unsupported(reference, "this operand of a calibrator");
            }
            return reading_of(draft.from(leaf).alternatives(reference), is_raw);
        });
    }
    return calibrator["SplineCalibrator"]
               ? spline_code(calibrator["SplineCalibrator"], draft.library().speaks(XtceDialect::yamcs))
               : polynomial_code(calibrator.required("PolynomialCalibrator"));
}

/// The first context that holds wins, and then the default.
std::string calibration_code(const Draft& draft, const Leaf& leaf) {
    std::string code;
    for (const Element& context : leaf.encoding["ContextCalibratorList"].children()) {
        const std::string condition = code_of_all(draft.from(leaf), context.required("ContextMatch"));
        if (condition.find(reading_of(leaf, false)) != std::string::npos) {
            throw Unsupported(context, "a context that depends on the calibrated value itself");
        }
        code += fmt::format("{} {}\n{}\n", code.empty() ? "if" : "elsif", condition,
                            calibrator_code(draft, leaf, context.required("Calibrator")));
    }
    const std::string otherwise =
        leaf.encoding["DefaultCalibrator"] ? calibrator_code(draft, leaf, leaf.encoding["DefaultCalibrator"]) : "value";
    return code.empty() ? otherwise : fmt::format("{}else\n{}\nend", code, otherwise);
}

std::string time_code(const Draft& draft, const Leaf& leaf) {
    const Element encoding = (*leaf.type)["Encoding"];
    const Element reference = (*leaf.type)["ReferenceTime"];
    std::string seconds =
        fmt::format("(({}) * {} + {}) * {}", calibration_code(draft, leaf), literal_of(encoding.real("scale", 1)),
                    literal_of(encoding.real("offset", 0)), literal_of(seconds_per_unit(encoding)));
    if (leaf.type->kind() == "RelativeTime") {
        return seconds;
    }
    if (const Element from = reference["OffsetFrom"]) {
        const std::vector<const Leaf*> starts = draft.from(leaf).alternatives(from);
        if (std::ranges::count(starts, &leaf) > 0 || starts.front()->type->kind() != "AbsoluteTime") {
            throw Unsupported(from, "an OffsetFrom anything but another absolute time");
        }
        return fmt::format("{} + {}", reading_of(starts, false), seconds);
    }
    if (!reference["Epoch"]) {
        throw Unsupported(leaf.type->element(), "an absolute time without an Epoch");
    }
    return fmt::format("Time.at({}) + {}", literal_of(epoch_of(reference["Epoch"])), seconds);
}

/// Yamcs rounds a half upward, so -2.5 gives -2. Ruby's `round` goes away from zero.
std::string rounded(const std::string& code, bool is_yamcs) {
    return is_yamcs ? fmt::format("exact = ({})\nexact.is_a?(Float) ? (exact + 0.5).floor : exact", code)
                    : fmt::format("({}).round", code);
}

/// Throws for a calibrator on a type such as an enumeration. Our labels stand for raw values, so that calibrator would
/// be silently ignored.
bool needs_conversion(const Leaf& leaf) {
    const Element calibrator = leaf.encoding.nearest({"DefaultCalibrator", "ContextCalibratorList"});
    if (calibrator && !has_calibrator(leaf)) {
        throw Unsupported(calibrator, fmt::format("a calibrator of an {}", leaf.type->element().tag()));
    }
    return has_calibrator(leaf);
}

/// From the text to the number that it spells.
std::string parsing_code(const Leaf& leaf) {
    if (leaf.type->kind() == "Boolean") {
        return fmt::format(R"(["", "0", {}].include?(value.upcase) ? 0 : 1)",
                           literal_of(accessors::to_upper(leaf.item.states.front().name)));
    }
    return leaf.type->kind() == "Float"
               ? "Float(value)"
               : R"(value.include?("x") || Float(value).abs > 1e15 ? Integer(value) : Float(value).to_i)";
}

std::shared_ptr<Conversion> new_read_conversion(const Draft& draft, const Leaf& leaf) {
    Library& library = draft.library();
    const Element origin = leaf.encoding.element();
    if (!needs_conversion(leaf)) {
        const std::string code = leaf.is_spelt_out() ? parsing_code(leaf) : transcoding_code(leaf);
        return code.empty() ? nullptr : compile(origin, code);
    }
    if (leaf.type->kind().ends_with("Time")) {
        const std::shared_ptr<Conversion> plain = time_conversion_of(library, leaf);
        return plain ? plain : compile(origin, time_code(draft, leaf));
    }
    const bool is_rounded = leaf.type->kind() == "Integer" && library.speaks(XtceDialect::yamcs);
    if (leaf.type->kind() == "Integer" && !leaf.is_spelt_out()) {
        library.note_disagreement(leaf.type->element(), "the calibrated value of an integer type", "it is not rounded");
    }
    if (const Element polynomial = leaf.encoding["DefaultCalibrator"]["PolynomialCalibrator"];
        polynomial && !leaf.encoding["ContextCalibratorList"] && !is_rounded && !leaf.is_spelt_out()) {
        return std::make_shared<PolynomialConversion>(coefficients_of(polynomial));
    }
    const std::string code =
        (leaf.is_spelt_out() ? fmt::format("value = {}\n", parsing_code(leaf)) : "") + calibration_code(draft, leaf);
    return compile(origin, is_rounded ? rounded(code, true) : code);
}

}  // namespace

std::shared_ptr<Conversion> read_conversion_of(const Draft& draft, const Leaf& leaf) {
    auto& known = draft.library().read_conversions;
    if (const auto found = known.find(leaf.type->element()); found != known.end()) {
        return found->second;
    }
    std::shared_ptr<Conversion> conversion = new_read_conversion(draft, leaf);
    // A conversion that reads other items is bound to its packet, so it cannot be shared.
    if (!conversion || conversion->inputs().empty()) {
        known.emplace(leaf.type->element(), conversion);
    }
    return conversion;
}

std::string write_code_of(const Draft& draft, const Leaf& leaf) {
    if (!needs_conversion(leaf)) {
        return leaf.is_spelt_out() && leaf.type->kind() == "Enumerated" ? "(value + 0).to_s" : "";
    }
    // Arguments are written in the order given, so a context could be judged by one that is not there yet.
    if (const Element contexts = leaf.encoding["ContextCalibratorList"]) {
        throw Unsupported(contexts, "a ContextCalibratorList of an argument");
    }
    std::string code = calibration_code(draft, leaf);
    if (const Element encoding = (*leaf.type)["Encoding"]) {
        if (code != "value") {
            throw Unsupported(leaf.encoding.element(), "a calibrator of a time argument");
        }
        code = fmt::format("(value / {} - {}) / {}", literal_of(seconds_per_unit(encoding)),
                           literal_of(encoding.real("offset", 0)), literal_of(encoding.real("scale", 1)));
    }
    if (leaf.is_spelt_out()) {
        code = fmt::format(
            "number = ({})\n{}", code,
            leaf.type->kind() == "Float" ? "number.to_f.to_s" : "number.to_i.to_s if number == number.to_i");
    } else if (leaf.item.field.is_integer()) {
        code = rounded(code, draft.library().speaks(XtceDialect::yamcs));
    }
    // `value + 0` raises an error for text, which `.to_f` would silently turn into 0.
    return "value = value + 0\n" + code;
}

}  // namespace groundgate::targets::xtce
