#pragma once

#include <map>
#include <utility>
#include <vector>

#include "targets/model/conversion.hpp"

namespace groundgate::targets {

/// `c0 + c1*x + c2*x*x ...`, as a double.
class PolynomialConversion final : public Conversion {
public:
    explicit PolynomialConversion(std::vector<double> coefficients) : coefficients_(std::move(coefficients)) {}

    const std::vector<double>& coefficients() const { return coefficients_; }
    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;

private:
    std::vector<double> coefficients_;
};

/// The polynomial with the greatest lower bound that the value reaches, or else the one with the lowest.
class SegmentedPolynomialConversion final : public Conversion {
public:
    void add(double lower_bound, std::vector<double> coefficients);

    Value convert(const Value& value, const ItemSource& packet) const override;
    Value describe() const override;

private:
    std::map<double, PolynomialConversion> segments_;
};

}  // namespace groundgate::targets
