#include "accessors/bytes.hpp"

#include <algorithm>
#include <charconv>

#include "accessors/text.hpp"

namespace groundgate::accessors {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

std::string to_hex(ByteView bytes) {
    constexpr std::string_view digits = "0123456789abcdef";
    std::string text;
    text.reserve(bytes.size() * 2);
    for (std::size_t index = 0; index < bytes.size(); ++index) {
        text += digits[byte_at(bytes, index) >> 4];
        text += digits[byte_at(bytes, index) & 15];
    }
    return text;
}

std::optional<Bytes> from_hex(std::string_view text) {
    text = trim(text);
    if (has_hex_prefix(text)) {
        text.remove_prefix(2);
    }
    Bytes bytes;
    for (; text.size() >= 2; text = trim(text.substr(2))) {
        std::uint8_t byte = 0;
        const char* const first = &text.front();
        if (std::from_chars(first, first + 2, byte, 16).ptr != first + 2) {
            return std::nullopt;
        }
        bytes += static_cast<char>(byte);
    }
    return text.empty() ? std::optional(bytes) : std::nullopt;
}

std::optional<Bytes> from_hex_literal(std::string_view text) {
    if (!has_hex_prefix(text) || text.size() == 2) {
        return std::nullopt;
    }
    return from_hex(std::string(text.size() % 2 == 0 ? "0x" : "0x0").append(text.substr(2)));
}

std::string to_base64(ByteView bytes) {
    std::string text;
    for (std::size_t start = 0; start < bytes.size(); start += 3) {
        const std::size_t count = std::min<std::size_t>(3, bytes.size() - start);
        std::uint32_t group = 0;
        for (std::size_t index = 0; index < 3; ++index) {
            group = group << 8 | (index < count ? byte_at(bytes, start + index) : 0U);
        }
        for (std::size_t index = 0; index < 4; ++index) {
            text += index <= count ? base64_digits[group >> (18 - 6 * index) & 63] : '=';
        }
    }
    return text;
}

std::optional<Bytes> from_base64(std::string_view text) {
    Bytes bytes;
    std::uint32_t pending = 0;
    int pending_bits = 0;
    for (const char digit : text.substr(0, text.find_last_not_of("=\r\n") + 1)) {
        if (is_space(digit)) {
            continue;
        }
        const std::size_t value = base64_digits.find(digit);
        if (value == std::string_view::npos) {
            return std::nullopt;
        }
        pending = pending << 6 | static_cast<std::uint32_t>(value);
        pending_bits += 6;
        if (pending_bits >= 8) {
            pending_bits -= 8;
            bytes += static_cast<char>(pending >> pending_bits);
        }
    }
    return pending_bits < 6 ? std::optional(bytes) : std::nullopt;
}

}  // namespace groundgate::accessors
