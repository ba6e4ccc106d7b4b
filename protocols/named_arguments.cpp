#include "protocols/named_arguments.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::protocols {

using accessors::equal_ignoring_case;
using accessors::printable;

NamedArguments::NamedArguments(std::string_view protocol, std::span<const std::string> words) : protocol_(protocol) {
    for (const std::string_view word : words) {
        const std::size_t equals = word.find('=');
        if (equals == std::string_view::npos || equals == 0 || equals + 1 == word.size()) {
            throw ProtocolError(fmt::format("{} takes its arguments as name=value, without spaces, not '{}'", protocol,
                                            printable(word)));
        }
        if (find(word.substr(0, equals)) != nullptr) {
            throw ProtocolError(fmt::format("{} has {}= twice", protocol, printable(word.substr(0, equals))));
        }
        given_.push_back({word.substr(0, equals), word.substr(equals + 1)});
    }
}

const NamedArguments::Given* NamedArguments::find(std::string_view name) const {
    const auto found =
        std::ranges::find_if(given_, [name](const Given& own) { return equal_ignoring_case(own.name, name); });
    return found != given_.end() ? &*found : nullptr;
}

std::optional<std::string_view> NamedArguments::text(std::string_view name) {
    if (std::ranges::count(asked_, name) == 0) {
        asked_.emplace_back(name);
    }
    const Given* own = find(name);
    return own != nullptr ? std::optional(own->value) : std::nullopt;
}

std::optional<std::int64_t> NamedArguments::integer(std::string_view name, std::int64_t lowest, std::int64_t highest) {
    const std::string_view word = text(name).value_or("");
    if (accessors::is_nil_word(word)) {
        return std::nullopt;
    }
    const auto number = accessors::parse_integer(word);
    if (!number || *number < lowest || *number > highest) {
        refuse(name, fmt::format("an integer from {} to {}", lowest, highest));
    }
    return static_cast<std::int64_t>(*number);
}

std::int64_t NamedArguments::required_integer(std::string_view name, std::int64_t lowest, std::int64_t highest) {
    const auto number = integer(name, lowest, highest);
    if (!number) {
        throw ProtocolError(fmt::format("{} needs {}=, an integer from {} to {}", protocol_, name, lowest, highest));
    }
    return *number;
}

bool NamedArguments::boolean(std::string_view name, bool fallback) {
    const auto word = text(name);
    const auto flag = word ? accessors::parse_boolean(*word) : fallback;
    if (!flag) {
        refuse(name, "TRUE or FALSE");
    }
    return *flag;
}

std::size_t NamedArguments::choice(std::string_view name, std::initializer_list<std::string_view> words) {
    const std::string_view word = text(name).value_or(*words.begin());
    const auto* found = std::ranges::find_if(words, [word](std::string_view own) {
        return equal_ignoring_case(own, word) || (own == "nil" && accessors::is_nil_word(word));
    });
    if (found == words.end()) {
        refuse(name, fmt::format("{} or {}", fmt::join(words.begin(), words.end() - 1, ", "), *(words.end() - 1)));
    }
    return found - words.begin();
}

Bytes NamedArguments::bytes(std::string_view name, ByteView fallback, std::size_t fewest, std::size_t most) {
    const auto word = text(name);
    if (!word || accessors::is_nil_word(*word)) {
        return Bytes(word ? "" : fallback);
    }
    const auto content = accessors::from_hex(*word);
    if (!content || content->size() < fewest || content->size() > most) {
        refuse(name, fmt::format("{} to {} bytes in hexadecimal", fewest, most));
    }
    return *content;
}

std::vector<std::string_view> NamedArguments::list(std::string_view name) {
    std::vector<std::string_view> parts;
    std::string_view rest = text(name).value_or("");
    for (rest = accessors::is_nil_word(rest) ? "" : rest; !rest.empty();) {
        parts.push_back(rest.substr(0, rest.find(',')));
        rest.remove_prefix(std::min(rest.size(), parts.back().size() + 1));
    }
    return parts;
}

NamedArguments::Channels NamedArguments::channels(std::string_view name, std::int64_t highest) {
    Channels chosen;
    for (const std::string_view part : list(name)) {
        const auto number = accessors::parse_integer(part);
        if (!number || *number < 0 || *number > highest) {
            refuse(name, fmt::format("virtual channels from 0 to {}, with commas between them", highest));
        }
        chosen.set(static_cast<std::size_t>(*number));
    }
    return chosen;
}

void NamedArguments::refuse(std::string_view name, std::string_view expected) const {
    throw ProtocolError(
        fmt::format("{}: {}= must be {}, not '{}'", protocol_, name, expected, printable(find(name)->value)));
}

void NamedArguments::finish() const {
    for (const Given& own : given_) {
        if (std::ranges::none_of(asked_,
                                 [&own](const std::string& name) { return equal_ignoring_case(own.name, name); })) {
            throw ProtocolError(fmt::format("{} has no argument {}=; it has {}", protocol_, printable(own.name),
                                            accessors::join(asked_, ", ")));
        }
    }
}

}  // namespace groundgate::protocols
