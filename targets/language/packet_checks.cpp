#include "targets/language/packet_checks.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "accessors/bits.hpp"
#include "accessors/cbor.hpp"
#include "accessors/json_document.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/conversions/polynomial.hpp"
#include "targets/conversions/simple.hpp"
#include "targets/language/identity_checks.hpp"
#include "targets/language/packet_edits.hpp"
#include "targets/packets/completion.hpp"
#include "targets/packets/packet_bytes.hpp"

namespace groundgate::targets {
namespace {

void check_binary_identifier(Item& item, Warnings& warnings) {
    const Field& field = item.field;
    // Convert the ID value to what reading the field would give, or the two would never compare equal.
    if (const auto* real = item.id_value.get_if<double>();
        real != nullptr && field.bit_size == 32 && std::abs(*real) <= std::numeric_limits<float>::max()) {
        item.id_value = double{static_cast<float>(*real)};
    }
    if (const auto bytes = item.id_value.to_bytes(); bytes && field.type == DataType::string) {
        item.id_value = std::string(bytes->substr(0, bytes->find('\0')));
    }
    if (const auto bytes = item.id_value.to_bytes(); bytes && field.is_bytes() && field.bit_size > 0) {
        const auto room = static_cast<std::size_t>(field.bit_size / 8);
        if (bytes->size() > room || (field.type == DataType::block && bytes->size() < room)) {
            warnings.add(item.where, "the ID value has {} bytes and its item {}, so it matches nothing", bytes->size(),
                         room);
        }
    }
    if (const auto* whole = item.id_value.get_if<Integer>(); whole != nullptr && field.bit_size <= 64) {
        const auto range = integer_range(field.bit_size == 1 ? DataType::unsigned_int : field.type, field.bit_size);
        if (*whole < range.lowest || *whole > range.highest) {
            warnings.add(item.where, "a {}-bit {} never reads {}, so this ID matches nothing", field.bit_size,
                         name_of(field.type), quote_value(item.id_value));
        }
    }
}

void check_processor_use(Packet& packet, Item& item, ListIndex& lists, Warnings& warnings) {
    const auto* use = dynamic_cast<const ProcessorConversion*>(item.read_conversion.get());
    if (use == nullptr) {
        return;
    }
    const Processor* processor = lists.find("processors", packet.processors, use->processor(), &Processor::name);
    if (processor == nullptr) {
        warnings.add(item.where, "{} has no processor {} that groundgate can run, so {} is null", packet.full_name(),
                     use->processor(), item.name);
        item.read_conversion = std::make_shared<UnsupportedConversion>(
            "ProcessorConversion", item.where, fmt::format("groundgate cannot run the processor {}", use->processor()));
        return;
    }
    const std::string results = processor->is_watermark() ? " HIGH_WATER LOW_WATER " : " MIN MAX MEAN STDDEV ";
    if (!processor->code && results.find(' ' + use->result() + ' ') == std::string::npos) {
        warnings.add(item.where, "{} is always 0, since the results of {} are{}", item.name, processor->name, results);
    }
}

void check_parameter(const Item& item, Warnings& warnings) {
    if (std::is_gt(compare_numbers(item.minimum, item.maximum))) {
        warnings.add(item.where, "the minimum of {} is above its maximum, so no value can be given for it", item.name);
    }
    const bool may_take_text =
        item.write_conversion && dynamic_cast<const PolynomialConversion*>(item.write_conversion.get()) == nullptr;
    if (!item.field.is_number() || item.field.array_bits || item.field.bit_size > 64 || may_take_text) {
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
        if (item.is_derived() || item.is_in_structure() || field.bit_offset < 0 || is_scattered || item.overlap) {
            continue;
        }
        if (field.bit_offset < end) {
            warnings.add(item.where, "{} overlaps {}; add OVERLAP if that is meant", item.name, furthest->name);
        }
        const std::int64_t item_end = field.is_open_ended() && !item.variable_size
                                          ? std::numeric_limits<std::int64_t>::max()
                                          : field.bit_offset + field.total_bits();
        if (item_end > end) {
            furthest = &item;
            end = item_end;
        }
    }
}

void check_document_template(const Packet& command, Warnings& warnings) {
    PacketBytes bytes;
    bytes.assign(*command.template_bytes);
    if (const std::string problem = bytes.problem_as(command); !problem.empty()) {
        throw ConfigError(command.where, "the template of {} is {}", command.full_name(), problem);
    }
    for (const Item& item : command.items) {
        Value value;
        if (item.is_identifier() && !item.key.empty()) {
            bytes.read(item, value);
            if (value.is_null()) {
                warnings.add(item.where, "the template lacks {}, so the command goes without its ID", item.key);
            }
        }
    }
}

bool has_query(const Item& item) {
    const auto* path = item.path_as<accessors::JsonPath>();
    return path != nullptr && path->query() != nullptr;
}

void check_queries(const Packet& command, Warnings& warnings) {
    const Value document = command.accessor == Accessor::json
                               ? accessors::parse_json(command.template_bytes.value_or("{}")).value_or(Value())
                               : accessors::parse_cbor(command.template_bytes.value_or("")).root;
    for (const Item& item : command.items) {
        try {
            if (has_query(item)) {
                Value copy = document;
                item.path_as<accessors::JsonPath>()->write(copy, {});
            }
        } catch (const accessors::ValueError& error) {
            warnings.leave_out(
                {LeftOut::Kind::item, command.full_name() + ' ' + item.name, item.key_line, error.what()});
        }
    }
}

/// A VALIDATOR that cannot run is an obstacle too, but its own line has had the warning.
void warn_of_obstacle(const Packet& packet, Warnings& warnings) {
    if (!packet.obstacle.empty() && (packet.validator.empty() || packet.runs_validator)) {
        warnings.add(packet.where, "{} {}, so it will be refused", packet.full_name(), packet.obstacle);
    }
}

void check_text_template(const Packet& packet, Warnings& warnings) {
    warn_of_obstacle(packet, warnings);
    for (const Item& item : packet.items) {
        if (!item.is_derived() && !packet.text_template->position_of(item.key_or_name())) {
            warnings.add(item.where, "{} has no place in the TEMPLATE, so it is {}", item.name,
                         packet.kind == PacketKind::command ? "not sent" : "null");
        }
    }
}

void check_packet(Packet& packet, Warnings& warnings) {
    const bool is_binary = packet.accessor == Accessor::binary;
    ListIndex lists;
    for (Item& item : packet.items) {
        if (is_binary && item.is_identifier()) {
            check_binary_identifier(item, warnings);
        }
        if (!packet.is_from_xtce) {
            check_parameter(item, warnings);
        }
        check_processor_use(packet, item, lists, warnings);
        if (const auto* path = item.path_as<accessors::JsonPath>();
            path != nullptr && !item.key.empty() && !path->is_standard()) {
            warnings.add(item.key_line,
                         "{} is not JSONPath by RFC 9535, and is read as plain names and indexes; put an unusual name "
                         "in brackets, as in $['a-b']",
                         item.key);
        }
        if (item.name == "PACKET_TIME" && !item.read_conversion) {
            warnings.add(item.where, "PACKET_TIME needs unix_time_conversion.rb to become the packet's time");
        }
    }
    if (packet.text_template) {
        check_text_template(packet, warnings);
    } else if (!is_binary && packet.kind == PacketKind::command && packet.template_bytes &&
               packet.accessor != Accessor::unsupported) {
        check_document_template(packet, warnings);
        if (packet.accessor == Accessor::cbor) {
            warn_of_obstacle(packet, warnings);
        }
    }
    if (!is_binary && packet.kind == PacketKind::command && std::ranges::any_of(packet.items, has_query)) {
        check_queries(packet, warnings);
    }
    if (is_binary && !packet.ignore_overlap) {
        warn_of_overlaps(packet, warnings);
    }
}

/// Marks as a response each packet whose name fits `name`, in which each `<NAME>` stands for a parameter's value. False
/// if none fits.
bool mark_any_like(const std::string& name, PacketList& telemetry) {
    const accessors::TextTemplate pattern(name);
    bool found = false;
    for (Packet& packet : telemetry) {
        if (!pattern.names().empty() && pattern.match(packet.name)) {
            packet.is_response = found = true;
        }
    }
    return found;
}

/// The decoded form has `A__C` for the converted value of `A`. COSMOS 4 let an item have such a name.
void check_for_hidden_forms(Packet& packet, Warnings& warnings) {
    for (const Item& item : packet.items) {
        const std::string_view name = item.name;
        const bool is_like_a_form =
            name.ends_with("__C") || name.ends_with("__F") || name.ends_with("__U") || name.ends_with("__L");
        if (is_like_a_form && packet.find(name.substr(0, name.size() - 3)) != nullptr) {
            const std::string problem =
                fmt::format("{} is also the name of a form of {}", name, name.substr(0, name.size() - 3));
            warnings.add(item.where, "{}, so {} is left out; rename one", problem, packet.full_name());
            packet.unsupported = item.where.prefix(problem);
        }
    }
}

/// The TEMPLATE protocol names a command's reply in a parameter.
void mark_response(std::span<Target> targets, const Packet& command, ListIndex& lists, Warnings& warnings) {
    constexpr std::size_t most_hints = 20;  // Each compares the name with that of every packet.
    const Item* named = command.find("RSP_PACKET");
    const PacketName name = command.response.value_or(
        PacketName{command.target_name, accessors::to_upper(named != nullptr ? named->default_value.text() : "")});
    if (name.packet.empty()) {
        return;
    }
    PacketList& telemetry = lists.find("targets", targets, name.target, &Target::name)->telemetry;
    if (Packet* response = telemetry.find(name.packet)) {
        response->is_response = true;
    } else if (command.response || !mark_any_like(name.packet, telemetry)) {
        warnings.add(command.where, "the reply to {} is {} {}, which is not defined{}", command.full_name(),
                     name.target, name.packet,
                     warnings.messages.size() < most_hints ? did_you_mean_one_of(name.packet, telemetry) : "");
    }
}

}  // namespace

void complete_targets(std::span<Target> targets, Warnings& warnings) {
    complete_targets(targets, {}, warnings);
}

void complete_targets(std::span<Target> targets, std::span<const Interface> links, Warnings& warnings) {
    accessors::JsonPathCache paths;
    ListIndex lists;
    for (Target& target : targets) {
        for (PacketList* packets : {&target.telemetry, &target.commands}) {
            for (Packet& packet : *packets) {
                close_gaps(packet);
                std::erase_if(packet.processors, [](const Processor& processor) { return !processor.where.file; });
                check_for_hidden_forms(packet, warnings);
                complete_packet(packet, paths, warnings);
                check_packet(packet, warnings);
            }
        }
        for (const Packet& command : target.commands) {
            mark_response(targets, command, lists, warnings);
        }
    }
    for (const Target& target : targets) {
        warn_of_identity_clashes(target, links, warnings);
    }
}

}  // namespace groundgate::targets
