#pragma once

#include <array>
#include <functional>
#include <map>

#include "protocols/ccsds/clcw.hpp"
#include "protocols/protocol_stack.hpp"

namespace groundgate::protocols::ccsds {

enum class FrameFault { uncorrectable, length, fecf, header_check, version, spacecraft, layout };

inline constexpr auto frame_fault_names = std::to_array<std::string_view>(
    {"uncorrectable", "length", "fecf", "header_check", "version", "spacecraft", "layout"});

/// What the layers of a downlink have seen. A sink keeps it, so that it outlasts the stack of one connection.
struct DownlinkStatus {
    struct Channel {
        std::uint64_t frames = 0;
        // These three are included in `frames`.
        std::uint64_t idle_frames = 0;
        std::uint64_t unread_frames = 0;  ///< They are of a channel that is ignored, or hold no packets.
        std::uint64_t repeats = 0;        ///< The same as the frame before.

        std::uint64_t gaps = 0;
        std::uint64_t missing = 0;  ///< The frames that the gaps skipped, where that is known.
        std::uint64_t packets = 0;
    };

    std::optional<bool> is_locked;  ///< Nothing unless a layer looks for markers.
    bool is_inverted = false;
    std::uint64_t lock_losses = 0;
    std::uint64_t codeblocks = 0;  ///< The good ones.
    std::uint64_t corrected_symbols = 0;
    std::array<std::uint64_t, frame_fault_names.size()> bad_frames{};  ///< By FrameFault.
    std::map<int, Channel> channels;
    std::uint64_t clcws = 0;
    /// Called for each CLCW, before the packets of its frame are delivered. May be empty.
    std::function<void(const Clcw&)> on_clcw;

    /// Counts the frame, and reports it as dropped.
    void reject(PacketSink& sink, ByteView frame, FrameFault fault, std::string detail);
    /// For operators.
    accessors::Value describe() const;
};

}  // namespace groundgate::protocols::ccsds
