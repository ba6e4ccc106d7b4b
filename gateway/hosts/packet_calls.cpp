#include "gateway/hosts/packet_calls.hpp"

#include <algorithm>
#include <array>

#include "accessors/binary.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "gateway/hosts/host.hpp"
#include "protocols/registry.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/conversions/hosted.hpp"
#include "targets/packets/identifier.hpp"
#include "targets/stored/definition_json.hpp"

namespace groundgate::gateway {

using accessors::Array;
using accessors::Object;
using accessors::printable;
using accessors::to_upper;
using accessors::Value;
using targets::Item;
using targets::Packet;

namespace {

targets::PacketKind kind_in(const Value& call) {
    return call["command"].is_true() ? targets::PacketKind::command : targets::PacketKind::telemetry;
}

const targets::Target& target_named(const targets::Catalog& catalog, std::string_view name) {
    const targets::Target* target = catalog.find(to_upper(name));
    if (target == nullptr) {
        throw std::runtime_error(fmt::format("there is no target '{}'", printable(name)));
    }
    return *target;
}

const Packet& packet_in(const Value& call, const targets::Catalog& catalog) {
    const targets::Target& target = target_named(catalog, call["target"].text());
    const Packet* packet = target.packets(kind_in(call)).resolve(to_upper(call["packet"].text()));
    if (packet == nullptr) {
        throw std::runtime_error(fmt::format("{} has no {} '{}'", target.name,
                                             call["command"].is_true() ? "command" : "packet",
                                             printable(call["packet"].text())));
    }
    return *packet;
}

const Item& item_in(const Value& call, const Packet& packet) {
    const Item* item = packet.resolve(to_upper(call["item"].text()));
    if (item == nullptr) {
        throw std::runtime_error(
            fmt::format("{} has no item '{}'", packet.full_name(), printable(call["item"].text())));
    }
    return *item;
}

template <typename Enum, std::size_t Count>
Enum choice_in(const Value& call, std::string_view key, const std::array<std::string_view, Count>& names) {
    const auto* found = std::ranges::find(names, call[key].text());
    if (found == names.end()) {
        throw std::runtime_error(fmt::format("there is no {} '{}'", key, printable(call[key].text())));
    }
    return static_cast<Enum>(found - names.begin());
}

accessors::Field field_in(const Value& call) {
    constexpr auto most_bits = static_cast<std::int64_t>(8 * accessors::max_packet_bytes);
    const auto bits = [&](std::string_view key) { return std::clamp(call[key].integer(), -most_bits, most_bits); };
    const accessors::Field field{
        .bit_offset = bits("bit_offset"),
        .bit_size = bits("bit_size"),
        .type = choice_in<accessors::DataType>(call, "data_type", accessors::data_type_names),
        .order = choice_in<accessors::ByteOrder>(call, "endianness", accessors::byte_order_names),
        .array_bits = call["array_size"].is_null() ? std::nullopt : std::optional(bits("array_size")),
        .overflow = choice_in<accessors::Overflow>(call, "overflow", accessors::overflow_names)};
    if (const auto problem =
            field.is_number() || field.is_bytes() ? layout_problem(field) : "it has no place in bytes") {
        throw std::runtime_error("the field cannot be used: " + *problem);
    }
    return field;
}

Value get_field(const Value& call) {
    Value value;
    read_binary(field_in(call), bytes_in(call, "data"), value);
    return value;
}

Value set_field(const Value& call) {
    accessors::Bytes bytes = bytes_in(call, "data");
    write_binary(field_in(call), call["value"], bytes);
    return accessors::to_hex(bytes);
}

/// For a CRC, and whatever else a built-in protocol adds around bytes.
Value wrap(const Value& call) {
    accessors::Bytes bytes = bytes_in(call, "data");
    protocols::make_protocol(words_in(call["words"]))->wrap(bytes, {});
    return accessors::to_hex(bytes);
}

Value list_packets(const Value& call, const targets::Catalog& catalog) {
    Array names;
    for (const Packet& packet : target_named(catalog, call["target"].text()).packets(kind_in(call))) {
        names.emplace_back(packet.name);
    }
    return names;
}

Value define(const Value& call, const targets::Catalog& catalog) {
    const Packet& packet = packet_in(call, catalog);
    Value definition = definition_to_json(packet);
    definition.member("defined_length") = packet.defined_bytes();
    return definition;
}

/// Zeros or the template, and then the ID values or all the defaults, if they are asked for.
Value blank(const Value& call, const targets::Catalog& catalog) {
    const Packet& packet = packet_in(call, catalog);
    targets::CommandBuffer buffer(packet);
    for (const Item& item : packet.items) {
        const targets::State* state = state_named_by_default(item);
        if (call["with"].text() == "ids" && item.is_identifier()) {
            buffer.write(item, item.id_value);
        } else if (call["with"].text() == "defaults" && !item.default_value.is_null() &&
                   !defaults_to_template(packet, item) && !is_computed_length(packet, item)) {
            buffer.write(item, buffer.convert(item, state != nullptr ? state->value : item.default_value));
        }
    }
    return accessors::to_hex(buffer.bytes());
}

Value get_item(const Value& call, const targets::Catalog& catalog) {
    const Packet& packet = packet_in(call, catalog);
    const accessors::Bytes data = bytes_in(call, "data");
    targets::PacketBytes bytes;
    bytes.assign(data);
    const targets::Receipt receipt{
        .time = call["time"].is_null() ? wall_time() : accessors::Time{call["time"].integer()},
        .count = static_cast<std::uint64_t>(call["count"].integer()),
        .processed = &call["results"]};
    return item_for(call, packet, targets::PacketReader(packet, bytes, &receipt));
}

Value set_item(const Value& call, const targets::Catalog& catalog) {
    const accessors::Bytes data = bytes_in(call, "data");
    targets::CommandBuffer buffer(packet_in(call, catalog), data);
    set_item_in(call, buffer);
    return accessors::to_hex(buffer.bytes());
}

Value identify(const Value& call, const targets::Catalog& catalog) {
    const accessors::Bytes data = bytes_in(call, "data");
    targets::PacketBytes bytes;
    bytes.assign(data);
    for (const Value& name : call["targets"].elements()) {
        const targets::Target* target = catalog.find(to_upper(name.text()));
        if (const Packet* packet =
                target != nullptr ? targets::Identifier(target->packets(kind_in(call))).identify(bytes) : nullptr) {
            return Array{packet->target_name, packet->name};
        }
    }
    return {};
}

Value build(const Value& call, const targets::Catalog& catalog) {
    const Packet& command = packet_in(call, catalog);
    return accessors::to_hex(build_command(command, {.target_name = command.target_name,
                                                     .command_name = command.name,
                                                     .parameters = call["parameters"].members(),
                                                     .range_check = call["range_check"].is_true(),
                                                     .raw = call["raw"].is_true()})
                                 .bytes);
}

using CatalogCall = Value (*)(const Value&, const targets::Catalog&);
constexpr auto catalog_calls = std::to_array<std::pair<std::string_view, CatalogCall>>({{"list_packets", list_packets},
                                                                                        {"define", define},
                                                                                        {"blank", blank},
                                                                                        {"get_item", get_item},
                                                                                        {"set_item", set_item},
                                                                                        {"identify", identify},
                                                                                        {"build", build}});

}  // namespace

Value packet_message(const Packet& packet, accessors::ByteView bytes, const targets::Receipt* receipt) {
    Value message = Object{{"target", packet.target_name},
                           {"packet", packet.name},
                           {"command", packet.kind == targets::PacketKind::command},
                           {"data", accessors::to_hex(bytes)}};
    if (receipt != nullptr) {
        message.member("time") = receipt->time.nanoseconds;
        message.member("count") = receipt->count;
    }
    return message;
}

Value in_scope(Value call, const Packet& packet, std::string_view scope) {
    if (const std::string name = std::string(scope) + to_upper(call["item"].text()); packet.resolve(name) != nullptr) {
        call.member("item") = name;
    }
    return call;
}

Value item_for(const Value& call, const Packet& packet, const targets::PacketReader& reader) {
    const std::string name = to_upper(call["item"].text());
    if (const auto index = packet.receipt_index(name); index && packet.find(name) == nullptr) {
        return reader.read({.name = name, .index = *index});
    }
    const Item& item = item_in(call, packet);
    const std::string_view type = call["type"].text();
    const auto index = static_cast<std::size_t>(&item - packet.items.data());
    Value value = reader.read({.converted = type != "RAW", .index = index});
    if (type == "RAW" || type == "CONVERTED" || value.is_null()) {
        return targets::with_time_tagged(std::move(value));
    }
    std::string text;
    if (item.format && value.get_if<Array>() == nullptr && (item.states.empty() || value.is_number())) {
        item.format->append(text, value);
    } else {
        text = plain_text(value);
    }
    return type == "WITH_UNITS" && item.units ? text + ' ' + item.units->symbol : text;
}

void set_item_in(const Value& call, targets::CommandBuffer& buffer) {
    const Item& item = item_in(call, buffer.definition());
    const Value& given = call["value"];
    const bool is_raw = call["type"].text() == "RAW";
    const targets::State* state = is_raw || !given.to_bytes() ? nullptr : item.state_named(given.text());
    const Value& value = state != nullptr ? state->value : given;
    try {
        buffer.write(item, is_raw ? value : buffer.convert(item, value));
    } catch (const accessors::ValueError& error) {
        throw std::runtime_error(fmt::format("{} {}: {}", buffer.definition().full_name(), item.name, error.what()));
    }
}

Value answer_about_packets(const Value& call, const targets::Catalog* catalog) {
    const std::string_view name = call["call"].text();
    if (name == "get_field" || name == "set_field" || name == "wrap") {
        return name == "get_field" ? get_field(call) : name == "set_field" ? set_field(call) : wrap(call);
    }
    const auto* known = std::ranges::find(catalog_calls, name, &std::pair<std::string_view, CatalogCall>::first);
    if (known == catalog_calls.end() || catalog == nullptr) {
        throw std::runtime_error(fmt::format("the call '{}' cannot be made here", printable(name)));
    }
    return known->second(call, *catalog);
}

}  // namespace groundgate::gateway
