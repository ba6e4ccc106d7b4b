#include "targets/commands/hazards.hpp"

#include <algorithm>

#include "targets/commands/command_buffer.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

/// What reading the parameter would give had `state` been sent. A write conversion, rounding to 32 bits or cutting to
/// size can make that differ from the state's own value. Null if the state cannot be sent.
Value as_sent(const Packet& command, const Item& parameter, const State& state, ByteView bytes) {
    try {
        CommandBuffer buffer(command, bytes);
        const bool is_array = parameter.field.array_bits.has_value();
        buffer.write(parameter, buffer.convert(parameter, is_array ? Value(Array{state.value}) : state.value));
        const Value sent = buffer.read({.index = static_cast<std::size_t>(&parameter - command.items.data())});
        return is_array && !sent.elements().empty() ? sent.elements().front() : sent;
    } catch (const accessors::ValueError&) {
        return {};
    }
}

template <typename Test>
bool any_element(const Item& parameter, const Value& value, const Test& test) {
    return parameter.field.array_bits ? std::ranges::any_of(value.elements(), test) : test(value);
}

const State* hazardous_state(const Packet& command, const Item& parameter, ByteView content) {
    PacketBytes bytes;
    bytes.assign(content);
    const PacketReader reader(command, bytes);
    Value raw;
    Value storage;
    reader.read_raw(parameter, raw);
    // If the value cannot be read back, it is assumed to be hazardous. That happens for a DERIVED parameter, for a
    // document over a size limit, and for a KEY whose filter no longer matches because its field was written.
    const auto* path = parameter.path_as<accessors::JsonPath>();
    const bool may_be_lost = path != nullptr ? path->query() != nullptr
                                             : parameter.path_as<accessors::XPath>() != nullptr &&
                                                   parameter.key.find('[') != std::string::npos;
    const bool is_unknown = raw.is_null() && (parameter.is_derived() || may_be_lost ||
                                              !reader.read_within(parameter, raw, content.size() * 2));
    const Value& readable = reader.convert(parameter, raw, storage);
    const Value& converted = readable.is_null() ? raw : readable;
    for (const State& state : parameter.states) {
        if (!state.hazard) {
            continue;
        }
        if (is_unknown) {
            return &state;
        }
        const Value sent = state.value.is_null() ? Value() : as_sent(command, parameter, state, content);
        if (any_element(parameter, converted,
                        [&](const Value& value) { return parameter.state_of(value) == &state; }) ||
            any_element(parameter, raw, [&](const Value& value) { return !sent.is_null() && value == sent; })) {
            return &state;
        }
    }
    return nullptr;
}

}  // namespace

bool has_hazardous_states(const Item& parameter) {
    return std::ranges::any_of(parameter.states, [](const State& state) { return state.hazard.has_value(); });
}

std::optional<std::string> find_hazard(const Packet& command, ByteView bytes) {
    if (command.hazard) {
        return command.hazard->empty() ? command.full_name() + " is hazardous" : *command.hazard;
    }
    for (const Item& parameter : command.items) {
        if (!has_hazardous_states(parameter)) {
            continue;
        }
        if (const State* state = hazardous_state(command, parameter, bytes)) {
            return state->hazard->empty() ? fmt::format("{} {} is hazardous", parameter.name, state->name)
                                          : *state->hazard;
        }
    }
    return std::nullopt;
}

}  // namespace groundgate::targets
