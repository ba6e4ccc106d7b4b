#include "targets/xtce/math_operations.hpp"

#include <algorithm>
#include <array>

#include "targets/xtce/criteria.hpp"

namespace groundgate::targets::xtce {
namespace {

struct MathOperator {
    std::string_view name;
    std::size_t operands;
    std::string_view code;  ///< `{0}` is the operand that was pushed first.
};

// clang-format off
constexpr auto math_operators = std::to_array<MathOperator>({
    {"+", 2, "{0} + {1}"}, {"-", 2, "{0} - {1}"}, {"*", 2, "{0} * {1}"}, {"/", 2, "{0} / {1}"},
    {"%", 2, "{0}.abs % {1}.abs * ({0} < 0 ? -1 : 1)"}, {"div", 2, "({0} / {1}).floor"},
    {"^", 2, "{0} ** {1}"}, {"y^x", 2, "{1} ** {0}"}, {"1/x", 1, "1 / {0}"}, {"abs", 1, "{0}.abs"}, {"int", 1, "{0}.to_i"},
    {"x!", 1, "(1..{0}.to_i).inject(1.0) {{ |product, factor| product * factor }}"},
    {"ln", 1, "Math.log({0})"}, {"log", 1, "Math.log10({0})"}, {"e^x", 1, "Math.exp({0})"},
    {"sin", 1, "Math.sin({0})"}, {"cos", 1, "Math.cos({0})"}, {"tan", 1, "Math.tan({0})"},
    {"asin", 1, "Math.asin({0})"}, {"acos", 1, "Math.acos({0})"}, {"atan", 1, "Math.atan({0})"},
    {"atan2", 2, "Math.atan2({1}, {0})"},
    {"sinh", 1, "Math.sinh({0})"}, {"cosh", 1, "Math.cosh({0})"}, {"tanh", 1, "Math.tanh({0})"},
    {"asinh", 1, "Math.log({0}.abs + Math.hypot({0}, 1)) * ({0} < 0 ? -1 : 1)"},
    {"acosh", 1, "Math.log({0} + Math.sqrt({0} * {0} - 1))"}, {"atanh", 1, "Math.log((1 + {0}) / (1 - {0})) / 2"},
    {"<<", 2, "{0}.to_i << {1}.to_i"}, {">>", 2, "{0}.to_i >> {1}.to_i"}, {"&", 2, "{0}.to_i & {1}.to_i"},
    {"|", 2, "{0}.to_i | {1}.to_i"}, {"xor", 2, "{0}.to_i ^ {1}.to_i"}, {"~", 1, "-1 - {0}.to_i"},
    {"&&", 2, "{0} != 0 && {1} != 0 ? 1 : 0"}, {"||", 2, "{0} != 0 || {1} != 0 ? 1 : 0"}, {"!", 1, "{0} == 0 ? 1 : 0"},
    {">", 2, "{0} > {1} ? 1 : 0"}, {">=", 2, "{0} >= {1} ? 1 : 0"}, {"<", 2, "{0} < {1} ? 1 : 0"},
    {"<=", 2, "{0} <= {1} ? 1 : 0"}, {"==", 2, "{0} == {1} ? 1 : 0"}, {"!=", 2, "{0} != {1} ? 1 : 0"},
    {"min", 2, "[{0}, {1}].min"}, {"max", 2, "[{0}, {1}].max"},
    // These only rearrange the stack. In place of code, they list the operands that they push back.
    {"swap", 2, "10"}, {"over", 2, "010"}, {"dup", 1, "00"}, {"drop", 1, ""},
});
// clang-format on

/// Each result gets a variable, so that `dup` does not double the code.
class MathStack {
public:
    void push(std::string_view code) {
        stack_.push_back(fmt::format("step{}", ++steps_));
        // `+ 0.0` makes a float, and raises an error for text, which `.to_f` would silently turn into 0.
        code_ += fmt::format("{} = ({}) + 0.0\n", stack_.back(), code);
    }

    void apply(const Element& element) {
        const auto* found = std::ranges::find(math_operators, element.text(), &MathOperator::name);
        if (found == math_operators.end() || stack_.size() < found->operands) {
            throw Unsupported(element, fmt::format("the operator '{}' here", element.text()));
        }
        const std::array operands{stack_[stack_.size() - found->operands], stack_.back()};
        stack_.resize(stack_.size() - found->operands);
        if (found->code.find('{') != std::string_view::npos) {
            push(fmt::format(fmt::runtime(found->code), operands[0], operands[1]));
            return;
        }
        for (const char position : found->code) {
            stack_.push_back(operands[position - '0']);
        }
    }

    std::string result(const Element& operation) const {
        if (stack_.size() != 1) {
            throw Unsupported(operation, "an operation that does not leave one value");
        }
        return code_ + stack_.back();
    }

private:
    std::vector<std::string> stack_;
    std::string code_;
    int steps_ = 0;
};

}  // namespace

std::string math_code(const Element& operation, const std::function<std::string(const Element&)>& reading) {
    MathStack stack;
    for (const Element& part : operation.children()) {
        if (part.tag() == "Operator") {
            stack.apply(part);
        } else if (part.tag() == "ValueOperand" && parse_number(part.text()).is_number()) {
            stack.push(literal_of(parse_number(part.text())));
        } else if (part.tag() == "ThisParameterOperand") {
            stack.push("value");
        } else if (part.tag() == "ParameterInstanceRefOperand") {
            stack.push(reading(part));
        } else if (part.tag() != "TriggerSet") {
            throw Unsupported(part);
        }
    }
    return stack.result(operation);
}

}  // namespace groundgate::targets::xtce
