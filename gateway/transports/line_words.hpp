#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/io/clock.hpp"
#include "targets/model/diagnostics.hpp"

namespace groundgate::gateway {

/// The words of an INTERFACE or OPTION line. One that is absent is nil. The members throw ConfigError.
struct LineWords {
    const std::vector<std::string>& words;
    const targets::SourceLocation& where;

    /// Empty for nil.
    std::string operator[](std::size_t index) const;
    void require(std::size_t fewest, std::size_t most, std::string_view usage) const;
    std::optional<int> integer(std::size_t index, std::string_view what, int lowest, int highest) const;
    std::optional<Duration> seconds(std::size_t index, std::string_view what) const;
    std::size_t choice(std::size_t index, std::string_view what, const std::vector<std::string>& choices) const;
    /// A numeric address to bind to. `localhost` is taken for 127.0.0.1.
    std::string address(std::size_t index, bool takes_ipv6) const;
};

}  // namespace groundgate::gateway
