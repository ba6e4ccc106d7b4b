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
