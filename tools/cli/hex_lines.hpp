#pragma once

#include <string_view>

#include "accessors/bytes.hpp"

namespace groundgate::tools {

/// One packet, as `0102`, `01 02`, `01:02`, `0x01, 0x02` or `\x01\x02`. Throws std::runtime_error, which is
/// WrongKindOfInput for a line of a dump with offsets.
accessors::Bytes parse_hex_line(std::string_view line);

}  // namespace groundgate::tools
