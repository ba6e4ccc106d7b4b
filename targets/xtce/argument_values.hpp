#pragma once

#include "targets/xtce/draft.hpp"

// Which values an argument can take. These throw Unsupported, or ConfigError.

namespace groundgate::targets::xtce {

/// Gives an argument its write conversion and its valid ranges. A single range of the calibrated value becomes the
/// item's minimum and maximum. Any other limit is compiled into the conversion, which then refuses the value.
void read_conversion_and_ranges(const Draft& draft, Leaf& leaf);

/// The text of an assignment or of an `initialValue`. That of an aggregate or an array is JSON, which is parsed once
/// for all the leaves that take a part of it.
class GivenText {
public:
    explicit GivenText(std::string text);
    GivenText(const GivenText&) = delete;
    GivenText& operator=(const GivenText&) = delete;

    const std::string& text() const { return text_; }
    /// The part of the value that belongs to `leaf`, which is at `path` within the aggregate or array.
    Value value_for(const Leaf& leaf, std::string_view path, const Element& origin);

private:
    void add_parts(const std::string& path, const Value& whole);

    std::string text_;
    Value json_;
    std::map<std::string, const Value*, std::less<>> parts_;  ///< Of `json_`, by path. Filled on demand.
};

/// What the `initialValue` of one string means.
Value initial_text_of(Library& library, const Leaf& leaf, const std::string& text);

/// Whether `value` is within the item's minimum and maximum and, for an enumeration, has a label.
bool is_valid(const Leaf& leaf, const Value& value);

}  // namespace groundgate::targets::xtce
