#include "targets/packets/packet_reader.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "accessors/binary.hpp"
#include "accessors/coercion.hpp"
#include "accessors/number_reader.hpp"
#include "accessors/packed.hpp"
#include "accessors/value_text.hpp"
#include "targets/conversions/hosted.hpp"
#include "targets/conversions/time_codes.hpp"
#include "targets/packets/records.hpp"

namespace groundgate::targets {
namespace {

/// Tools differ on whether a string's tag or terminator counts, so in reading it does not.
bool is_too_long(const Item& item, std::int64_t bits) {
    const std::int64_t most = item.variable_size ? item.variable_size->most_bits : 0;
    return most > 0 && bits - 8 * std::int64_t{item.field.size_tag_bytes + (item.field.terminator ? 1 : 0)} > most;
}

/// In JSON, each has at least a digit and a comma.
std::size_t most_values_in(std::size_t room) {
    return std::min(room / 2, accessors::max_held_values);
}

}  // namespace

bool has_variable_sizes_after(const Packet& packet, const Item& item) {
    return std::any_of(&item + 1, packet.items.data() + packet.items.size(), [](const Item& later) {
        return later.field.bit_offset >= 0 && (later.variable_size || later.presence || later.is_anchored);
    });
}

PacketReader::PacketReader(const Packet& packet, PacketBytes& bytes, const Receipt* receipt)
    : packet_(packet), bytes_(bytes), receipt_(receipt) {
    if (packet.has_variable_sizes) {
        place_items();
    }
}

void PacketReader::place_items() {
    places_.reserve(packet_.items.size());
    std::int64_t end = 0;
    for (const Item& item : packet_.items) {
        const std::optional<Field>& field = places_.emplace_back(item.is_in_structure() ? std::nullopt : place(item));
        end = field && field->bit_offset >= 0 ? std::max(end, field->bit_offset + field->total_bits()) : end;
    }
    // With explicit locations, the last item need not be the furthest.
    if (packet_.is_from_xtce && shift_) {
        shift_ = end - packet_.head_bits;
    }
}

std::optional<Field> PacketReader::place(const Item& item) {
    Field field = item.field;
    const Value is_present = item.presence ? item.presence->condition->convert({}, *this) : Value(true);
    if (field.bit_offset < 0) {
        return is_present.is_true() ? std::optional(field) : std::nullopt;
    }
    if (!is_present.is_true()) {
        shift_ = shift_ && !is_present.is_null() ? std::optional(*shift_ - item.presence->bits) : std::nullopt;
        for (const ItemInput& earlier :
             is_present.is_null() ? std::span<const ItemInput>() : item.presence->otherwise) {
            if (earlier.index < places_.size() && places_[earlier.index]) {
                return places_[earlier.index];
            }
        }
        return std::nullopt;
    }
    shift_ = item.is_anchored ? 0 : shift_;
    if (item.is_derived()) {
        return field;
    }
    field.bit_offset += shift_.value_or(0);
    if (item.variable_size) {
        const std::optional<std::int64_t> bits =
            !shift_ || field.bit_offset < 0 ? std::nullopt : variable_bits(item, field);
        shift_ =
            bits && !is_too_long(item, *bits) ? std::optional(*shift_ + *bits - item.field.total_bits()) : std::nullopt;
        (field.array_bits ? *field.array_bits : field.bit_size) = bits.value_or(0);
    }
    return shift_ && field.bit_offset >= 0 && !layout_problem(field) ? std::optional(field) : std::nullopt;
}

std::optional<std::int64_t> PacketReader::variable_bits(const Item& item, const Field& field) const {
    const ByteView rest = bytes_.view().substr(std::min<std::size_t>(field.bit_offset / 8, bytes_.view().size()));
    const bool is_aligned = field.bit_offset % 8 == 0;
    if (item.record) {
        const auto size =
            is_aligned ? size_of_records(*item.record, rest, stated_size(item).value_or(-1)) : std::nullopt;
        return size ? std::optional(static_cast<std::int64_t>(*size) * 8) : std::nullopt;
    }
    if (item.variable_size->has_length_item()) {
        return stated_size(item);
    }
    if (item.variable_size->extent == Extent::time_code) {
        const auto code = is_aligned ? TimeCode::of(rest) : std::nullopt;
        return code ? std::optional(static_cast<std::int64_t>(code->pfield_bytes + code->size()) * 8) : std::nullopt;
    }
    return item.variable_size->extent == Extent::rest ? bits_left_for(item, field)
                                                      : delimited_bits(field, bytes_.view());
}

std::optional<std::int64_t> PacketReader::bits_left_for(const Item& item, const Field& field) const {
    const std::int64_t kept =
        std::max(packet_.head_bits - item.field.bit_offset + packet_.tail_bits, -item.variable_size->bit_offset);
    const std::int64_t bits = std::ssize(bytes_.view()) * 8 - field.bit_offset - kept;
    return bits >= 0 && !has_variable_sizes_after(packet_, item) ? std::optional(bits / 8 * 8) : std::nullopt;
}

std::optional<std::int64_t> PacketReader::stated_size(const Item& item) const {
    const VariableSize& rule = *item.variable_size;
    const Item& length_item = packet_.items[rule.length.index];
    Value raw;
    Value storage;
    read_raw(length_item, raw);
    const Value& length = rule.length.converted ? convert(length_item, raw, storage) : raw;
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
    if (!packet_.has_variable_sizes || (item.field.bit_offset < 0 && !item.presence)) {
        return item.field;
    }
    const auto position = static_cast<std::size_t>(&item - packet_.items.data());
    return position < places_.size() ? places_[position] : std::nullopt;
}

std::optional<ByteView> PacketReader::bytes_of(const Item& item) const {
    const std::optional<Field> field = place_of(item);
    if (!field) {
        return std::nullopt;
    }
    const std::int64_t all = std::ssize(bytes_.view()) * 8;
    const std::int64_t start = field->bit_offset + (field->bit_offset < 0 ? all : 0);
    const std::int64_t end = field->total_bits() + (field->is_open_ended() && !item.variable_size ? all : start);
    return start >= 0 && start <= end && end <= all ? std::optional(bytes_.view().substr(start / 8, (end - start) / 8))
                                                    : std::nullopt;
}

PacketBytes& PacketReader::document_of(const Item& item) const {
    return item.is_in_structure() ? bytes_.part(bytes_of(packet_.items[item.structure.index]).value_or("")) : bytes_;
}

accessors::Walk PacketReader::walk_records(const Item& item, const accessors::ElementVisitor& visit,
                                           std::size_t most_values, bool are_held) const {
    const std::optional<ByteView> bytes = bytes_of(item);
    if (!bytes) {
        return accessors::Walk::no_array;
    }
    std::size_t values_left = most_values;
    const bool is_whole = for_each_record(*item.record, *bytes, [&](ByteView record) {
        values_left = are_held ? values_left : most_values;
        std::optional<Value> value = read_record(*item.record, record, values_left);
        return value && visit(*value);
    });
    return is_whole ? accessors::Walk::whole : accessors::Walk::stopped;
}

bool PacketReader::read_records(const Item& item, Value& out, std::size_t most_values) const {
    Array records;
    const auto keep = [&records](Value& record) {
        records.push_back(std::move(record));
        return true;
    };
    const accessors::Walk walk = walk_records(item, keep, most_values, true);
    out = walk == accessors::Walk::whole ? Value(std::move(records)) : Value();
    return walk != accessors::Walk::stopped;
}

bool PacketReader::lacks_trailer_of(const Item& item) const {
    return item.field.bit_offset < 0 && packet_.is_from_xtce && shift_ &&
           (!packet_.has_variable_sizes || places_.size() == packet_.items.size()) &&
           std::ssize(bytes_.view()) * 8 + item.field.bit_offset < packet_.head_bits + *shift_;
}

std::optional<Field> PacketReader::array_place_of(const Item& item) const {
    if (item.accessor != Accessor::binary || !item.field.array_bits || lacks_trailer_of(item)) {
        return std::nullopt;
    }
    const std::optional<Field> field = place_of(item);
    return field && item.variable_size && field->total_bits() == 0 ? std::nullopt : field;
}

bool PacketReader::read_within(const Item& item, Value& out, std::size_t room) const {
    if (item.accessor != Accessor::binary && !item.is_derived()) {
        return document_of(item).read_within(item, out, most_values_in(room));
    }
    if (item.record) {
        return read_records(item, out, most_values_in(room));
    }
    if (const std::optional<Field> field = array_place_of(item);
        field && count_elements(*field, bytes_.view()) > most_values_in(room)) {
        out = {};
        return false;
    }
    // Copying a block that will not be shown would take long for nothing.
    if (item.field.type == DataType::block && item.field.is_open_ended() && !item.variable_size &&
        !item.read_conversion &&
        std::cmp_greater(std::ssize(bytes_.view()) - shift_.value_or(0) / 8, packet_.defined_bytes() + room / 2)) {
        out = {};
        return false;
    }
    read_raw(item, out);
    return true;
}

accessors::Walk PacketReader::for_each_element(const Item& item, const accessors::ElementVisitor& visit,
                                               std::size_t room) const {
    if (item.is_derived() || as_hosted(item.read_conversion) != nullptr ||
        (!item.field.array_bits && item.read_conversion && item.read_conversion->is_users_code())) {
        return accessors::Walk::no_array;
    }
    if (item.accessor != Accessor::binary) {
        return document_of(item).for_each_element(item, visit, most_values_in(room));
    }
    if (item.record) {
        return walk_records(item, visit, most_values_in(room), false);
    }
    const std::optional<Field> field = array_place_of(item);
    return !field ? accessors::Walk::no_array
           : count_elements(*field, bytes_.view()) > room / 2
               ? accessors::Walk::stopped
               : accessors::for_each_element(*field, bytes_.view(), visit);
}

void PacketReader::read_raw(const Item& item, Value& out) const {
    if (lacks_trailer_of(item)) {
        out = {};
        return;
    }
    if (item.is_derived()) {
        out = !item.read_conversion               ? Value()
              : item.read_conversion->is_hosted() ? HostedConversion::result_for(item, {}, *this)
                                                  : item.read_conversion->convert({}, *this);
    } else if (!packet_.has_variable_sizes || item.is_in_structure()) {
        document_of(item).read(item, out);
    } else if (item.record) {
        read_records(item, out, accessors::max_held_values);
    } else if (const std::optional<Field> field = place_of(item); !field) {
        out = {};
    } else {
        if (item.variable_size && field->total_bits() == 0) {
            const bool is_reached = field->bit_offset <= static_cast<std::int64_t>(bytes_.view().size()) * 8;
            out = !is_reached                      ? Value()
                  : field->array_bits              ? Value(Array{})
                  : field->type == DataType::block ? Value(Blob{})
                                                   : Value("");
        } else {
            read_binary(*field, bytes_.view(), out);
        }
    }
}

const Value& PacketReader::convert(const Item& item, const Value& raw, Value& storage) const {
    if (!item.read_conversion || item.is_derived() || raw.is_null()) {
        return raw;  // NOLINT(bugprone-return-const-ref-from-parameter): copying would allocate.
    }
    if (item.read_conversion->is_hosted()) {
        return storage = HostedConversion::result_for(item, raw, *this);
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
    if (input.index < packet_.items.size()) {
        return read_item(packet_.items[input.index], input.converted);
    }
    return input.name == given_values_name ? Object()
                                           : read_receipt_item(receipt_item_names[input.index - packet_.items.size()]);
}

Value PacketReader::read_item(const Item& item, bool is_converted) const {
    Value raw;
    // Every packet that has a time of its own comes this way, for an ordinary number or two.
    const bool is_in_place = item.accessor == Accessor::binary && !packet_.has_variable_sizes;
    if ((!is_in_place || !accessors::NumberReader(item.field).read(bytes_.view(), raw)) &&
        !read_within(item, raw, std::numeric_limits<std::size_t>::max())) {
        report(fmt::format("{} has more than {} values", item.name, accessors::max_held_values));
    }
    if (is_converted && (item.read_conversion || !item.states.empty())) {
        Value storage;
        const Value& converted = convert(item, raw, storage);
        const State* state = item.state_of(converted);
        raw = state != nullptr ? Value(state->name) : converted;
    }
    return raw;
}

Time PacketReader::packet_time() const {
    const Item* item = packet_.find("PACKET_TIME");
    const Value own = item != nullptr ? read_item(*item, true) : Value();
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
