#include "targets/language/packet_checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

#include "accessors/bits.hpp"
#include "accessors/json_document.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/value_text.hpp"
#include "targets/model/item_inputs.hpp"

namespace groundgate::targets {
namespace {

void complete_binary_item(Item& item, Warnings& warnings) {
    const Field& field = item.field;
    if (const auto problem = layout_problem(field)) {
        throw ConfigError(item.where, "{}: {}", item.name, *problem);
    }
    if (!item.is_identifier()) {
        return;
    }
    // The ID value is made what reading the field would give.
    if (const auto* real = item.id_value.get_if<double>();
        real != nullptr && field.bit_size == 32 && std::abs(*real) <= std::numeric_limits<float>::max()) {
        item.id_value = double{static_cast<float>(*real)};
    }
    if (const auto bytes = item.id_value.to_bytes(); bytes && field.type == DataType::string) {
        item.id_value = std::string(bytes->substr(0, bytes->find('\0')));
    }
    if (const auto bytes = item.id_value.to_bytes(); bytes && field.bit_size > 0) {
        const auto room = static_cast<std::size_t>(field.bit_size / 8);
        if (bytes->size() > room || (field.type == DataType::block && bytes->size() < room)) {
            warnings.add(item.where, "the ID value has {} bytes and its item {}, so it matches nothing", bytes->size(),
                         room);
        }
    }
    if (const auto* whole = item.id_value.get_if<Integer>()) {
        const auto range = integer_range(field.bit_size == 1 ? DataType::unsigned_int : field.type, field.bit_size);
        if (*whole < range.lowest || *whole > range.highest) {
            warnings.add(item.where, "a {}-bit {} never reads {}, so this ID matches nothing", field.bit_size,
                         name_of(field.type), quote_value(item.id_value));
        }
    }
}

void complete_json_item(Item& item, accessors::JsonPathCache& paths) {
    try {
        item.path = item.is_derived() ? nullptr : paths.compile(item.key.empty() ? item.name : item.key);
    } catch (const accessors::ValueError& error) {
        throw ConfigError(item.key.empty() ? item.where : item.key_line, "{}", error.what());
    }
}

void check_parameter(const Item& item, Warnings& warnings) {
    if (std::is_gt(compare_numbers(item.minimum, item.maximum))) {
        warnings.add(item.where, "the minimum of {} is above its maximum, so no value can be given for it", item.name);
    }
    const bool may_take_text = dynamic_cast<const UnsupportedConversion*>(item.write_conversion.get()) != nullptr;
    if (!item.field.is_number() || item.field.array_bits || may_take_text) {
        return;
    }
    const bool needs_integers = item.field.is_integer() && !item.write_conversion;
    for (const Value* value : {&item.minimum, &item.maximum, &item.default_value}) {
        const bool fits = needs_integers ? value->get_if<Integer>() != nullptr : value->is_number();
        if (!fits && !value->is_null() && item.state_named(value->text()) == nullptr) {
            throw ConfigError(item.where, "the minimum, maximum and default of {} must be {}, not '{}'", item.name,
                              needs_integers ? "integers" : "numbers", quote_value(*value));
        }
    }
}

void warn_of_overlaps(const Packet& packet, Warnings& warnings) {
    const Item* furthest = nullptr;
    std::int64_t end = 0;
    for (const Item& item : packet.items) {
        const Field& field = item.field;
        // A little-endian bit field that spans bytes is not one run of bit offsets.
        const bool is_scattered = field.is_little_endian_bit_field() && field.bit_offset % 8 + field.bit_size > 8;
        if (item.is_derived() || field.bit_offset < 0 || is_scattered || item.overlap) {
            continue;
        }
        if (field.bit_offset < end) {
            warnings.add(item.where, "{} overlaps {}; add OVERLAP if that is meant", item.name, furthest->name);
        }
        const std::int64_t item_end =
            field.is_open_ended() ? std::numeric_limits<std::int64_t>::max() : field.bit_offset + field.total_bits();
        if (item_end > end) {
            furthest = &item;
            end = item_end;
        }
    }
}

void check_json_template(const Packet& command, Warnings& warnings) {
    accessors::JsonDocument document;
    if (!document.parse(*command.command_template)) {
        throw ConfigError(command.where, "the template of {} is not JSON: {}", command.full_name(), document.problem());
    }
    for (const Item& item : command.items) {
        Value value;
        if (item.is_identifier() && !item.key.empty()) {
            document.read(*item.path, value);
            if (value.is_null()) {
                warnings.add(item.where, "the template lacks {}, so the command goes without its ID", item.key);
            }
        }
    }
}

void complete_packet(Packet& packet, accessors::JsonPathCache& paths, Warnings& warnings) {
    const bool is_binary = packet.accessor == Accessor::binary;
    for (Item& item : packet.items) {
        if (is_binary) {
            complete_binary_item(item, warnings);
        } else {
            complete_json_item(item, paths);
        }
        check_parameter(item, warnings);
        if (item.name == "PACKET_TIME" && !item.read_conversion) {
            warnings.add(item.where, "PACKET_TIME needs unix_time_conversion.rb to become the packet's time");
        }
    }
    if (is_binary && packet.defined_bytes() > accessors::max_packet_bytes) {
        throw ConfigError(packet.where, "a packet has at most {} bytes", accessors::max_packet_bytes);
    }
    if (!is_binary && packet.kind == PacketKind::command && packet.command_template) {
        check_json_template(packet, warnings);
    }
    packet.sort_items();
    tie_conversions(packet);
    if (is_binary && !packet.ignore_overlap) {
        warn_of_overlaps(packet, warnings);
    }
}

void warn_of_identity_clashes(const PacketList& telemetry, Warnings& warnings) {
    std::map<std::string, const Packet*> by_identity;
    for (const Packet& packet : telemetry) {
        std::string identity;
        for (const Item& item : packet.items) {
            if (item.is_identifier()) {
                identity += fmt::format("{} {} {} {} {};", item.key, item.field.bit_offset, item.field.bit_size,
                                        name_of(item.field.order), to_json(item.id_value));
            }
        }
        if (!packet.is_identifiable()) {
            continue;
        }
        if (identity.empty() && !packet.catch_all && telemetry.size() > 1) {
            warnings.add(packet.where, "{} has no ID item, so it matches any bytes; add CATCHALL if that is meant",
                         packet.full_name());
        } else if (const auto [other, is_new] = by_identity.try_emplace(identity, &packet); !is_new) {
            warnings.add(packet.where, "{} has the same ID values as {}, so only one of them is ever identified",
                         packet.full_name(), other->second->name);
        }
    }
}

}  // namespace

void complete_target(Target& target, accessors::JsonPathCache& paths, Warnings& warnings) {
    for (PacketList* packets : {&target.telemetry, &target.commands}) {
        for (Packet& packet : *packets) {
            complete_packet(packet, paths, warnings);
        }
    }
    warn_of_identity_clashes(target.telemetry, warnings);
}

}  // namespace groundgate::targets
