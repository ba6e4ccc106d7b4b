#include "targets/commands/command_buffer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "accessors/binary.hpp"
#include "accessors/coercion.hpp"
#include "accessors/json_writer.hpp"
#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {
namespace {

using accessors::ValueError;

/// Checks that an instrument could read `value` as ordinary JSON, and turns bytes that are text into text.
void prepare_for_json(Value& value) {
    if (const auto* real = value.get_if<double>(); real != nullptr && !std::isfinite(*real)) {
        throw ValueError(fmt::format("JSON has no way to write {}", quote_value(value)));
    }
    if (const auto* blob = value.get_if<Blob>(); blob != nullptr && accessors::is_utf8(blob->bytes)) {
        value = std::string(blob->bytes);
    } else if (value.get_if<Array>() != nullptr) {
        std::ranges::for_each(value.become<Array>(), prepare_for_json);
    } else if (value.get_if<Object>() != nullptr) {
        std::ranges::for_each(value.become<Object>(), prepare_for_json, &accessors::Member::value);
    }
}

bool has_declared_type(const Field& field, const Value& value) {
    if (field.array_bits) {
        return value.get_if<Array>() != nullptr && std::ranges::all_of(value.elements(), [&](const Value& element) {
                   return has_declared_type({.type = field.type}, element);
               });
    }
    switch (field.type) {
        case DataType::boolean:
            return value.get_if<bool>() != nullptr;
        case DataType::string:
            return value.to_bytes() && accessors::is_utf8(value.text());
        case DataType::array:
            return value.get_if<Array>() != nullptr;
        case DataType::object:
            return value.get_if<Object>() != nullptr;
        default:
            return !value.is_null() || field.type == DataType::any;
    }
}

}  // namespace

CommandBuffer::CommandBuffer(const Packet& command)
    : CommandBuffer(command, command.command_template.value_or(command.accessor == Accessor::json ? "{}" : "")) {}

CommandBuffer::CommandBuffer(const Packet& command, ByteView bytes) : command_(command), bytes_(bytes) {
    if (command.accessor == Accessor::json) {
        document_ = accessors::parse_json_or_throw(bytes, "the template");
    } else {
        bytes_.resize(std::max(bytes.size(), command.defined_bytes()));
    }
}

Value CommandBuffer::convert(const Item& parameter, const Value& value) const {
    if (!parameter.write_conversion) {
        return value;
    }
    if (const auto* elements = value.get_if<Array>()) {
        Array results;
        for (const Value& element : *elements) {
            results.push_back(convert(parameter, element));
        }
        return results;
    }
    Value result = parameter.write_conversion->convert(value, *this);
    if (result.is_null()) {
        const bool can_run = dynamic_cast<const UnsupportedConversion*>(parameter.write_conversion.get()) == nullptr;
        throw ValueError(can_run ? fmt::format("its write conversion cannot take {}", quote_value(value))
                                 : "it needs a write conversion that groundgate cannot run");
    }
    return result;
}

void CommandBuffer::write(const Item& parameter, Value value) {
    if (parameter.is_derived()) {
        return;
    }
    if (!parameter.path) {
        write_binary(parameter.field, value, bytes_);
        return;
    }
    const std::string as_given = quote_value(value);
    if (!coerce(parameter.field, value) || !has_declared_type(parameter.field, value)) {
        throw ValueError(fmt::format("{} cannot be written as {}{}", as_given,
                                     parameter.field.array_bits ? "an array of " : "", name_of(parameter.field.type)));
    }
    prepare_for_json(value);
    parameter.path->write(document_, std::move(value));
    bytes_.clear();
}

Bytes CommandBuffer::bytes() const {
    // An untouched template goes out as it was written.
    return command_.accessor == Accessor::json && bytes_.empty() ? to_json(document_) : bytes_;
}

Value CommandBuffer::read(const ItemInput& input) const {
    const Bytes content = bytes();
    PacketBytes packet;
    packet.assign(content);
    return PacketReader(command_, packet).read(input);
}

}  // namespace groundgate::targets
