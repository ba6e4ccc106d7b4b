#pragma once

#include <string>
#include <string_view>

#include "accessors/text_buffer.hpp"
#include "accessors/value.hpp"

// Compact, strict JSON. What JSON cannot hold takes COSMOS's forms:
//   a blob, or text that is not UTF-8    {"json_class":"String","raw":[222,173]}
//   NaN and the infinities               {"json_class":"Float","raw":"NaN"}
namespace groundgate::accessors {

void append_json(std::string& out, const Value& value);
void append_json_text(std::string& out, std::string_view text);
std::string to_json(const Value& value);

// The same for a packet's values, of which most are small integers.
void append_other_json(TextBuffer& out, const Value& value);
inline void append_json(TextBuffer& out, const Value& value) {
    if (const auto* whole = value.get_if<Integer>(); whole != nullptr && static_cast<std::int64_t>(*whole) == *whole) {
        out.append_integer(static_cast<std::int64_t>(*whole));
    } else {
        append_other_json(out, value);
    }
}
void append_json_text(TextBuffer& out, std::string_view text);

}  // namespace groundgate::accessors
