#include "targets/packets/packet_reader.hpp"

#include <cmath>

#include "accessors/binary.hpp"
#include "accessors/coercion.hpp"
#include "accessors/value_text.hpp"

namespace groundgate::targets {

PacketReader::PacketReader(const Packet& packet, PacketBytes& bytes, const Receipt* receipt)
    : packet_(packet), bytes_(bytes), receipt_(receipt) {
    if (packet.has_variable_sizes) {
        place_items();
    }
}

void PacketReader::place_items() {
    places_.reserve(packet_.items.size());
    for (const Item& item : packet_.items) {
        Field field = item.field;
        if (item.is_derived() || field.bit_offset < 0) {
            places_.emplace_back(field);
            continue;
        }
        field.bit_offset += shift_.value_or(0);
        if (item.variable_size) {
            const std::optional<std::int64_t> bits = shift_ ? variable_bits(item) : std::nullopt;
            shift_ = bits ? std::optional(*shift_ + *bits - item.field.total_bits()) : std::nullopt;
            (field.array_bits ? *field.array_bits : field.bit_size) = bits.value_or(0);
        }
        places_.push_back(shift_ && field.bit_offset >= 0 && !layout_problem(field) ? std::optional(field)
                                                                                    : std::nullopt);
    }
}

std::optional<std::int64_t> PacketReader::variable_bits(const Item& item) const {
    const VariableSize& rule = *item.variable_size;
    const Item& length_item = packet_.items[rule.length.index];
    Value raw;
    Value storage;
    read_raw(length_item, raw);
    const Value& length = convert(length_item, raw, storage);
    const auto count = length.is_number() ? accessors::to_integer(length) : std::nullopt;
    if (!count || !(Value(*count) == length) || *count != static_cast<std::int32_t>(*count)) {
        return std::nullopt;
    }
    if (item.field.is_integer() && !item.field.array_bits) {
        return *count >= 0 && *count < 4 ? std::optional(variable_integer_bits[static_cast<std::size_t>(*count)])
                                         : std::nullopt;
    }
    const Integer bits = *count * rule.bits_per_count + rule.bit_offset;
    return bits >= 0 && bits <= Integer{accessors::max_packet_bytes} * 8
               ? std::optional(static_cast<std::int64_t>(bits))
               : std::nullopt;
}

std::optional<Field> PacketReader::place_of(const Item& item) const {
    if (!packet_.has_variable_sizes || item.field.bit_offset < 0) {
        return item.field;
    }
    const auto position = static_cast<std::size_t>(&item - packet_.items.data());
    return position < places_.size() ? places_[position] : std::nullopt;
}

void PacketReader::read_raw(const Item& item, Value& out) const {
    if (item.is_derived()) {
        out = item.read_conversion ? item.read_conversion->convert({}, *this) : Value();
    } else if (!packet_.has_variable_sizes) {
        bytes_.read(item, out);
    } else if (const std::optional<Field> field = place_of(item); !field) {
        out = {};
    } else {
        // With no bytes after it, "to the end" is empty.
        const bool is_empty = item.variable_size && field->total_bits() == 0;
        read_binary(
            *field,
            bytes_.view().substr(0, is_empty ? static_cast<std::size_t>(field->bit_offset / 8) : ByteView::npos), out);
    }
}

const Value& PacketReader::convert(const Item& item, const Value& raw, Value& storage) const {
    if (!item.read_conversion || item.is_derived() || raw.is_null()) {
        return raw;  // NOLINT(bugprone-return-const-ref-from-parameter): copying would allocate.
    }
    if (const auto* elements = raw.get_if<Array>();
        elements != nullptr && (item.field.array_bits || !item.read_conversion->is_users_code())) {
        auto& results = storage.become<Array>();
        results.resize(elements->size());
        for (std::size_t index = 0; index < results.size(); ++index) {
            results[index] = item.read_conversion->convert((*elements)[index], *this);
        }
        return storage;
    }
    return storage = item.read_conversion->convert(raw, *this);
}

Value PacketReader::read(const ItemInput& input) const {
    if (input.index >= packet_.items.size()) {
        return read_receipt_item(receipt_item_names[input.index - packet_.items.size()]);
    }
    const Item& item = packet_.items[input.index];
    Value raw;
    read_raw(item, raw);
    if (!input.converted) {
        return raw;
    }
    Value storage;
    const Value& converted = convert(item, raw, storage);
    const State* state = item.state_of(converted);
    return state != nullptr ? Value(state->name) : converted;
}

Time PacketReader::packet_time() const {
    const Item* item = packet_.find("PACKET_TIME");
    const Value own = item != nullptr
                          ? read({.converted = true, .index = static_cast<std::size_t>(item - packet_.items.data())})
                          : Value();
    return own.get_if<Time>() != nullptr ? *own.get_if<Time>() : receipt_ != nullptr ? receipt_->time : Time{};
}

Value PacketReader::read_receipt_item(std::string_view name) const {
    if (receipt_ == nullptr) {
        return {};
    }
    if (name == "RECEIVED_COUNT") {
        return receipt_->count;
    }
    const Time time = name.starts_with("PACKET") ? packet_time() : receipt_->time;
    const std::int64_t microseconds = time.nanoseconds / 1000;
    return name.ends_with("SECONDS") ? Value(static_cast<double>(microseconds) / 1e6)
                                     : Value(time_text(time, accessors::TimeStyle::formatted));
}

}  // namespace groundgate::targets
