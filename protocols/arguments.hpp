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

    /// Throws if any are left.
    void finish() const;

private:
    std::optional<std::string_view> next();
    [[noreturn]] void refuse(std::string_view name, std::string_view expected) const;

    std::string_view protocol_;
    std::span<const std::string> words_;
    std::size_t taken_ = 0;
};

}  // namespace groundgate::protocols
