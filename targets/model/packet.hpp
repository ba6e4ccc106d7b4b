#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "targets/model/item.hpp"

namespace groundgate::targets {

enum class PacketKind : std::uint8_t { telemetry, command };
enum class Accessor : std::uint8_t { binary, json };

/// The items that every packet has without being told.
inline constexpr std::array<std::string_view, 5> receipt_item_names{
    "PACKET_TIMESECONDS", "PACKET_TIMEFORMATTED", "RECEIVED_TIMESECONDS", "RECEIVED_TIMEFORMATTED", "RECEIVED_COUNT"};

/// The definition of a telemetry packet or of a command.
struct Packet {
    PacketKind kind = PacketKind::telemetry;
    std::string target_name;
    std::string name;
    std::uint32_t index = 0;  ///< Among all the packets of its catalog.
    SourceLocation where;
    ByteOrder order = ByteOrder::big_endian;
    Accessor accessor = Accessor::binary;
    std::string description;
    Object meta;

    std::vector<Item> items;  ///< Once complete: derived ones first, then by offset, then those counted from the end.
    NameIndex item_positions;
    // These two never shrink, even when an item is deleted.
    std::int64_t head_bits = 0;  ///< To the end of the furthest item.
    std::int64_t tail_bits = 0;  ///< The largest negative offset.

    bool allow_short = false;
    bool ignore_overlap = false;
    bool catch_all = false;
    bool hidden = false;
    bool is_virtual = false;
    bool subpacket = false;

    // Commands only.
    std::optional<Bytes> command_template;
    std::optional<std::string> hazard;  ///< Why it is hazardous, if it is. May be empty.
    std::string validator;
    bool disabled = false;
    bool restricted = false;
    bool messages_disabled = false;

    /// `TARGET NAME`
    std::string full_name() const { return target_name + ' ' + name; }
    std::size_t defined_bytes() const { return static_cast<std::size_t>((head_bits + tail_bits + 7) / 8); }
    bool is_identifiable() const { return !is_virtual && !subpacket; }

    bool has_secrets() const;

    /// The name is in upper case.
    const Item* find(std::string_view item_name) const;

    /// Replaces any item of the same name, and extends the defined length.
    Item& add(Item item);
    void remove(std::string_view item_name);
    /// Puts the items in their final order.
    void sort_items();
};

}  // namespace groundgate::targets
