// The plugin that the simulation runs. Every command has the same size and its own number N, so that the instrument can
// tell which it is.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "gateway/journal/definitions.hpp"
#include "gateway/links/link_config.hpp"
namespace groundgate::test {

inline constexpr std::size_t command_bytes = 12;
inline constexpr std::array<std::string_view, 2> lab_targets{"LAB", "AUX"};
/// By opcode. ASK is a query. A reload changes the default GAIN of HEAT.
inline constexpr std::array<std::string_view, 3> lab_commands{"GO", "HEAT", "ASK"};

struct WireCommand {
    explicit WireCommand(accessors::ByteView bytes);

    std::size_t target;  ///< It is also the APID.
    std::uint16_t sequence_count;
    std::size_t opcode;
    std::uint32_t number;
    int gain;
};

/// One version of the plugin.
struct Lab {
    std::shared_ptr<const targets::Plugin> plugin;
    gateway::SharedDefinitions definitions;
    gateway::LinkConfig link;
    int heat_gain;
};

/// They are loaded once, since that takes longer than a whole schedule.
const Lab& lab(bool pairs_queries, bool has_gap, bool is_reloaded);

/// One whose commands are verified by the packet STATUS. HEAT needs READY and completes, and an interlock sends ASK.
const Lab& lab_with_operations(bool processes_stored);

/// One whose link sends TC frames of spacecraft 7 without an FECF, under COP-1 with a T1 of 0.4 s. With `has_segments`,
/// each command takes two frames, of which the second starts with its N.
const Lab& lab_with_cop1(bool has_segments, bool suspends);

struct Status {
    std::uint8_t accepted = 0;
    std::uint8_t rejected = 0;
    bool is_ready = true;
    std::uint8_t temperature = 20;  ///< Yellow from 60, and red from 70.
    std::uint32_t done = 0;         ///< The N of the last HEAT that was carried out.

    accessors::Bytes bytes() const;
};

accessors::Bytes housekeeping(std::uint8_t temperature);
accessors::Bytes reply_to(std::uint32_t number);

}  // namespace groundgate::test
