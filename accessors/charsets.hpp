#pragma once

#include <string>
#include <string_view>

#include "accessors/bytes.hpp"

namespace groundgate::accessors {

/// Appends as UTF-8 the text that `bytes` start with, in an encoding that iconv knows. Gives the bytes that are left,
/// from the first character that is invalid or cut short.
ByteView append_as_utf8(std::string& out, ByteView bytes, const char* encoding);

}  // namespace groundgate::accessors
