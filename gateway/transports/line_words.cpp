#include "gateway/transports/line_words.hpp"

#include <arpa/inet.h>

#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {

using accessors::is_nil_word;
using targets::ConfigError;

std::string LineWords::operator[](std::size_t index) const {
    return index < words.size() && !is_nil_word(words[index]) ? words[index] : "";
}

void LineWords::require(std::size_t fewest, std::size_t most, std::string_view usage) const {
    if (words.size() < fewest || words.size() > most) {
        throw ConfigError(where, "too {} arguments; write {}", words.size() < fewest ? "few" : "many", usage);
    }
}

std::optional<int> LineWords::integer(std::size_t index, std::string_view what, int lowest, int highest) const {
    // COSMOS takes 10.0 for 10.
    const std::string word = (*this)[index];
    const auto number = accessors::parse_integer(word.substr(0, word.size() - (word.ends_with(".0") ? 2 : 0)));
    if (!(*this)[index].empty() && (!number || *number < lowest || *number > highest)) {
        throw ConfigError(where, "{} must be {} to {} or nil, not '{}'", what, lowest, highest, words[index]);
    }
    return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

std::optional<Duration> LineWords::seconds(std::size_t index, std::string_view what) const {
    constexpr double longest = 1'000'000;
    const auto number = accessors::parse_number((*this)[index]).to_double();
    if (!(*this)[index].empty() && (!number || *number < 0 || *number > longest)) {
        throw ConfigError(where, "the {} must be 0 to {} seconds or nil, not '{}'", what, longest, words[index]);
    }
    return number ? std::optional(from_seconds(*number)) : std::nullopt;
}

std::size_t LineWords::choice(std::size_t index, std::string_view what, const std::vector<std::string>& choices) const {
    const auto found = std::ranges::find(choices, accessors::to_upper(words[index]));
    if (found == choices.end()) {
        throw ConfigError(where, "{} must be {}, not '{}'", what, accessors::join(choices, " or "), words[index]);
    }
    return found - choices.begin();
}

std::string LineWords::address(std::size_t index, bool takes_ipv6) const {
    const std::string text = accessors::equal_ignoring_case((*this)[index], "localhost") ? "127.0.0.1" : (*this)[index];
    in6_addr parsed{};
    if (!text.empty() && ::inet_pton(AF_INET, text.c_str(), &parsed) != 1 &&
        (!takes_ipv6 || ::inet_pton(AF_INET6, text.c_str(), &parsed) != 1)) {
        throw ConfigError(where, "'{}' is not a numeric address, such as 0.0.0.0", text);
    }
    return text;
}

}  // namespace groundgate::gateway
