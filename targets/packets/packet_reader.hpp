#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "targets/packets/packet_bytes.hpp"

namespace groundgate::targets {

/// The sizes of an integer whose length item is 0, 1, 2 or 3.
inline constexpr std::array<std::int64_t, 4> variable_integer_bits{6, 14, 30, 62};

/// If so, an item that takes the rest of the packet has no end that can be found.
bool has_variable_sizes_after(const Packet& packet, const Item& item);

/// Reads values from bytes whose definition is known.
class PacketReader final : public ItemSource {
public:
    PacketReader(const Packet& packet, PacketBytes& bytes, const Receipt* receipt = nullptr);

    /// For a DERIVED item, this is the result of its conversion.
    void read_raw(const Item& item, Value& out) const;
    /// The same, but false and null if its JSON could not fit in `room`, or it has more than max_held_values.
    bool read_within(const Item& item, Value& out, std::size_t room) const;
    /// The raw elements of an array, unless its conversion needs them all at once. It stops at the start if their JSON
    /// could not fit in `room`.
    accessors::Walk for_each_element(const Item& item, const accessors::ElementVisitor& visit, std::size_t room) const;
    /// `raw` after the item's read conversion: either `raw` itself, or `storage`.
    const Value& convert(const Item& item, const Value& raw, Value& storage) const;
    Value read(const ItemInput& input) const override;
    const Receipt* receipt() const override { return receipt_; }
    ByteView packet_bytes() const override { return bytes_.view(); }
    void report(std::string_view problem) const override { problem_ = problem; }
    /// The last that a conversion has reported, which is then forgotten.
    std::string take_problem() const { return std::exchange(problem_, {}); }
    bool has_problem() const { return !problem_.empty(); }

    /// The item PACKET_TIME, or else the time of receipt.
    Time packet_time() const;
    /// Where an item of a binary packet lies in these bytes. Nothing if the size of one before it cannot be known.
    /// For an item of variable size, a size of 0 means that it is empty.
    std::optional<Field> place_of(const Item& item) const;
    /// Those of a BLOCK or of an array of records, where they lie. Nothing unless they are all there.
    std::optional<ByteView> bytes_of(const Item& item) const;
    /// What the items of variable size add to the defined length, if that can be known.
    std::optional<std::int64_t> extra_bits() const { return shift_; }

private:
    void place_items();
    std::optional<Field> place(const Item& item);
    /// `field` is where it starts.
    std::optional<std::int64_t> variable_bits(const Item& item, const Field& field) const;
    std::optional<std::int64_t> stated_size(const Item& item) const;
    std::optional<std::int64_t> bits_left_for(const Item& item, const Field& field) const;
    /// The packet, or the structure that the item is in.
    PacketBytes& document_of(const Item& item) const;
    /// Each may have `most_values`, or if `are_held`, all of them together.
    accessors::Walk walk_records(const Item& item, const accessors::ElementVisitor& visit, std::size_t most_values,
                                 bool are_held) const;
    bool read_records(const Item& item, Value& out, std::size_t most_values) const;
    /// Whether the packet is too short to have the trailer that the item is in.
    bool lacks_trailer_of(const Item& item) const;
    /// Nothing unless it is an array of a binary packet that has any elements here.
    std::optional<Field> array_place_of(const Item& item) const;
    Value read_item(const Item& item, bool is_converted) const;
    Value read_receipt_item(std::string_view name) const;

    const Packet& packet_;
    PacketBytes& bytes_;
    const Receipt* receipt_;
    std::vector<std::optional<Field>> places_;  ///< Only for a packet with variable sizes.
    std::optional<std::int64_t> shift_ = 0;
    mutable std::string problem_;
};

}  // namespace groundgate::targets
