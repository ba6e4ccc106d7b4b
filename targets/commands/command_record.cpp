// What the record of a command holds: the values that were really sent, and none of its secrets.
#include <algorithm>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/commands/command_buffer.hpp"
#include "targets/commands/command_builder.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

/// Whether writing `given` may have changed it. Most values need not be read back.
bool could_be_altered(const Item& parameter, const Value& given) {
    const Field& field = parameter.field;
    if (field.is_integer()) {
        return field.overflow != accessors::Overflow::error || given.get_if<Integer>() == nullptr;
    }
    return field.is_bytes() && field.overflow != accessors::Overflow::error;
}

/// Padding is no change.
bool is_altered(const Value& given, const Value& held) {
    if (const auto* elements = given.get_if<Array>()) {
        const auto is_kept = [](const Value& one, const Value& other) { return !is_altered(one, other); };
        return std::ranges::mismatch(*elements, held.elements(), is_kept).in1 != elements->end();
    }
    if (held.is_number()) {
        const Value number = given.to_bytes() ? accessors::parse_number(given.text()) : given;
        return number.is_number() && !(number == held);
    }
    return given.to_bytes() && held.to_bytes() && held.text().size() < given.text().size();
}

}  // namespace

Object altered_parameters(const BuiltCommand& built, const CommandRequest& request) {
    Object altered;
    for (const auto& [name, given] : request.parameters) {
        const Item* named = built.definition->find(accessors::to_upper(name));
        if (named == nullptr) {
            continue;  // An alias, an aggregate or an array of XTCE. There a value fits exactly or is refused.
        }
        const Item& parameter = *named;
        const bool is_translated =
            !request.raw && (parameter.write_conversion ||
                             (!parameter.states.empty() && parameter.state_named(plain_text(given)) != nullptr));
        if (is_translated || !could_be_altered(parameter, given)) {
            continue;
        }
        PacketBytes bytes;
        bytes.assign(built.bytes);
        Value held;
        PacketReader(*built.definition, bytes).read_raw(parameter, held);
        if (is_altered(given, held)) {
            altered.push_back({name, std::move(held)});
        }
    }
    return altered;
}

CommandRequest with_parameters(CommandRequest request, const Object& altered) {
    for (const auto& [name, value] : altered) {
        std::ranges::find(request.parameters, name, &accessors::Member::key)->value = value;
    }
    return request;
}

Bytes obfuscated(const Packet& command, ByteView bytes) {
    if (!command.has_secrets()) {
        return Bytes(bytes);
    }
    CommandBuffer buffer(command, bytes);
    for (const Item& parameter : command.items) {
        if (parameter.obfuscate && parameter.variable_size && parameter.field.is_bytes() &&
            !parameter.field.array_bits) {
            PacketBytes content;
            content.assign(bytes);
            const Field place = PacketReader(command, content).place_of(parameter).value_or(parameter.field);
            buffer.write(parameter, Bytes(place.bit_size / 8, '\0'));
        } else if (parameter.obfuscate) {
            const DataType type = parameter.field.array_bits ? DataType::array : parameter.field.type;
            buffer.write(parameter, type == DataType::array      ? Value(Array{})
                                    : type == DataType::object   ? Value(Object{})
                                    : type == DataType::boolean  ? Value(false)
                                    : parameter.field.is_bytes() ? Value("")
                                                                 : Value(0));
        }
    }
    return buffer.bytes();
}

}  // namespace groundgate::targets
