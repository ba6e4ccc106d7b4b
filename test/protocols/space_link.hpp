#pragma once

#include <map>
#include <random>

#include <gmock/gmock.h>

#include "accessors/text.hpp"
#include "protocols/ccsds/downlink_status.hpp"
#include "protocols/registry.hpp"
#include "test/support/plugin_folder.hpp"

namespace groundgate::test {

/// A stack of protocols, with all that it finds. Bytes are given and kept in hexadecimal.
struct Radio : protocols::PacketSink {
    Radio(std::initializer_list<std::string> lines) {
        for (const std::string& line : lines) {
            stack.add(protocols::make_protocol(accessors::split_words(line)));
        }
        status.on_clcw = [this](const protocols::ccsds::Clcw& clcw) { clcws.push_back(clcw.word()); };
    }

    void on_packet(accessors::ByteView packet, const protocols::Label& label) override {
        packets.push_back(accessors::to_hex(packet));
        extras.push_back(std::string(label.extra) + (label.stored ? " stored" : ""));
        time = label.time;
    }
    void on_drop(const protocols::Drop& drop) override { dropped[std::string(name_of(drop.reason))] += drop.size; }
    protocols::ccsds::DownlinkStatus* downlink() override { return &status; }

    Radio& read(std::string_view digits) { return read_bytes(hex(digits)); }
    Radio& read_datagram(std::string_view digits) {
        EXPECT_TRUE(stack.read(hex(digits), *this, {.is_whole = true}));
        return *this;
    }
    Radio& read_bytes(accessors::ByteView bytes, std::size_t piece = accessors::max_packet_bytes) {
        for (std::size_t start = 0; start < bytes.size(); start += piece) {
            EXPECT_TRUE(stack.read(bytes.substr(start, piece), *this));
        }
        return *this;
    }
    Radio& end() {
        stack.reset(*this);
        return *this;
    }

    accessors::Bytes write_bytes(accessors::Bytes packet) { return stack.write(packet); }
    std::string write(std::string_view digits) { return accessors::to_hex(write_bytes(hex(digits))); }
    std::uint64_t bad(protocols::ccsds::FrameFault fault) const {
        return status.bad_frames[static_cast<std::size_t>(fault)];
    }

    protocols::ProtocolStack stack;
    protocols::ccsds::DownlinkStatus status;
    std::vector<std::string> packets;
    std::vector<std::string> extras;
    std::optional<accessors::Time> time;
    std::map<std::string, std::size_t> dropped;
    std::vector<std::uint32_t> clcws;
};

/// 0, 1, 2 and so on.
inline accessors::Bytes counting(std::size_t size) {
    accessors::Bytes bytes(size, '\0');
    for (std::size_t index = 0; index < size; ++index) {
        bytes[index] = static_cast<char>(index);
    }
    return bytes;
}

inline accessors::Bytes noise(std::size_t size, std::mt19937& random) {
    accessors::Bytes bytes(size, '\0');
    std::ranges::generate(bytes, [&random] { return static_cast<char>(random()); });
    return bytes;
}

inline std::string refusal_of(const std::string& line) {
    return error_of([&line] { protocols::make_protocol(accessors::split_words(line)); });
}

}  // namespace groundgate::test
