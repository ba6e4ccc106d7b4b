#include <algorithm>
#include <map>

#include "accessors/binary.hpp"
#include "accessors/coercion.hpp"
#include "accessors/value_text.hpp"
#include "targets/commands/content.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

using accessors::ValueError;

class FixedContent final : public Content {
public:
    FixedContent(const Packet& packet, ByteView bytes) : bytes_(bytes) {
        bytes_.resize(std::max(bytes.size(), packet.defined_bytes()));
    }

    void write(const Item& item, Value value) override { write_binary(item.field, value, bytes_); }
    Bytes bytes() const override { return bytes_; }

private:
    Bytes bytes_;
};

/// Writing an item of variable size moves the items after it, and sets its length item. A direct write to a length item
/// is ignored, so that the two cannot disagree.
class VariableContent final : public Content {
public:
    VariableContent(const Packet& packet, std::optional<ByteView> bytes) : packet_(packet), bytes_(bytes.value_or("")) {
        PacketBytes content;
        content.assign(bytes_);
        const PacketReader reader(packet, content);
        std::int64_t extra_bits = 0;
        for (const Item& item : packet.items) {
            if (item.variable_size) {
                const std::optional<Field> found = bytes ? reader.place_of(item) : std::nullopt;
                extra_bits += (sizes_[&item] = found.value_or(item.field).total_bits()) - item.field.total_bits();
            }
        }
        const std::int64_t size = (packet.head_bits + packet.tail_bits + extra_bits + 7) / 8;
        bytes_.resize(std::max(
            bytes_.size(), static_cast<std::size_t>(std::clamp<std::int64_t>(size, 0, accessors::max_packet_bytes))));
    }

    void write(const Item& item, Value value) override {
        const auto is_its_length = [&](const auto& sized) {
            return sized.first->variable_size->has_length_item() && &length_item(*sized.first) == &item;
        };
        if (item.record) {
            write_records(item, value.get_if<Array>() != nullptr ? value.elements() : Array{Value()});
            return;
        }
        if (item.variable_size) {
            const std::int64_t bits = bits_for(item, value);
            resize(item, bits);
            state_size(item, bits);
        }
        if (const Field field = place_of(item);
            std::ranges::none_of(sizes_, is_its_length) && (!item.variable_size || field.total_bits() > 0)) {
            write_at(field, value);
        }
    }

    void write_in_room(const Item& item, Value value, std::int64_t count) override {
        const std::int64_t bits = count * item.variable_size->bits_per_count + item.variable_size->bit_offset;
        if (bits <= 0) {
            write(item, std::move(value));
            return;
        }
        resize(item, bits);
        state_size(item, bits);
        write_at(place_of(item), value);
    }

    Bytes bytes() const override { return bytes_; }

    bool reads_back() const override {
        PacketBytes content;
        content.assign(bytes_);
        const PacketReader reader(packet_, content);
        for (const auto& [item, bits] : sizes_) {
            // By the definition itself, no reader can tell where this item ends. So nothing from here on can be
            // checked.
            if (item->variable_size->extent == Extent::rest && has_variable_sizes_after(packet_, *item)) {
                break;
            }
            if (const std::optional<Field> found = reader.place_of(*item); !found || found->total_bits() != bits) {
                return false;
            }
        }
        return true;
    }

private:
    const Item& length_item(const Item& item) const { return packet_.items[item.variable_size->length.index]; }
    static bool is_one_integer(const Item& item) { return item.field.is_integer() && !item.field.array_bits; }

    Field place_of(const Item& item) const {
        Field field = item.field;
        for (const auto& [sized, bits] : sizes_) {
            if (sized == &item) {
                (field.array_bits ? *field.array_bits : field.bit_size) = bits;
            } else if (sized < &item && item.field.bit_offset >= 0) {
                field.bit_offset += bits - sized->field.total_bits();
            }
        }
        return field;
    }

    void write_at(const Field& field, const Value& value) {
        if (const auto problem = layout_problem(field)) {
            throw ValueError(*problem);
        }
        write_binary(field, value, bytes_);
    }

    static std::int64_t bits_for(const Item& item, const Value& value) {
        if (is_one_integer(item)) {
            const Integer number = accessors::to_integer(value).value_or(0);
            return *std::find_if(variable_integer_bits.begin(), variable_integer_bits.end() - 1,
                                 [&](std::int64_t bits) {
                                     const accessors::IntegerRange range = integer_range(item.field.type, bits);
                                     return number >= range.lowest && number <= range.highest;
                                 });
        }
        if (item.field.array_bits && value.get_if<Array>() == nullptr) {
            throw ValueError(fmt::format("{} is not an array; write it as [1, 2]", quote_value(value)));
        }
        return item.field.array_bits ? static_cast<std::int64_t>(value.elements().size()) * item.field.bit_size
                                     : static_cast<std::int64_t>(plain_text(value).size() + item.field.size_tag_bytes +
                                                                 (item.field.terminator ? 1 : 0)) *
                                           8;
    }

    void write_records(const Item& item, const Array& records) {
        Bytes all;
        for (const Value& record : records) {
            if (record.get_if<Blob>() == nullptr) {
                throw ValueError("its elements can be built only for a command");
            }
            all += record.text();
        }
        resize(item, std::ssize(all) * 8);
        bytes_.replace(place_of(item).bit_offset / 8, all.size(), all);
        state_size(item, std::ssize(records));
    }

    void resize(const Item& item, std::int64_t bits) {
        const VariableSize& rule = *item.variable_size;
        const Field field = place_of(item);
        const std::int64_t growth = bits - field.total_bits();
        if (rule.most_bits > 0 && bits > rule.most_bits) {
            throw ValueError(fmt::format("it has {} bits, and may have {}", bits, rule.most_bits));
        }
        if (growth % 8 != 0) {
            throw ValueError(fmt::format("{} cannot state a size of {} bits", rule.length.name, bits));
        }
        if (field.bit_offset % 8 != 0 && !is_one_integer(item)) {
            throw ValueError("an item of variable size must start on a byte boundary to be written");
        }
        // Bytes are inserted or removed at the item's first byte boundary, which keeps the neighbours' bits intact.
        const std::int64_t boundary = (field.bit_offset + 7) / 8;
        const auto size = static_cast<std::int64_t>(bytes_.size());
        if (field.bit_offset < 0 || boundary + std::max<std::int64_t>(-growth / 8, 0) > size ||
            size + growth / 8 > static_cast<std::int64_t>(accessors::max_packet_bytes)) {
            throw ValueError(
                fmt::format("it does not fit in a packet of at most {} bytes", accessors::max_packet_bytes));
        }
        bytes_.replace(boundary, std::max<std::int64_t>(-growth / 8, 0), std::max<std::int64_t>(growth / 8, 0), '\0');
        sizes_[&item] = bits;
    }

    /// Writes the item's size into its length item. `size` is in bits, or for an array of records in records.
    void state_size(const Item& item, std::int64_t size) {
        const VariableSize& rule = *item.variable_size;
        const std::int64_t counted = size - rule.bit_offset;
        if (!rule.has_length_item()) {
            return;
        }
        if (!is_one_integer(item) && (counted < 0 || counted % rule.bits_per_count != 0)) {
            throw ValueError(fmt::format("{} cannot state a size of {} {}", rule.length.name, size,
                                         item.record ? "elements" : "bits"));
        }
        write_length(length_item(item), rule.length.converted,
                     is_one_integer(item)
                         ? std::ranges::find(variable_integer_bits, size) - variable_integer_bits.begin()
                         : counted / rule.bits_per_count);
    }

    void write_length(const Item& length, bool is_converted, std::int64_t count) {
        PacketBytes content;
        content.assign(bytes_);
        const Value raw = is_converted && length.write_conversion
                              ? length.write_conversion->convert(count, PacketReader(packet_, content))
                              : count;
        try {
            if (!length.is_derived() && raw.is_null()) {
                throw ValueError(fmt::format("its write conversion cannot take {}", count));
            }
            if (!length.is_derived()) {
                write_at(place_of(length), raw);
            }
        } catch (const ValueError& error) {
            throw ValueError(fmt::format("its size cannot go into {}: {}", length.name, error.what()));
        }
    }

    const Packet& packet_;
    Bytes bytes_;
    std::map<const Item*, std::int64_t> sizes_;
};

}  // namespace

std::unique_ptr<Content> make_binary_content(const Packet& packet, std::optional<ByteView> bytes) {
    if (packet.has_variable_sizes) {
        return std::make_unique<VariableContent>(packet, bytes);
    }
    return std::make_unique<FixedContent>(packet, bytes.value_or(""));
}

}  // namespace groundgate::targets
