#include "accessors/text_buffer.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

namespace groundgate::accessors {

[[gnu::flatten]] char* TextBuffer::write_integer(char* out, std::int64_t number) {
    // Most numbers fit in 32 bits, whose digits take half the time to find.
    const auto narrow = static_cast<std::uint32_t>(number);
    return narrow == number ? fmt::format_to(out, FMT_COMPILE("{}"), narrow)
                            : fmt::format_to(out, FMT_COMPILE("{}"), number);
}

}  // namespace groundgate::accessors
