#include "targets/xtce/calibrators.hpp"

#include <algorithm>
#include <cmath>

#include "targets/conversions/polynomial.hpp"
#include "targets/xtce/characters.hpp"
#include "targets/xtce/criteria.hpp"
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

/// Outside its points it has no value, unless it extrapolates.
std::string spline_code(const Element& spline) {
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
        points.push_back(
            {point.real("raw", 0), point.real("calibrated", 0), point.integer("order", spline.integer("order", 1))});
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
    const bool extrapolates = spline.flag("extrapolate", false);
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

std::string calibrator_code(const Element& calibrator) {
    allow_only(calibrator, {"PolynomialCalibrator", "SplineCalibrator"});
    return calibrator["SplineCalibrator"] ? spline_code(calibrator["SplineCalibrator"])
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
                            calibrator_code(context.required("Calibrator")));
    }
    const std::string otherwise =
        leaf.encoding["DefaultCalibrator"] ? calibrator_code(leaf.encoding["DefaultCalibrator"]) : "value";
    return code.empty() ? otherwise : fmt::format("{}else\n{}\nend", code, otherwise);
}

double seconds_per_unit(const Element& encoding) {
    const std::map<std::string, double> units{{"seconds", 1},        {"milliseconds", 1e-3}, {"microseconds", 1e-6},
                                              {"nanoseconds", 1e-9}, {"picoSeconds", 1e-12}, {"picoseconds", 1e-12},
                                              {"minutes", 60},       {"hours", 3600},        {"days", 86400}};
    const auto found = units.find(encoding.attribute("units").value_or("seconds"));
    if (found == units.end()) {
        throw Unsupported(encoding, "time in " + *encoding.attribute("units"));
    }
    return found->second;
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

/// A label stands for a raw value here, so a calibrator on the way would be passed over.
bool needs_conversion(const Leaf& leaf) {
    const Element calibrator = leaf.encoding["DefaultCalibrator"] ? leaf.encoding["DefaultCalibrator"]
                                                                  : leaf.encoding["ContextCalibratorList"];
    if (calibrator && !has_calibrator(leaf)) {
        throw Unsupported(calibrator, fmt::format("a calibrator of an {}", leaf.type->element().tag()));
    }
    return has_calibrator(leaf);
}

std::shared_ptr<Conversion> new_read_conversion(const Draft& draft, const Leaf& leaf) {
    if (!needs_conversion(leaf)) {
        const std::string code = transcoding_code(leaf);
        return code.empty() ? nullptr : compile(leaf.encoding, code);
    }
    if (leaf.type->kind().ends_with("Time")) {
        return compile(leaf.encoding, time_code(draft, leaf));
    }
    if (const Element polynomial = leaf.encoding["DefaultCalibrator"]["PolynomialCalibrator"];
        polynomial && !leaf.encoding["ContextCalibratorList"]) {
        return std::make_shared<PolynomialConversion>(coefficients_of(polynomial));
    }
    return compile(leaf.encoding, calibration_code(draft, leaf));
}

}  // namespace

std::shared_ptr<Conversion> read_conversion_of(const Draft& draft, const Leaf& leaf) {
    // One that reads other values is tied to its packet.
    if (leaf.encoding["ContextCalibratorList"] || (*leaf.type)["ReferenceTime"]["OffsetFrom"]) {
        return new_read_conversion(draft, leaf);
    }
    auto& known = draft.library().read_conversions;
    const auto found = known.find(leaf.type->element());
    return found != known.end() ? found->second
                                : known.emplace(leaf.type->element(), new_read_conversion(draft, leaf)).first->second;
}

std::string write_code_of(const Draft& draft, const Leaf& leaf) {
    if (!needs_conversion(leaf)) {
        return "";
    }
    // Arguments are written in the order given, so a context could be judged by one that is not there yet.
    if (const Element contexts = leaf.encoding["ContextCalibratorList"]) {
        throw Unsupported(contexts, "a ContextCalibratorList of an argument");
    }
    std::string code = calibration_code(draft, leaf);
    if (const Element encoding = (*leaf.type)["Encoding"]) {
        if (code != "value") {
            throw Unsupported(leaf.encoding, "a calibrator of a time argument");
        }
        code = fmt::format("(value / {} - {}) / {}", literal_of(seconds_per_unit(encoding)),
                           literal_of(encoding.real("offset", 0)), literal_of(encoding.real("scale", 1)));
    }
    // Adding refuses text, which .to_f would take for 0.
    return fmt::format("value = value + 0\n({}){}", code, leaf.item.field.is_integer() ? ".round" : "");
}

}  // namespace groundgate::targets::xtce
