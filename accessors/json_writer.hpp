#pragma once

#include <string>
#include <string_view>

#include "accessors/value.hpp"

// Compact, strict JSON. What JSON cannot hold takes COSMOS's forms:
//   a blob, or text that is not UTF-8    {"json_class":"String","raw":[222,173]}
//   NaN and the infinities               {"json_class":"Float","raw":"NaN"}
namespace groundgate::accessors {

void append_json(std::string& out, const Value& value);
void append_json_text(std::string& out, std::string_view text);
std::string to_json(const Value& value);

}  // namespace groundgate::accessors
