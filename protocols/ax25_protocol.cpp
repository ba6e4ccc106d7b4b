#include "protocols/ax25_protocol.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::protocols {
namespace {

constexpr std::size_t call_bytes = 6;
constexpr std::size_t address_bytes = 7;
constexpr std::size_t most_repeaters = 8;
constexpr int ui_control = 0x03;
constexpr int last_address_bit = 0x01;

}  // namespace

std::string Ax25Protocol::Address::text() const {
    return ssid == 0 ? call : fmt::format("{}-{}", call, ssid);
}

Ax25Protocol::Address Ax25Protocol::read_address(NamedArguments& arguments, std::string_view name,
                                                 std::string_view word) {
    const std::size_t dash = word.find('-');
    const std::string call = accessors::to_upper(word.substr(0, dash));
    const auto ssid = dash != std::string_view::npos ? accessors::parse_integer(word.substr(dash + 1)) : 0;
    const auto is_plain = [](char own) { return accessors::is_digit(own) || (own >= 'A' && own <= 'Z'); };
    if (call.empty() || call.size() > call_bytes || !std::ranges::all_of(call, is_plain) || !ssid || *ssid < 0 ||
        *ssid > 15) {
        arguments.refuse(name, "a call sign of up to six letters and digits, and perhaps -1 to -15");
    }
    return {call, static_cast<int>(*ssid)};
}

Ax25Protocol::Ax25Protocol(NamedArguments& arguments) {
    for (const auto& [name, address] : {std::pair("remote", &remote_), std::pair("local", &local_)}) {
        if (const std::string_view word = arguments.text(name).value_or(""); !accessors::is_nil_word(word)) {
            *address = read_address(arguments, name, word);
        }
    }
    for (const std::string_view word : arguments.list("via")) {
        via_.push_back(read_address(arguments, "via", word));
    }
    if (via_.size() > most_repeaters) {
        arguments.refuse("via", "at most 8 call signs");
    }
    pid_ = arguments.integer("pid", 0, 255).value_or(0xF0);
    shift_ = arguments.boolean("shifted", true) ? 1 : 0;
    strips_ = arguments.boolean("strip", true);
}

Ax25Protocol::Address Ax25Protocol::address_at(ByteView frame, std::size_t index) const {
    const ByteView bytes = frame.substr(index * address_bytes, address_bytes);
    Address address{.ssid = accessors::byte_at(bytes, call_bytes) >> 1 & 0x0F};
    for (const char byte : bytes.substr(0, call_bytes)) {
        address.call += static_cast<char>(static_cast<std::uint8_t>(byte) >> shift_ & 0x7F);
    }
    address.call.erase(address.call.find_last_not_of(std::string_view(" \0", 2)) + 1);
    return address;
}

/// Satellites set the bit that marks the last address too early, or never. So the addresses end at the first control
/// byte of a UI frame, which no call sign can start with.
std::size_t Ax25Protocol::count_addresses(ByteView frame) const {
    constexpr int poll_bit = 0x10;
    const auto is_shifted = [this](char byte) { return (byte & shift_) == 0; };
    for (std::size_t count = 1; count <= 2 + most_repeaters && count * address_bytes + 2 <= frame.size(); ++count) {
        const std::size_t end = count * address_bytes;
        if (!std::ranges::all_of(frame.substr(end - address_bytes, call_bytes), is_shifted)) {
            break;
        }
        if (count >= 2 && (accessors::byte_at(frame, end) & ~poll_bit) == ui_control) {
            return count;
        }
        if (count >= 2 && (frame[end - 1] & last_address_bit) != 0) {
            break;
        }
    }
    return 0;
}

void Ax25Protocol::read(ByteView bytes, const Label& label, PacketSink& next) {
    const std::size_t count = count_addresses(bytes);
    if (count == 0) {
        report_drop(next, bytes, DropReason::bad_frame,
                    fmt::format("a frame that starts {} is no AX.25 UI frame{}", accessors::to_hex(bytes.substr(0, 16)),
                                shift_ != 0 ? "; for call signs in plain ASCII, give shifted=FALSE" : ""));
        return;
    }
    const Address source = address_at(bytes, 1);
    const ByteView packet = strips_ ? bytes.substr(count * address_bytes + 2) : bytes;
    if (packet.empty() || (!remote_.call.empty() && source != remote_)) {
        report_drop(next, bytes, packet.empty() ? DropReason::empty : DropReason::ignored,
                    "a frame from " + accessors::printable(source.text()));
        return;
    }
    std::string members;
    accessors::append_json_text(members += R"("source":)", source.text());
    accessors::append_json_text(members += R"(,"destination":)", address_at(bytes, 0).text());
    for (std::size_t index = 2; index < count; ++index) {
        accessors::append_json_text(members += index == 2 ? R"(,"via":[)" : ",", address_at(bytes, index).text());
    }
    members +=
        fmt::format(R"({},"pid":{})", count > 2 ? "]" : "", accessors::byte_at(bytes, count * address_bytes + 1));
    next.on_packet(packet, with_extra(label, members, extra_));
}

void Ax25Protocol::append_address(Bytes& frame, const Address& address, int flags) const {
    constexpr int reserved_bits = 0x60;
    for (const char character : fmt::format("{:6}", address.call)) {
        frame += static_cast<char>(character << shift_);
    }
    frame += static_cast<char>(flags | reserved_bits | address.ssid << 1);
}

std::string_view Ax25Protocol::obstacle_to_writing() const {
    return strips_ && (remote_.call.empty() || local_.call.empty()) ? "to write, AX25 needs remote= and local=" : "";
}

void Ax25Protocol::write(ByteView packet, std::vector<Bytes>& frames) {
    constexpr int command_bit = 0x80;
    Bytes& frame = frames.emplace_back();
    if (strips_) {
        append_address(frame, remote_, command_bit);
        append_address(frame, local_, 0);
        for (const Address& repeater : via_) {
            append_address(frame, repeater, 0);
        }
        frame.back() |= last_address_bit;
        (frame += static_cast<char>(ui_control)) += static_cast<char>(pid_);
    }
    frame += packet;
}

}  // namespace groundgate::protocols
