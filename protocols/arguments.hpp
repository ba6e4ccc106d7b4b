#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "accessors/field.hpp"
#include "protocols/protocol.hpp"

namespace groundgate::protocols {

/// A protocol's positional arguments, taken in order. One that is absent or nil is not set; one that is wrong throws
/// ProtocolError with its name.
class Arguments {
public:
    Arguments(std::string_view protocol, std::span<const std::string> words) : protocol_(protocol), words_(words) {}

    std::optional<std::int64_t> integer(std::string_view name, std::int64_t lowest, std::int64_t highest);
    std::optional<bool> boolean(std::string_view name);
    std::optional<accessors::ByteOrder> byte_order(std::string_view name);
    /// Hexadecimal. Empty if not set.
    Bytes bytes(std::string_view name);

    /// Empty if not set.
    std::string_view word() { return next().value_or(""); }
    /// For an argument that must be one of two words: false for `first`, and true for `second`.
    std::optional<bool> choice(std::string_view name, std::string_view first, std::string_view second);
    std::optional<std::uint64_t> bit_pattern(std::string_view name, int bits);
    std::optional<double> seconds(std::string_view name);

    /// Throws if `argument` is not set. It must be the one just taken, since the error gives that position.
    template <typename T>
    T required(std::optional<T> argument, std::string_view name) const {
        if (!argument) {
            refuse_missing(name);
        }
        return *argument;
    }

    /// Throws if any are left.
    void finish() const;

private:
    std::optional<std::string_view> next();
    [[noreturn]] void refuse(std::string_view name, std::string_view expected) const;

    [[noreturn]] void refuse_missing(std::string_view name) const;

    std::string_view protocol_;
    std::span<const std::string> words_;
    std::size_t taken_ = 0;
};

}  // namespace groundgate::protocols
