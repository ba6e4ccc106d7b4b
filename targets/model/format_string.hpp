#pragma once

#include <string>
#include <string_view>

#include "targets/model/vocabulary.hpp"

namespace groundgate::targets {

/// A printf format with at most one conversion, parsed once. It adapts to the value: `%d` truncates a float, `%f`
/// takes an integer, and a value that is not a number is written as by `%s`.
class FormatString {
public:
    static constexpr int max_width = 256;  ///< And precision.

    /// Throws ValueError.
    explicit FormatString(std::string_view text);

    const std::string& text() const { return text_; }
    /// Whether its conversion is `%c`, which can make any character of a number.
    bool gives_character() const { return conversion_ == 'c'; }
    void append(std::string& out, const Value& value) const;

private:
    std::string_view parse_conversion(std::string_view rest);
    void append_integer(std::string& out, Integer number) const;
    void append_float(std::string& out, double number) const;
    void append_text(std::string& out, std::string_view text) const;
    void append_number(std::string& out, bool negative, std::string_view base, std::size_t zeros,
                       std::string_view digits) const;
    bool has_flag(char flag) const { return !flags_.empty() && flags_.find(flag) != std::string::npos; }

    std::string text_;
    std::string before_;
    std::string after_;
    std::string flags_;
    int width_ = 0;
    int precision_ = -1;
    char conversion_ = '\0';
};

}  // namespace groundgate::targets
