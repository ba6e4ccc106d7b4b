#include "targets/conversions/time_codes.hpp"

#include <algorithm>

namespace groundgate::targets {
namespace {

using accessors::byte_at;

constexpr Integer millisecond = 1'000'000;
constexpr Integer whole_second = 1000 * millisecond;
constexpr Integer whole_day = 86400 * whole_second;

Integer take_number(ByteView& bytes, std::size_t size, ByteOrder order) {
    Integer number = 0;
    for (std::size_t index = 0; index < size; ++index) {
        number = number << 8 | byte_at(bytes, order == ByteOrder::big_endian ? index : size - 1 - index);
    }
    bytes.remove_prefix(size);
    return number;
}

void append_number(Bytes& bytes, Integer number, std::size_t size) {
    while (size-- > 0) {
        bytes += static_cast<char>(number >> (8 * size));
    }
}

}  // namespace

// CUC   extended:1 code:3 (1 or 2) seconds - 1:2 fraction:2 | extended:1 more seconds:2 more fraction:3 spare:2
// CDS   extended:1 code:3 (4) own epoch:1 three bytes of days:1 fine:2 (none, microseconds or picoseconds)
std::optional<TimeCode> TimeCode::of(ByteView bytes) {
    const std::size_t first = bytes.empty() ? 0 : byte_at(bytes, 0);
    if (first >> 4 == 4 && (first & 3) != 3) {
        return TimeCode{.is_segmented = true, .whole_bytes = 2 + (first >> 2 & 1), .fine_bytes = 2 * (first & 3)};
    }
    const std::size_t kind = first >> 4 & 7;
    const bool is_extended = first >= 0x80;
    if ((kind != 1 && kind != 2) || (is_extended && (bytes.size() < 2 || byte_at(bytes, 1) >= 0x80))) {
        return std::nullopt;
    }
    const std::size_t second = is_extended ? byte_at(bytes, 1) : 0;
    return TimeCode{.pfield_bytes = is_extended ? 2U : 1U,
                    .whole_bytes = 1 + (first >> 2 & 3) + (second >> 5),
                    .fine_bytes = (first & 3) + (second >> 2 & 7)};
}

std::optional<Integer> TimeCode::read(ByteView bytes, ByteOrder order) const {
    if (bytes.size() < size()) {
        return std::nullopt;
    }
    const Integer whole = take_number(bytes, whole_bytes, order);
    if (!is_segmented) {
        const Integer unit = Integer{1} << (8 * fine_bytes);
        return whole * whole_second + (take_number(bytes, fine_bytes, order) * whole_second + unit / 2) / unit;
    }
    const Integer of_day = take_number(bytes, 4, order) * millisecond;
    const Integer count = take_number(bytes, fine_bytes, order);
    const Integer fine = fine_bytes == 2 ? count * 1000 : count / 1000;
    // A day may have a leap second.
    return of_day < whole_day + whole_second && fine < millisecond ? std::optional(whole * whole_day + of_day + fine)
                                                                   : std::nullopt;
}

std::optional<Bytes> TimeCode::write(Integer nanoseconds) const {
    const Integer unit = is_segmented ? whole_day : whole_second;
    if (nanoseconds < 0 || nanoseconds / unit >> (8 * whole_bytes) != 0) {
        return std::nullopt;
    }
    const Integer rest = nanoseconds % unit;
    Bytes bytes;
    append_number(bytes, nanoseconds / unit, whole_bytes);
    if (is_segmented) {
        append_number(bytes, rest / millisecond, 4);
        append_number(bytes, fine_bytes == 2 ? rest % millisecond / 1000 : rest % millisecond * 1000, fine_bytes);
    } else {
        append_number(bytes, (rest << (8 * fine_bytes)) / whole_second, fine_bytes);
    }
    return bytes;
}

}  // namespace groundgate::targets
