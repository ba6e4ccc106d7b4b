#pragma once

#include <bitset>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocols/protocol.hpp"

namespace groundgate::protocols {

/// A protocol's arguments, each written as `name=value`, in any order. One that is wrong throws ProtocolError.
class NamedArguments {
public:
    /// A set of virtual channels.
    using Channels = std::bitset<64>;

    NamedArguments(std::string_view protocol, std::span<const std::string> words);

    /// Nothing if it is absent. `nil` is text like any other here.
    std::optional<std::string_view> text(std::string_view name);
    /// Nothing if it is absent or nil.
    std::optional<std::int64_t> integer(std::string_view name, std::int64_t lowest, std::int64_t highest);
    std::int64_t required_integer(std::string_view name, std::int64_t lowest, std::int64_t highest);
    bool boolean(std::string_view name, bool fallback);
    /// The index of its value among `words`. The first is the default.
    std::size_t choice(std::string_view name, std::initializer_list<std::string_view> words);
    /// Hexadecimal. Empty for nil.
    Bytes bytes(std::string_view name, ByteView fallback, std::size_t fewest, std::size_t most);
    /// Numbers with commas between them.
    Channels channels(std::string_view name, std::int64_t highest);
    /// The parts between commas.
    std::vector<std::string_view> list(std::string_view name);

    /// Throws ProtocolError, which quotes the value. So `name` must be an argument that was given.
    [[noreturn]] void refuse(std::string_view name, std::string_view expected) const;
    /// Throws if one was given that nothing asked for.
    void finish() const;

private:
    struct Given {
        std::string_view name;
        std::string_view value;
    };

    const Given* find(std::string_view name) const;

    std::string_view protocol_;
    std::vector<Given> given_;
    std::vector<std::string> asked_;
};

}  // namespace groundgate::protocols
