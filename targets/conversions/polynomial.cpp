#include "targets/conversions/polynomial.hpp"

namespace groundgate::targets {

Value PolynomialConversion::convert(const Value& value, const ItemSource& /*packet*/) const {
    const auto x = value.to_double();
    if (!x) {
        return {};
    }
    // Summed from the left, as COSMOS does. Horner's rule would round differently.
    double sum = coefficients_.front();
    double power = 1;
    for (std::size_t degree = 1; degree < coefficients_.size(); ++degree) {
        power *= *x;
        sum += coefficients_[degree] * power;
    }
    return sum;
}

Value PolynomialConversion::describe() const {
    return Object{{"class", "PolynomialConversion"},
                  {"converted_type", "FLOAT"},
                  {"converted_bit_size", 64},
                  {"params", Array(coefficients_.begin(), coefficients_.end())}};
}

void SegmentedPolynomialConversion::add(double lower_bound, std::vector<double> coefficients) {
    segments_.try_emplace(lower_bound, PolynomialConversion(std::move(coefficients)));
}

Value SegmentedPolynomialConversion::convert(const Value& value, const ItemSource& packet) const {
    auto segment = std::prev(segments_.end());
    while (segment != segments_.begin() && !std::is_gteq(compare_numbers(value, segment->first))) {
        --segment;
    }
    return segment->second.convert(value, packet);
}

Value SegmentedPolynomialConversion::describe() const {
    Array segments;
    for (const auto& [bound, polynomial] : segments_) {
        const std::vector<double>& coefficients = polynomial.coefficients();
        segments.emplace_back(
            Object{{"lower_bound", bound}, {"coeffs", Array(coefficients.begin(), coefficients.end())}});
    }
    return Object{{"class", "SegmentedPolynomialConversion"},
                  {"converted_type", "FLOAT"},
                  {"converted_bit_size", 64},
                  {"params", Array(1, std::move(segments))}};
}

}  // namespace groundgate::targets
