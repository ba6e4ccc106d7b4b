#pragma once

#include <limits>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "accessors/number_reader.hpp"
#include "accessors/text_buffer.hpp"
#include "targets/model/packet.hpp"
#include "targets/packets/item_text.hpp"
#include "targets/packets/packet_reader.hpp"
#include "targets/packets/receipt_items.hpp"

namespace groundgate::targets {

/// The room that the gateway gives a packet's large items, as JSON. Those that would take it further are null.
inline constexpr std::size_t max_decoded_bytes = std::size_t{40} << 20;
inline constexpr std::size_t unlimited_room = std::numeric_limits<std::size_t>::max();

struct LimitsChange {
    const Item* item;
    const LimitsBands* bands;  ///< Null for a state's colour.
    LimitsState before;
    LimitsState after;
    const Value* value;  ///< Converted. Valid until the next packet.

    /// As in `TEMP = 60.0 is RED_HIGH (50.0)`.
    std::string message() const;
};

/// How one item stands by its limits, after a packet was checked.
struct ItemLimits {
    const Item* item = nullptr;  ///< Null if it has no limits, or they are disabled.
    LimitsState state = LimitsState::none;
    LimitsState sample = LimitsState::none;  ///< By that packet alone, without persistence.
    const Value* value = nullptr;            ///< Converted. Valid until the next packet.
    const AlarmLevels* levels = nullptr;

    /// Of the sample. `none` unless it is an alarm of XTCE.
    AlarmLevel level() const;
    /// False for a value that could not be read, and while persistence has yet to give any state.
    bool is_judged() const {
        return item != nullptr && !value->is_null() && (state != LimitsState::none || sample == LimitsState::none);
    }
};

/// One item of a decoded packet. A conversion without an answer gives a null value, which is not the same as none.
struct ItemValues {
    Value raw;
    std::optional<Value> converted;  ///< A state's name stands for its value.
    std::optional<Value> formatted;
    LimitsState limits_state = LimitsState::none;
};

/// Decodes the packets of one type, in order, and carries their limits states from each to the next.
/// It reuses its storage, so a packet of fixed layout allocates nothing after the first.
class PacketDecoder {
public:
    enum class LimitsUse {
        check,
        show,    ///< Leave the states as they are: check_limits() has seen this packet already.
        ignore,  ///< Leave them, and leave them out.
    };

    explicit PacketDecoder(const Packet& packet, std::string_view limits_set = default_limits_set);

    /// Carries on from the states of an earlier definition's items of the same names.
    void inherit_limits(const PacketDecoder& earlier);
    bool has_limits() const { return has_limits_; }
    LimitsState limits_state(std::string_view item_name) const;
    // These two describe the last packet that was checked.
    ItemLimits limits_of(std::string_view item_name) const;
    /// The items whose state is yellow or red.
    std::span<const ItemLimits> alarms() const { return alarms_; }

    /// Reads every item. The members below then describe this packet.
    void decode(PacketBytes& bytes, const Receipt& receipt, LimitsUse limits = LimitsUse::check) {
        decode_within(bytes, receipt, limits, unlimited_room);
    }
    /// The same, with only so much room for its large items. An item with up to 1 KiB of JSON is never left out.
    void decode_within(PacketBytes& bytes, const Receipt& receipt, LimitsUse limits, std::size_t room);
    /// Reads only the items that have limits. Of the members below, only limits_changes() then describes this packet.
    void check_limits(PacketBytes& bytes, const Receipt& receipt);
    /// For a command: shows a parameter's value as it was before its write conversion, which cannot be undone.
    void set_converted(std::string_view item_name, const Value& value);

    /// The item PACKET_TIME, or else the time of receipt.
    Time packet_time() const { return packet_time_; }
    std::span<const LimitsChange> limits_changes() const { return changes_; }
    /// The items that there was no room for, or that have more than max_held_values, or whose path takes too long.
    std::span<const Item* const> left_out() const { return left_out_; }
    /// The states that this packet does not account for by itself, by item: those that persistence holds back, or
    /// that an unreadable value leaves as they were. Usually there are none.
    Object held_states() const;
    /// What append_json() would write of an item, or of one of those that every packet has.
    ItemValues values_of(std::string_view item_name);
    /// How long an array's or a large item's JSON is, in all its forms: the most that there is if it was left out.
    /// 0 for any other.
    std::size_t text_size_of(std::string_view item_name) const;
    /// The items whose conversion has failed for the first time, and why.
    std::vector<std::string> take_new_problems() { return std::exchange(new_problems_, {}); }
    /// One object: the raw values, then the `__C`, `__F` and `__L` keys.
    void append_json(accessors::TextBuffer& out);
    void append_json(std::string& out);
    /// The keys of append_json() that are not formatted text, each as `,"KEY":`. They leave out RECEIVED_COUNT, and a
    /// DERIVED PACKET_TIME, which PACKET_TIMESECONDS gives. They last as long as the decoder.
    const std::vector<std::string_view>& column_keys();
    /// Appends the value for each of those keys to its own column, with a comma after it. A limits state that
    /// append_json() would leave out is null. Returns how many characters that added.
    std::size_t append_columns(std::span<accessors::TextBuffer> columns);

private:
    struct Slot {
        const Item* item;
        std::string key;  ///< `,"NAME":`
        accessors::NumberReader reader;
        Value raw;
        std::unique_ptr<ItemText> text;  ///< Made once it has been an array, or large.
        bool is_in_text = false;         ///< This time, in place of its Values.
        bool is_left_out = false;

        void append_raw(accessors::TextBuffer& out) const;
    };

    /// What an item has besides its raw value. Most have nothing.
    struct Presentation {
        Slot* slot;
        const LimitsBands* bands;
        std::string converted_key;  ///< Each of the three is empty if the item never has it.
        std::string formatted_key;
        std::string limits_key;
        bool has_plain_words;  ///< Its states, units and format need no escapes in JSON.
        Value storage;
        const Value* converted = nullptr;
        LimitsMonitor monitor;
        LimitsState sample = LimitsState::none;  ///< By the last packet alone.
        std::optional<LimitsState> recorded;
        const AlarmLevels* levels = nullptr;

        /// Not after set_converted().
        bool is_in_text() const { return slot->is_in_text && converted->is_null(); }
        ItemLimits limits() const { return {slot->item, monitor.state(), sample, converted, levels}; }
    };

    bool has_column(const Slot& slot) const {
        return !slot.key.empty() && (&slot != time_slot_ || !slot.item->is_derived());
    }
    bool shows_state_of(const Presentation& presentation) const {
        return shows_limits_ && presentation.monitor.state() != LimitsState::none;
    }
    void append_converted(accessors::TextBuffer& out, const Presentation& presentation);
    void append_formatted(accessors::TextBuffer& out, const Presentation& presentation);
    /// For any item but an ordinary number at a fixed place.
    void read_slot(Slot& slot, const PacketReader& reader);
    void move_to_text(Slot& slot);
    ItemText& text_of(Slot& slot);
    std::size_t room_for_item() const;
    void note_text(Slot& slot, bool fits);
    void note_problem(const Item& item, const PacketReader& reader);
    /// Past the last if the item has none.
    std::size_t presentation_of(std::string_view item_name) const;
    void start_checks(const Receipt& receipt);
    void check_limits(Presentation& presentation, const PacketReader& reader, const Receipt& receipt);
    /// Null if the item's own limits hold.
    static const LimitsContext* context_in_force(const Presentation& presentation, const PacketReader& reader);

    const Packet& packet_;
    std::vector<Slot> slots_;
    std::vector<Presentation> presentations_;
    const Slot* time_slot_ = nullptr;
    bool has_limits_ = false;
    bool shows_limits_ = true;
    bool holds_states_ = false;
    Time packet_time_;
    ReceiptItems receipt_items_;
    std::vector<LimitsChange> changes_;
    std::vector<ItemLimits> alarms_;
    std::set<const Item*> failed_;
    std::vector<std::string> new_problems_;
    Presenter presenter_;
    std::size_t room_ = 0;      ///< What the packet's large items have left.
    std::vector<Slot*> large_;  ///< Those whose Values are to become text, once they are converted.
    std::vector<const Item*> left_out_;
    std::vector<std::string_view> column_keys_;  ///< Once they have been asked for.
};

/// The sizes that a packet's definition allows it. One of another size is decoded all the same.
class ExpectedSize {
public:
    explicit ExpectedSize(const Packet& packet);

    bool allows(PacketBytes& bytes) const {
        return packet_->has_variable_sizes ? allows_variable(bytes)
                                           : bytes.view().size() >= smallest_ && bytes.view().size() <= largest_;
    }
    /// For bytes that it does not allow, in words that follow the packet's name.
    std::string problem(PacketBytes& bytes) const;

private:
    bool allows_variable(PacketBytes& bytes) const;

    const Packet* packet_;
    std::size_t smallest_ = 0;
    std::size_t largest_ = accessors::max_packet_bytes;
};

}  // namespace groundgate::targets
