#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace groundgate::accessors {

// Packets travel through Redis requests and JSON parsers, so they are kept in the type that those take.
using Bytes = std::string;
using ByteView = std::string_view;

/// No packet is larger than this, whether defined, received or built.
inline constexpr std::size_t max_packet_bytes = std::size_t{16} << 20;

inline std::uint8_t byte_at(ByteView bytes, std::size_t index) {
    return static_cast<std::uint8_t>(bytes[index]);
}

std::string to_hex(ByteView bytes);
/// Takes an optional `0x`, and white space between bytes.
std::optional<Bytes> from_hex(std::string_view text);
/// Reads `0x...` as people write it in definitions and commands: an odd digit count gets a leading zero.
std::optional<Bytes> from_hex_literal(std::string_view text);

std::string to_base64(ByteView bytes);
std::optional<Bytes> from_base64(std::string_view text);

}  // namespace groundgate::accessors
