#include "gateway/redis/url.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/core.h>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::gateway {
namespace {

constexpr auto npos = std::string_view::npos;

[[noreturn]] void refuse(std::string_view problem) {
    throw std::invalid_argument(fmt::format("{}; write redis://[[user]:password@]host[:port][/database]", problem));
}

std::string unescape(std::string_view text) {
    std::string result;
    for (std::size_t escape = text.find('%'); escape != npos; escape = text.find('%')) {
        const auto byte = accessors::from_hex(text.substr(escape + 1, 2));
        if (!byte || byte->size() != 1) {
            refuse("a % in the Redis user or password must be written %25");
        }
        result.append(text.substr(0, escape)).append(*byte);
        text.remove_prefix(escape + 3);
    }
    return result.append(text);
}

int number_in(std::string_view text, int lowest, int highest, std::string_view what) {
    const auto number = accessors::parse_integer(text);
    if (!number || *number < lowest || *number > highest) {
        refuse(fmt::format("the Redis {} must be a number from {} to {}", what, lowest, highest));
    }
    return static_cast<int>(*number);
}

}  // namespace

RedisUrl RedisUrl::parse(std::string_view text) {
    constexpr std::string_view scheme = "redis://";
    if (!text.starts_with(scheme)) {
        refuse(text.starts_with("rediss://") ? "TLS is not supported" : "this is not a Redis URL");
    }
    text.remove_prefix(scheme.size());
    RedisUrl url{.endpoint = {.port = 6379}};
    if (const std::size_t at = text.rfind('@'); at != npos) {
        // A lone word is the password, as redis-cli has it.
        const std::size_t colon = text.substr(0, at).find(':');
        url.user = unescape(text.substr(0, colon != npos ? colon : 0));
        url.password = unescape(text.substr(0, at).substr(colon + 1));
        text.remove_prefix(at + 1);
    }
    if (const std::size_t slash = text.find('/'); slash != npos) {
        url.database = slash + 1 < text.size() ? number_in(text.substr(slash + 1), 0, 65535, "database") : 0;
        text = text.substr(0, slash);
    }
    if (const std::size_t colon = text.rfind(':'); colon != npos && !text.ends_with(']')) {
        url.endpoint.port = static_cast<std::uint16_t>(number_in(text.substr(colon + 1), 1, 65535, "port"));
        text = text.substr(0, colon);
    }
    url.endpoint.host = text.starts_with('[') && text.ends_with(']') ? text.substr(1, text.size() - 2) : text;
    if (url.endpoint.host.empty()) {
        refuse("the Redis host is missing");
    }
    return url;
}

std::string RedisUrl::shown() const {
    return accessors::printable(
        fmt::format("redis://{}{}", endpoint.text(), database != 0 ? fmt::format("/{}", database) : ""));
}

}  // namespace groundgate::gateway
