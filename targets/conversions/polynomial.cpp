#include "targets/conversions/polynomial.hpp"

#include "accessors/coercion.hpp"
#include "accessors/text.hpp"

namespace groundgate::targets {

std::shared_ptr<PolynomialConversion> PolynomialConversion::from_description(const Value& description) {
    std::vector<double> coefficients;
    for (const Value& parameter : description["params"].elements()) {
        const auto coefficient = accessors::to_float(parameter);
        if (!coefficient) {
            return nullptr;
        }
        coefficients.push_back(*coefficient);
    }
    if (accessors::class_key(description["class"].text()) != "POLYNOMIALCONVERSION" || coefficients.empty()) {
        return nullptr;
    }
    return std::make_shared<PolynomialConversion>(std::move(coefficients));
}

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

}  // namespace groundgate::targets
