#include "protocols/arguments.hpp"

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::protocols {

using accessors::ByteOrder;

std::optional<std::int64_t> Arguments::integer(std::string_view name, std::int64_t lowest, std::int64_t highest) {
    const auto word = next();
    if (!word) {
        return std::nullopt;
    }
    const auto number = accessors::parse_integer(*word);
    if (!number || *number < lowest || *number > highest) {
        refuse(name, fmt::format("an integer from {} to {}", lowest, highest));
    }
    return static_cast<std::int64_t>(*number);
}

std::optional<bool> Arguments::boolean(std::string_view name) {
    const auto word = next();
    const auto flag = word ? accessors::parse_boolean(*word) : std::nullopt;
    if (word && !flag) {
        refuse(name, "TRUE or FALSE");
    }
    return flag;
}

std::optional<ByteOrder> Arguments::byte_order(std::string_view name) {
    const auto word = next();
    if (!word) {
        return std::nullopt;
    }
    for (const ByteOrder order : {ByteOrder::big_endian, ByteOrder::little_endian}) {
        if (accessors::equal_ignoring_case(*word, name_of(order))) {
            return order;
        }
    }
    refuse(name, "BIG_ENDIAN or LITTLE_ENDIAN");
}

Bytes Arguments::bytes(std::string_view name) {
    const std::string_view word = next().value_or("");
    const auto content =
        accessors::has_hex_prefix(word) ? accessors::from_hex_literal(word) : accessors::from_hex(word);
    if (!content) {
        refuse(name, "bytes in hexadecimal");
    }
    return *content;
}

std::optional<bool> Arguments::choice(std::string_view name, std::string_view first, std::string_view second) {
    const auto word = next();
    if (word && !accessors::equal_ignoring_case(*word, first) && !accessors::equal_ignoring_case(*word, second)) {
        refuse(name, fmt::format("{} or {}", first, second));
    }
    return word ? std::optional(accessors::equal_ignoring_case(*word, second)) : std::nullopt;
}

std::optional<std::uint64_t> Arguments::bit_pattern(std::string_view name, int bits) {
    const auto word = next();
    const auto number = word ? accessors::parse_integer(*word) : std::nullopt;
    // A CRC polynomial is often written with its highest term (0x11021 for 0x1021), so one more bit is allowed.
    if (word && (!number || *number < 0 || *number >> bits > 1)) {
        refuse(name, fmt::format("an integer of {} bits", bits));
    }
    return number ? std::optional(static_cast<std::uint64_t>(*number) & ~std::uint64_t{0} >> (64 - bits))
                  : std::nullopt;
}

std::optional<double> Arguments::seconds(std::string_view name) {
    constexpr double longest = 86400;
    const auto word = next();
    const auto number = word ? accessors::parse_number(*word).to_double() : std::nullopt;
    if (word && (!number || *number < 0 || *number > longest)) {
        refuse(name, fmt::format("0 to {} seconds", longest));
    }
    return number;
}

void Arguments::refuse_missing(std::string_view name) const {
    throw ProtocolError(fmt::format("{} needs argument {} ({})", protocol_, taken_, name));
}

void Arguments::finish() const {
    if (taken_ < words_.size()) {
        throw ProtocolError(fmt::format("{} takes at most {} arguments, not {}", protocol_, taken_, words_.size()));
    }
}

std::optional<std::string_view> Arguments::next() {
    const std::size_t index = taken_++;
    if (index >= words_.size() || accessors::is_nil_word(words_[index])) {
        return std::nullopt;
    }
    return words_[index];
}

void Arguments::refuse(std::string_view name, std::string_view expected) const {
    throw ProtocolError(fmt::format("{} argument {} ({}) must be {}, not '{}'", protocol_, taken_, name, expected,
                                    accessors::printable(words_[taken_ - 1])));
}

}  // namespace groundgate::protocols
