#include "targets/commands/command_buffer.hpp"

#include <algorithm>
#include <utility>

#include "accessors/text.hpp"
#include "accessors/value_text.hpp"
#include "targets/conversions/hosted.hpp"
#include "targets/packets/packet_reader.hpp"

namespace groundgate::targets {

namespace {

std::unique_ptr<Content> make_content(const Packet& command, std::optional<ByteView> bytes, bool is_new) {
    return command.accessor == Accessor::binary ? with_structures(command, make_binary_content(command, bytes), is_new)
                                                : make_document_content(command, bytes);
}

}  // namespace

CommandBuffer::CommandBuffer(const Packet& command)
    : command_(command), content_(make_content(command, command.template_bytes, true)) {}

CommandBuffer::CommandBuffer(const Packet& command, std::optional<ByteView> bytes)
    : command_(command), content_(make_content(command, bytes, !bytes)) {}

Value CommandBuffer::convert(const Item& parameter, const Value& value) const {
    if (!parameter.write_conversion) {
        return value;
    }
    if (is_unsupported(parameter.write_conversion.get())) {
        throw accessors::ValueError("it needs a write conversion that groundgate cannot run");
    }
    if (const auto* elements = value.get_if<Array>();
        elements != nullptr && (parameter.field.array_bits || !parameter.write_conversion->is_users_code())) {
        Array results;
        for (const Value& element : *elements) {
            results.push_back(convert(parameter, element));
        }
        return results;
    }
    Value result = parameter.write_conversion->convert(value, *this);
    if (result.is_null()) {
        throw accessors::ValueError(fmt::format("its write conversion cannot take {}{}{}", quote_value(value),
                                                problem_.empty() ? "" : ": ", problem_));
    }
    return result;
}

Value CommandBuffer::convert(const Item& parameter, const Value& value) {
    const HostedConversion* hosted = as_hosted(parameter.write_conversion);
    if (hosted == nullptr) {
        return std::as_const(*this).convert(parameter, value);
    }
    if (!hosted->code()) {
        throw accessors::ValueError("only the gateway can run its write conversion");
    }
    const auto run = [&](const Value& own) {
        Value result = hosted->code()->code->write_runner->convert(*hosted->code(), parameter, own, *this);
        if (result.is_null() && !parameter.is_derived()) {
            throw accessors::ValueError(fmt::format("its write conversion gives nothing for {}", quote_value(own)));
        }
        return result;
    };
    if (!parameter.field.array_bits || value.get_if<Array>() == nullptr) {
        return run(value);
    }
    Array results;
    std::ranges::transform(value.elements(), std::back_inserter(results), run);
    return results;
}

void CommandBuffer::write(const Item& parameter, Value value) {
    if (!parameter.is_derived()) {
        content_->write(parameter, std::move(value));
    }
}

Value CommandBuffer::read(const ItemInput& input) const {
    if (input.name == given_values_name) {
        Object given = given_ != nullptr ? *given_ : Object();
        for (accessors::Member& parameter : given) {
            parameter.key = accessors::to_upper(parameter.key);
        }
        return given;
    }
    const Bytes content = bytes();
    PacketBytes packet;
    packet.assign(content);
    return PacketReader(command_, packet).read(input);
}

}  // namespace groundgate::targets
