#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "targets/model/conversion.hpp"

namespace groundgate::targets {

/// `c0 + c1*x + c2*x*x ...`, as a double.
class PolynomialConversion final : public Conversion {
public:
    explicit PolynomialConversion(std::vector<double> coefficients) : coefficients_(std::move(coefficients)) {}

    /// Undoes describe(). Null if that describes something else.
    static std::shared_ptr<PolynomialConversion> from_description(const Value& description);

    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;

private:
    std::vector<double> coefficients_;
};

}  // namespace groundgate::targets
