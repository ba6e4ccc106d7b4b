#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "accessors/bytes.hpp"
#include "accessors/elements.hpp"
#include "accessors/json_path.hpp"
#include "accessors/value.hpp"

namespace groundgate::accessors {

/// A JSON text, parsed once and then read by any number of paths. Reuse it: the parser keeps its buffers.
///
/// Both of COSMOS's spellings are read: bare `NaN` and `Infinity`, and `{"json_class": ..., "raw": ...}` for
/// non-finite floats and for bytes.
class JsonDocument {
public:
    JsonDocument();
    JsonDocument(const JsonDocument&) = delete;
    JsonDocument& operator=(const JsonDocument&) = delete;
    ~JsonDocument();

    /// Ignores trailing NUL fill. After a failure every path reads null, and problem() says why.
    bool parse(ByteView text);
    std::string_view problem() const;

    /// Null if the path leads nowhere. Reuses the storage of `out`.
    void read(const JsonPath& path, Value& out) const;
    /// The same, but false and null if that would take more than `most_values`, or the search too long.
    bool read_within(const JsonPath& path, Value& out, std::size_t most_values) const;
    /// `most_values` is for each element.
    Walk for_each_element(const JsonPath& path, const ElementVisitor& visit, std::size_t most_values) const;
    Value root() const;

    /// Forgets the text, and gives back the parser's buffers if they are large.
    void reset();

private:
    struct Parser;
    std::unique_ptr<Parser> parser_;
};

std::optional<Value> parse_json(std::string_view text);
/// Nothing also if it has more than `most_values`.
std::optional<Value> parse_json_within(std::string_view text, std::size_t most_values);
/// Throws ValueError, which starts with `what` and says why the text is not JSON.
Value parse_json_or_throw(std::string_view text, std::string_view what);

}  // namespace groundgate::accessors
