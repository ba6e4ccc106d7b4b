#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "targets/model/packet.hpp"
#include "targets/packets/packet_reader.hpp"
#include "targets/packets/receipt_items.hpp"

namespace groundgate::targets {

struct LimitsChange {
    const Item* item;
    LimitsState before;
    LimitsState after;
    const Value* value;  ///< Converted. Valid until the next packet.

    /// As in `TEMP = 60.0 is RED_HIGH (50.0)`.
    std::string message() const;
};

/// Decodes the packets of one type, in order, and carries their limits states from each to the next.
/// It reuses its storage, so a packet of fixed layout allocates nothing after the first.
class PacketDecoder {
public:
    explicit PacketDecoder(const Packet& packet);

    /// Reads every item and checks its limits. The members below then describe this packet.
    void decode(PacketBytes& bytes, const Receipt& receipt);
    /// For a command: shows a parameter's value as it was before its write conversion, which cannot be undone.
    void set_converted(std::string_view item_name, const Value& value);

    /// The item PACKET_TIME, or else the time of receipt.
    Time packet_time() const { return packet_time_; }
    std::span<const LimitsChange> limits_changes() const { return changes_; }
    /// One object: the raw values, then the `__C`, `__F` and `__L` keys.
    void append_json(std::string& out);

private:
    struct Slot {
        const Item* item;
        std::string key;  ///< `,"NAME":`
        Value raw;
    };

    /// What an item has besides its raw value. Most have nothing.
    struct Dressing {
        const Slot* slot;
        std::string converted_key;  ///< Each of the three is empty if the item never has it.
        std::string formatted_key;
        std::string limits_key;
        Value storage;
        const Value* converted = nullptr;
        LimitsMonitor monitor;
    };

    void check_limits(Dressing& dressing);
    void append_formatted(std::string& out, const Item& item, const Value& value);

    const Packet& packet_;
    std::vector<Slot> slots_;
    std::vector<Dressing> dressings_;
    const Slot* time_slot_ = nullptr;
    Time packet_time_;
    ReceiptItems receipt_items_;
    std::vector<LimitsChange> changes_;
    std::string text_;
};

/// The sizes that a packet's definition allows it. One of another size is decoded all the same.
class ExpectedSize {
public:
    explicit ExpectedSize(const Packet& packet);

    bool allows(std::size_t size) const { return size >= smallest_ && size <= largest_; }

private:
    std::size_t smallest_ = 0;
    std::size_t largest_ = accessors::max_packet_bytes;
};

}  // namespace groundgate::targets
