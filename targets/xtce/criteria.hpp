#pragma once

#include <memory>
#include <string>

#include "targets/xtce/draft.hpp"

// Conditions and calibrators become Ruby, so that the interpreter of GENERIC conversions runs and stores them too.
// Everything here throws Unsupported, or ConfigError.

namespace groundgate::targets::xtce {

/// The comparisons that must all hold, of an element such as RestrictionCriteria.
std::vector<Element> conjuncts_of(const Element& criteria);
std::string code_of(const Viewpoint& view, const Element& conjunct);
std::string code_of_all(const Viewpoint& view, const Element& criteria);

/// A Comparison, or a Condition, which may have a second parameter in place of the value.
struct Comparison {
    explicit Comparison(const Element& element);

    Element left;
    std::string operation;
    Element right;
    std::string value;
    std::string exact_value;  ///< For a string.
};

struct Equality {
    const Leaf* leaf;
    Value raw;
};
/// Nothing unless the conjunct simply compares one raw value with a constant, for equality.
std::optional<Equality> as_equality(const Viewpoint& view, const Element& conjunct);

/// What `text` means for a leaf: a label is its raw value, binary is hexadecimal. Null if it means nothing.
Value value_from_text(const Leaf& leaf, const std::string& text);
bool has_calibrator(const Leaf& leaf);

std::string literal_of(const Value& value);
std::string reading_of(const Leaf& leaf, bool is_raw);
/// Code that reads the first of these instances that is present in the packet.
std::string reading_of(const std::vector<const Leaf*>& alternatives, bool is_raw);
std::shared_ptr<Conversion> compile(const Element& origin, const std::string& code);
/// A conversion that always gives null, and keeps `reason` for reports.
std::shared_ptr<Conversion> null_conversion(const Unsupported& reason);

}  // namespace groundgate::targets::xtce
