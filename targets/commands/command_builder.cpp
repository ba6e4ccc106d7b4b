#include "targets/commands/command_builder.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "accessors/wide_integer.hpp"
#include "targets/commands/command_buffer.hpp"
#include "targets/commands/hazards.hpp"
#include "targets/commands/whole_arguments.hpp"
#include "targets/conversions/hosted.hpp"
#include "targets/packets/packet_reader.hpp"
#include "targets/packets/records.hpp"

namespace groundgate::targets {
namespace {

using accessors::ValueError;

/// COSMOS pads what is short and cuts off fractions. XTCE has no such rule, so the value must fit as it is.
void check_exact_fit(const Item& parameter, const Value& value) {
    const Field& field = parameter.field;
    const bool has_fixed_size = !parameter.variable_size && field.total_bits() > 0;
    const auto* elements = field.array_bits ? value.get_if<Array>() : nullptr;
    if (elements != nullptr && has_fixed_size && std::ssize(*elements) != field.total_bits() / field.bit_size) {
        throw ValueError(
            fmt::format("it takes {} elements, not {}", field.total_bits() / field.bit_size, elements->size()));
    }
    for (const Value& part : elements != nullptr ? std::span(*elements) : std::span(&value, 1)) {
        const auto bytes = field.type == DataType::block && field.bit_size > 0 ? part.to_bytes() : std::nullopt;
        if (bytes && std::ssize(*bytes) != (field.bit_size + 7) / 8) {
            throw ValueError(fmt::format("it takes {} bytes, not {}", (field.bit_size + 7) / 8, bytes->size()));
        }
        if (const auto* real = part.get_if<double>();
            real != nullptr && field.is_integer() && *real != std::floor(*real)) {
            throw ValueError(fmt::format("{} is not a whole number", quote_value(part)));
        }
    }
}

std::string range_text(const Item& parameter) {
    return parameter.maximum.is_null()   ? quote_value(parameter.minimum) + " or more"
           : parameter.minimum.is_null() ? quote_value(parameter.maximum) + " or less"
                                         : quote_value(parameter.minimum) + " to " + quote_value(parameter.maximum);
}

class Builder {
public:
    Builder(const Packet& command, const CommandRequest& request)
        : command_(command), request_(request), buffer_(command), built_{.definition = &command} {
        buffer_.set_given(request.parameters);
    }

    BuiltCommand build() {
        const std::vector<const Item*> given = given_parameters();
        for (const Item& parameter : command_.items) {
            if (std::ranges::find(given, &parameter) == given.end()) {
                write_default(parameter);
            }
        }
        for (std::size_t index = 0; index < given.size(); ++index) {
            write_given(*given[index], request_.parameters[index].value);
        }
        if (command_.is_from_xtce) {
            pad_texts(given);
        }
        built_.bytes = buffer_.bytes();
        if (built_.bytes.empty() && !request_.skips_hosted_conversions) {
            throw CommandError(fmt::format("Command '{}' has no bytes to send", command_.full_name()));
        }
        built_.hazard = find_hazard(command_, built_.bytes);
        check_reads_back();
        if (command_.is_from_xtce) {
            check_lengths(given);
        }
        built_.messages_disabled = built_.messages_disabled || command_.messages_disabled;
        return std::move(built_);
    }

    void check(const Item& parameter, const Value& value) {
        // A bound such as 0.1 lies between two 32-bit floats, and either may be sent for it.
        const auto is_rounded = [&](const Value& exact) {
            return parameter.field.type == DataType::floating && parameter.field.bit_size == 32 && exact.is_number() &&
                   std::abs(*exact.to_double()) <= std::numeric_limits<float>::max() &&
                   value == Value(double{static_cast<float>(*exact.to_double())});
        };
        if ((command_.is_from_xtce || !is_computed_length(command_, parameter)) && !is_rounded(parameter.minimum) &&
            !is_rounded(parameter.maximum) && !is_rounded(parameter.default_value) &&
            std::ranges::none_of(parameter.states, is_rounded, &State::value)) {
            check_range(parameter, resolve(parameter, value));
        }
    }

private:
    std::vector<const Item*> given_parameters() const {
        std::vector<const Item*> given;
        for (const auto& [name, value] : request_.parameters) {
            const Item& parameter = find_parameter(command_, name);
            if (std::ranges::find(given, &parameter) != given.end()) {
                throw fault(parameter, " is given twice");
            }
            given.push_back(&parameter);
        }
        return given;
    }

    void check_reads_back() {
        if (buffer_.reads_back()) {
            return;
        }
        if (command_.has_variable_sizes) {
            throw CommandError(
                fmt::format("Command '{}': its length parameters cannot state these sizes", command_.full_name()));
        }
        if (!built_.hazard && std::ranges::any_of(command_.items, has_hazardous_states)) {
            built_.hazard = "Its text is ambiguous, and could mean a hazardous state";
        }
    }

    /// What the request or an assignment says that a length is, as a raw value. Null if it is left to be worked out.
    Value stated_length(const Item& length, const std::vector<const Item*>& given) {
        const auto found = std::ranges::find(given, &length);
        const Value* value = found != given.end() ? &request_.parameters[found - given.begin()].value : nullptr;
        if (length.is_fixed && value != nullptr && !(resolve(length, *value) == length.default_value)) {
            throw fault(length, " is fixed by the definition");
        }
        return length.is_fixed    ? buffer_.convert(length, length.default_value)
               : value == nullptr ? Value()
               : request_.raw     ? resolve(length, *value)
                                  : buffer_.convert(length, resolve(length, *value));
    }

    /// The length of a string may be that of its buffer, which the text need not fill.
    void pad_texts(const std::vector<const Item*>& given) {
        for (const Item& text : command_.items) {
            if (text.field.type != DataType::string || text.field.array_bits || !text.variable_size ||
                !text.variable_size->has_length_item()) {
                continue;
            }
            const Item& length = command_.items[text.variable_size->length.index];
            const Value count = length.write_conversion ? Value() : stated_length(length, given);
            try {
                if (count.get_if<Integer>() != nullptr && count == Value(static_cast<std::int32_t>(count.integer()))) {
                    const auto position = static_cast<std::size_t>(&text - command_.items.data());
                    buffer_.write_in_room(text, buffer_.read({.index = position}), count.integer());
                }
            } catch (const ValueError& error) {
                throw fault(text, fmt::format(": with {} {}, {}", length.name, quote_value(count), error.what()));
            }
        }
    }

    /// A length that was worked out must be valid, and agree with any that was stated.
    void check_lengths(const std::vector<const Item*>& given) {
        for (const Item& sized : command_.items) {
            if (!sized.variable_size || !sized.variable_size->has_length_item()) {
                continue;
            }
            const Item& length = command_.items[sized.variable_size->length.index];
            const Value sent = buffer_.read({.index = sized.variable_size->length.index});
            if (sent.is_null()) {
                continue;  // It follows an item whose end cannot be found.
            }
            if (request_.range_check) {
                check_range(length, resolve(length, sent));
            }
            if (const Value stated = stated_length(length, given); !stated.is_null() && !(stated == sent)) {
                throw fault(length,
                            fmt::format(" = {}, but the size of {} makes it {}{}", shown(length, stated), sized.name,
                                        shown(length, sent), length.is_fixed ? "" : "; leave it out"));
            }
        }
    }

    /// Builds the bytes of each element of an array of records. An element is built like a command, with the members of
    /// its object for parameters.
    Array build_records(const Item& parameter, const Value& value) const {
        if (value.get_if<Array>() == nullptr || std::ssize(value.elements()) > max_records) {
            throw ValueError(
                fmt::format(R"(it takes an array of at most {} elements, as in [{{"NAME": 1}}])", max_records));
        }
        const Packet& record = *parameter.record;
        const bool is_object = record.find(whole_record_name) == nullptr;
        Array built;
        for (const Value& element : value.elements()) {
            const Object members = is_object ? element.members() : Object{{std::string(whole_record_name), element}};
            const CommandRequest request{
                .parameters = taken_apart(record, members), .range_check = request_.range_check, .raw = request_.raw};
            try {
                if (is_object && element.get_if<Object>() == nullptr) {
                    throw CommandError(R"(it must be an object, as in {"NAME": 1})");
                }
                built.emplace_back(Blob{Builder(record, request).build().bytes});
            } catch (const ParameterError& error) {
                throw ValueError(fmt::format("in element {}, {}", built.size(), error.problem));
            } catch (const CommandError& error) {
                throw ValueError(fmt::format("in element {}: {}", built.size(), error.what()));
            }
        }
        return built;
    }

    void write_default(const Item& parameter) {
        if (command_.is_from_xtce && is_computed_length(command_, parameter)) {
            return;
        }
        if (parameter.required) {
            throw CommandError(
                fmt::format("Required command parameter '{} {}' not given", command_.full_name(), parameter.name));
        }
        if (defaults_to_template(command_, parameter)) {
            return;
        }
        const State* named = state_named_by_default(parameter);
        write(parameter, named != nullptr ? named->value : parameter.default_value, false);
    }

    void write_given(const Item& parameter, const Value& given) {
        if (is_computed_length(command_, parameter)) {
            return;
        }
        if (command_.text_template && !command_.text_template->position_of(parameter.key_or_name()) &&
            !(given == parameter.default_value)) {
            throw fault(parameter, " has no place in the command's TEMPLATE");
        }

        const Value value = resolve(parameter, given);
        if (parameter.is_fixed &&
            (!(value == parameter.default_value) || (request_.raw && parameter.write_conversion))) {
            throw fault(parameter, " is fixed by the definition");
        }
        if (request_.range_check) {
            check_range(parameter, value);
        }
        write(parameter, value, request_.raw);
    }

    /// `given`, with state names turned into their values.
    Value resolve(const Item& parameter, const Value& given) {
        if (parameter.states.empty()) {
            return given;
        }
        if (parameter.field.array_bits && given.get_if<Array>() != nullptr) {
            Array elements;
            for (const Value& element : given.elements()) {
                elements.push_back(resolve(parameter, element));
            }
            return elements;
        }
        const State* by_value = parameter.state_of(given);
        const State* by_name = request_.raw ? nullptr : parameter.state_named(plain_text(given));
        if (by_name != nullptr && by_name->value.is_null()) {
            throw fault(parameter, fmt::format(" = {} stands for no one value", by_name->name));
        }
        if (given.is_number() && by_name != nullptr && by_value != nullptr && !(by_name->value == given)) {
            throw fault(
                parameter,
                fmt::format(
                    " = {} is the name of one state and the value of the state {}; to mean the name, give it as text",
                    by_name->name, by_value->name));
        }
        const State* state = by_name != nullptr ? by_name : by_value;
        if (state == nullptr && request_.range_check) {
            std::vector<std::string> choices;
            choices.reserve(parameter.states.size());
            for (const State& choice : parameter.states) {
                choices.push_back(request_.raw ? quote_value(choice.value) : choice.name);
            }
            throw fault(parameter,
                        fmt::format(" = {} not one of {}", shown(parameter, given), accessors::join(choices, ", ")));
        }
        built_.messages_disabled = built_.messages_disabled || (state != nullptr && state->messages_disabled);
        return by_name != nullptr ? by_name->value : given;
    }

    void check_range(const Item& parameter, const Value& value) const {
        const bool takes_text = parameter.default_value.to_bytes() && parameter.states.empty();
        if (parameter.field.array_bits || takes_text) {
            return;
        }
        // A very wide integer is held as hexadecimal text. If it is too large to parse, it is beyond any bound, so it
        // is compared as an infinity.
        const Value number = !is_wide_integer(parameter.field) || value.is_number() ? value
                             : !accessors::parse_number(value.text()).is_null() ? accessors::parse_number(value.text())
                             : accessors::has_hex_prefix(value.text())          ? Value(HUGE_VAL)
                             : value.text().starts_with("-0x")                  ? Value(-HUGE_VAL)
                                                                                : value;
        const bool above = parameter.minimum.is_null() || std::is_gteq(compare_numbers(number, parameter.minimum));
        const bool below = parameter.maximum.is_null() || std::is_lteq(compare_numbers(number, parameter.maximum));
        if (!above || !below) {
            const std::string_view quote = value.to_bytes() ? "'" : "";
            throw fault(parameter,
                        fmt::format(" = {}{}{} {} {}", quote, shown(parameter, value), quote,
                                    number.is_number() ? "not in valid range of" : "is not a number; it takes",
                                    range_text(parameter)));
        }
    }

    void write(const Item& parameter, const Value& value, bool raw) {
        if (request_.skips_hosted_conversions && !raw && as_hosted(parameter.write_conversion) != nullptr) {
            return;
        }
        try {
            Value converted = parameter.record ? build_records(parameter, value)
                              : raw            ? value
                                               : buffer_.convert(parameter, value);
            if (command_.is_from_xtce) {
                check_exact_fit(parameter, converted);
            }
            buffer_.write(parameter, std::move(converted));
        } catch (const ValueError& error) {
            throw fault(parameter,
                        fmt::format(": {}", parameter.obfuscate ? "the value cannot be written" : error.what()));
        }
        if (parameter.write_conversion && !raw && !parameter.obfuscate) {
            built_.unconverted.push_back({parameter.name, value});
        }
    }

    ParameterError fault(const Item& parameter, const std::string& words) const { return {command_, parameter, words}; }

    static std::string shown(const Item& parameter, const Value& value) {
        return parameter.obfuscate ? "*****" : quote_value(value);
    }

    const Packet& command_;
    const CommandRequest& request_;
    CommandBuffer buffer_;
    BuiltCommand built_;
};

}  // namespace

void check_sendable(const Packet& command) {
    const std::string obstacle = command.disabled     ? "is disabled"
                                 : command.is_virtual ? "is VIRTUAL, and cannot be sent"
                                                      : command.obstacle;
    if (!obstacle.empty()) {
        throw CommandError(fmt::format("Command '{}' {}", command.full_name(), obstacle));
    }
}

bool is_computed_length(const Packet& command, const Item& parameter) {
    return command.has_variable_sizes && std::ranges::any_of(command.items, [&](const Item& item) {
               return item.variable_size && item.variable_size->has_length_item() &&
                      &command.items[item.variable_size->length.index] == &parameter;
           });
}

bool defaults_to_template(const Packet& command, const Item& parameter) {
    if (parameter.is_in_structure()) {
        return !command.items[parameter.structure.index].default_value.text().empty();
    }
    return command.template_bytes && !parameter.key.empty() && command.accessor != Accessor::text;
}

bool reads_given_values(const Packet& command) {
    return has_hosted_write_conversion(command) || std::ranges::any_of(command.items, [](const Item& item) {
               return item.write_conversion &&
                      std::ranges::count(item.write_conversion->inputs(), given_values_name, &ItemInput::name) > 0;
           });
}

bool has_hosted_write_conversion(const Packet& command) {
    return std::ranges::any_of(command.items,
                               [](const Item& item) { return as_hosted(item.write_conversion) != nullptr; });
}

const State* state_named_by_default(const Item& parameter) {
    const Value& value = parameter.default_value;
    const bool may_be_a_name = value.get_if<std::string>() != nullptr && parameter.state_of(value) == nullptr;
    return may_be_a_name ? parameter.state_named(value.text()) : nullptr;
}

BuiltCommand build_command(const Packet& command, const CommandRequest& request) {
    check_sendable(command);
    try {
        if (command.is_from_xtce) {
            CommandRequest by_parts = request;
            by_parts.parameters = taken_apart(command, request.parameters);
            return Builder(command, by_parts).build();
        }
        return Builder(command, request).build();
    } catch (const ValueError& error) {
        throw CommandError(fmt::format("Command '{}': {}", command.full_name(), error.what()));
    }
}

BuiltCommand build_command(const Catalog& catalog, const CommandRequest& request) {
    const Packet& command = find_command(catalog, request.target_name, request.command_name);
    BuiltCommand built = build_command(command, request);
    if (request.parameters.empty() || (!command.is_from_xtce && !command.has_identifiers())) {
        return built;
    }
    const auto is_changed_identifier = [&command](const accessors::Member& given) {
        const Item* parameter = command.resolve(accessors::to_upper(given.key));
        return parameter != nullptr && parameter->is_identifier();
    };
    const bool has_changed_identity = std::ranges::any_of(request.parameters, is_changed_identifier);
    for (const Packet& other : catalog.find(command.target_name)->commands) {
        const bool is_guarded = other.hazard || other.disabled || other.restricted;
        if ((!has_changed_identity && !is_guarded) || !could_pass_for(built, other)) {
            continue;
        }
        const std::string identity = fmt::format("parameters make it the command {}", other.full_name());
        if (other.disabled || other.restricted || other.runs_validator || !other.obstacle.empty()) {
            throw CommandError(
                fmt::format("Command '{}': its {}, which cannot be sent", command.full_name(), identity));
        }
        if (const auto hazard = built.hazard ? std::nullopt : find_hazard(other, built.bytes)) {
            built.hazard = fmt::format("Its {}: {}", identity, *hazard);
        }
    }
    return built;
}

void check_parameters(const Packet& command, ByteView bytes) {
    PacketBytes content;
    content.assign(bytes);
    const PacketReader reader(command, content);
    const CommandRequest request{.raw = true};
    Builder builder(command, request);
    for (const Item& parameter : command.items) {
        if (parameter.is_derived()) {
            continue;
        }
        Value value;
        reader.read_raw(parameter, value);
        const bool has_place = !command.text_template || command.text_template->position_of(parameter.key_or_name());
        if (value.is_null() && has_place && parameter.field.type != DataType::any) {
            throw CommandError(fmt::format("Command parameter '{} {}' cannot be read from the bytes",
                                           command.full_name(), parameter.name));
        }
        if (parameter.record) {
            for_each_record(*parameter.record, reader.bytes_of(parameter).value_or(""), [&parameter](ByteView record) {
                check_parameters(*parameter.record, record);
                return true;
            });
        }
        // A range applies to the value before its write conversion, which cannot be recovered from the bytes. And a
        // default is allowed to lie outside the range.
        if (!value.is_null() && !parameter.write_conversion && !(value == parameter.default_value)) {
            builder.check(parameter, value);
        }
    }
}

}  // namespace groundgate::targets
