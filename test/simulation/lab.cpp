#include "test/simulation/lab.hpp"

#include <map>
#include <tuple>

#include <fmt/core.h>

#include "accessors/bits.hpp"
#include "test/support/plugin_folder.hpp"
namespace groundgate::test {
namespace {

std::string definitions_with(int heat_gain) {
    std::string text = R"(
<% apid = target_name == 'LAB' ? 0 : 1 %>
TELEMETRY <%= target_name %> HK BIG_ENDIAN
  APPEND_ID_ITEM ID 8 UINT <%= 10 + apid %>
  APPEND_ITEM TEMP 8 UINT
    LIMITS DEFAULT 1 ENABLED 1 2 60 70
    LIMITS TVAC 1 ENABLED 1 2 75 85
  ITEM STEADY_TEMP 8 8 UINT
    OVERLAP
    LIMITS DEFAULT 3 ENABLED 1 2 60 70
TELEMETRY <%= target_name %> REPLY BIG_ENDIAN
  APPEND_ID_ITEM ID 8 UINT 20
  APPEND_ITEM N 32 UINT
)";
    for (std::size_t opcode = 0; opcode < lab_commands.size(); ++opcode) {
        text += fmt::format(R"(
COMMAND <%= target_name %> {0} BIG_ENDIAN
  APPEND_PARAMETER STREAM 16 UINT MIN MAX <%= 0x1000 + apid %>
  APPEND_PARAMETER COUNT 16 UINT MIN MAX 0xC000
  APPEND_PARAMETER LENGTH 16 UINT MIN MAX 5
  APPEND_ID_PARAMETER OPCODE 8 UINT {1} {1} {1}
  APPEND_PARAMETER N 32 UINT MIN MAX 0
  APPEND_PARAMETER GAIN 8 UINT 0 9 {2}
  {3}
)",
                            lab_commands[opcode], opcode, opcode == 1 ? heat_gain : 0,
                            opcode == 2 ? "RESPONSE <%= target_name %> REPLY" : "");
    }
    return text;
}

constexpr std::string_view status_definition = R"(
TELEMETRY <%= target_name %> STATUS BIG_ENDIAN
  APPEND_ID_ITEM ID 8 UINT 30
  APPEND_ITEM ACCEPTED 8 UINT
  APPEND_ITEM REJECTED 8 UINT
  APPEND_ITEM READY 8 UINT
  APPEND_ITEM TEMP 8 UINT
    LIMITS DEFAULT 1 ENABLED 1 2 60 70
  APPEND_ITEM DONE 32 UINT
)";

constexpr std::string_view lab_operations = R"(
SELECT_COMMAND LAB *
  ACCEPTED_IF "LAB STATUS ACCEPTED increases" 4
  FAILED_IF "LAB STATUS REJECTED increases"
SELECT_COMMAND LAB HEAT
  ONLY_IF "LAB STATUS READY == 1" 1
  COMPLETED_IF "LAB STATUS DONE == <N>" 6
ON_LIMIT LAB STATUS TEMP RED_HIGH "LAB ASK"
)";

/// `target_lines` follow that of LAB, and `link_lines` those of the link.
Lab load(int heat_gain, std::string_view target_lines, std::string_view link_lines, std::string_view operations) {
    PluginFolder folder;
    folder.write("targets/LAB/cmd_tlm/lab.txt", definitions_with(heat_gain).append(status_definition));
    folder.write("operations.txt", operations);
    folder.write("plugin.txt", fmt::format("TARGET LAB LAB\n{}\nTARGET LAB AUX\n"
                                           "INTERFACE LINK tcpip_client_interface.rb 127.0.0.1 1 1 10 nil BURST\n"
                                           "MAP_TARGET LAB\nMAP_TARGET AUX\nPROTOCOL WRITE CCSDS_SEQUENCE\n{}\n",
                                           target_lines, link_lines));
    targets::Plugin plugin = folder.load();
    gateway::LinkConfig link = gateway::read_link_configs(plugin).front();
    const gateway::SharedDefinitions definitions = gateway::DefinitionsDraft(plugin).definitions;
    return {std::make_shared<const targets::Plugin>(std::move(plugin)), definitions, std::move(link), heat_gain};
}

std::uint64_t field_of(accessors::ByteView bytes, std::int64_t offset, int size) {
    return accessors::read_bits(bytes, offset, size, accessors::ByteOrder::big_endian);
}

}  // namespace

WireCommand::WireCommand(accessors::ByteView bytes)
    : target(field_of(bytes, 5, 11)),
      sequence_count(static_cast<std::uint16_t>(field_of(bytes, 18, 14))),
      opcode(field_of(bytes, 48, 8)),
      number(static_cast<std::uint32_t>(field_of(bytes, 56, 32))),
      gain(static_cast<int>(field_of(bytes, 88, 8))) {}

const Lab& lab(bool pairs_queries, bool has_gap, bool is_reloaded) {
    static std::map<std::tuple<bool, bool, bool>, Lab> loaded;
    const std::tuple key(pairs_queries, has_gap, is_reloaded);
    if (!loaded.contains(key)) {
        loaded.emplace(key, load(is_reloaded ? 2 : 1, "",
                                 fmt::format("{}\n{}", pairs_queries ? "PROTOCOL READ_WRITE CMD_RESPONSE 0.5" : "",
                                             has_gap ? "OPTION COMMAND_GAP 0.3" : ""),
                                 ""));
    }
    return loaded.at(key);
}

const Lab& lab_with_operations(bool processes_stored) {
    static const std::array loaded{load(1, "", "", lab_operations),
                                   load(1, "STORED_LIMITS_MODE PROCESS", "", lab_operations)};
    return loaded[processes_stored ? 1 : 0];
}

const Lab& lab_with_cop1(bool has_segments, bool suspends) {
    static std::map<std::pair<bool, bool>, Lab> loaded;
    const std::pair key(has_segments, suspends);
    if (!loaded.contains(key)) {
        loaded.emplace(key, load(1, "",
                                 fmt::format("PROTOCOL READ TM_FRAMES length=20 scid=7\n"
                                             "PROTOCOL WRITE TC_FRAMES scid=7 fecf=FALSE map=0 length={} cop1=TRUE "
                                             "t1=0.4 window=5 limit=4 timeout={}",
                                             has_segments ? 13 : 18, suspends ? "suspend" : "alert"),
                                 ""));
    }
    return loaded.at(key);
}

accessors::Bytes Status::bytes() const {
    accessors::Bytes packet(9, '\0');
    std::int64_t offset = 0;
    for (const std::uint8_t field : {std::uint8_t{30}, accepted, rejected, std::uint8_t{is_ready}, temperature}) {
        accessors::write_bits(packet, std::exchange(offset, offset + 8), 8, accessors::ByteOrder::big_endian, field);
    }
    accessors::write_bits(packet, offset, 32, accessors::ByteOrder::big_endian, done);
    return packet;
}

accessors::Bytes housekeeping(std::uint8_t temperature) {
    return {10, static_cast<char>(temperature)};
}

accessors::Bytes reply_to(std::uint32_t number) {
    accessors::Bytes bytes(5, 20);
    accessors::write_bits(bytes, 8, 32, accessors::ByteOrder::big_endian, number);
    return bytes;
}

}  // namespace groundgate::test
